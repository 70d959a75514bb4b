#include "apply/dialect/statement_settings.h"

#include <fmt/core.h>

#include <array>

#include "apply/schema/collations.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// By bit. Left out: shorthands for others, and modes that MySQL 8 has dropped.
// clang-format off
constexpr auto kModeNames = std::to_array<std::string_view>({
    "REAL_AS_FLOAT", "PIPES_AS_CONCAT", "ANSI_QUOTES", "IGNORE_SPACE", "", "ONLY_FULL_GROUP_BY",
    "NO_UNSIGNED_SUBTRACTION", "NO_DIR_IN_CREATE", "", "", "", "", "", "", "", "", "", "", "",
    "NO_AUTO_VALUE_ON_ZERO", "NO_BACKSLASH_ESCAPES", "STRICT_TRANS_TABLES", "STRICT_ALL_TABLES",
    "NO_ZERO_IN_DATE", "NO_ZERO_DATE", "ALLOW_INVALID_DATES", "ERROR_FOR_DIVISION_BY_ZERO", "", "",
    "HIGH_NOT_PRECEDENCE", "NO_ENGINE_SUBSTITUTION", "PAD_CHAR_TO_FULL_LENGTH",
});
// clang-format on

// By default MySQL rounds a fraction of a second, and MariaDB cuts it off.
std::string SqlModeFor(const Statement& statement, const DdlTraits& target) {
  const std::uint64_t bits = statement.event.sql_mode;
  const bool from_mariadb = statement.flavor == Flavor::kMariaDb;
  if (from_mariadb && target.is_mariadb()) return std::to_string(bits);
  std::vector<std::string> names;
  for (std::size_t bit = 0; bit < kModeNames.size(); ++bit) {
    if ((bits >> bit & 1) != 0 && !kModeNames[bit].empty()) names.emplace_back(kModeNames[bit]);
  }
  const bool cuts = from_mariadb ? (bits & sql_mode::kTimeRoundFractional) == 0
                                 : (bits & sql_mode::kTimeTruncateFractional) != 0;
  if (!cuts && target.version.IsMariaDb(100400)) names.emplace_back("TIME_ROUND_FRACTIONAL");
  if (cuts && !target.is_mariadb() && target.can_cut_fractions)
    names.emplace_back("TIME_TRUNCATE_FRACTIONAL");
  return Join(names, ",");
}

// Nearly every server's sessions have a collation that some other server lacks, so the nearest
// stands in. A statement that names one itself still fails.
std::string CollationFor(std::uint16_t id, const ServerFacts& target) {
  if (const auto same = target.collations.find(id); same != target.collations.end()) {
    return same->second;
  }
  const std::string_view charset = CharsetOfCollation(id);
  for (const std::string_view suffix : {"_unicode_ci", "_general_ci", "_bin"}) {
    for (const auto& [other_id, name] : target.collations) {
      const bool is_plain = name.substr(std::min(name.find('_'), name.size())) == suffix;
      if (is_plain && CharsetOfCollation(other_id) == charset) return name;
    }
  }
  return "utf8mb4_bin";
}

Result<std::string> TimeZoneFor(const std::string& logged, const ServerFacts& target,
                                const SourceZone& zone) {
  if (logged != "SYSTEM") return logged.empty() ? "+00:00" : logged;
  if (!zone.configured.empty()) return zone.configured;
  if (zone.abbreviation == "UTC") return "+00:00";
  if (zone.abbreviation == target.Get("system_time_zone")) return logged;
  return Status::Invalid(
      fmt::format("the statement depends on the time zone of the source's machine, {}, but the "
                  "target's machine is in {}. Name the source's zone with time_zone under "
                  "[[source]], such as \"Europe/Berlin\" or \"+01:00\"",
                  zone.abbreviation, target.Get("system_time_zone")));
}

const char* OnOrOff(bool on) { return on ? "ON" : "OFF"; }

}  // namespace

Result<SessionSettings> SettingsFor(const Statement& statement, const ServerFacts& target,
                                    const DdlTraits& traits, const SourceZone& zone) {
  constexpr std::uint16_t kGeneralCi = 45;  // The default for utf8mb4 before MySQL 8.
  const StatementEvent& event = statement.event;
  TRY(event.RequireKnown(SessionDoubt::kValues));
  const auto microseconds = event.time.time_since_epoch().count();
  SessionSettings settings = {
      {"auto_increment_increment", std::to_string(event.auto_increment_increment)},
      {"auto_increment_offset", std::to_string(event.auto_increment_offset)},
      {"character_set_client",
       statement.charset() == "utf8mb3" ? "utf8" : std::string(statement.charset())},
      {"collation_connection", CollationFor(event.connection_collation, target)},
      {"collation_server", CollationFor(event.server_collation, target)},
      {"default_collation_for_utf8mb4",
       CollationFor(event.utf8mb4_default_collation.value_or(kGeneralCi), target)},
      {"foreign_key_checks", OnOrOff(event.checks_foreign_keys)},
      {"sql_mode", SqlModeFor(statement, traits)},
      {"timestamp", fmt::format("{}.{:06}", microseconds / 1'000'000, microseconds % 1'000'000)}};
  settings["lc_time_names"] =
      event.time_names_locale == 0 ? "en_US" : std::to_string(event.time_names_locale);
  if (event.explicit_defaults_for_timestamp) {
    settings["explicit_defaults_for_timestamp"] = OnOrOff(*event.explicit_defaults_for_timestamp);
  }
  if (event.charset_collations) {
    settings["character_set_collations"] = schema::CharsetCollationsText(*event.charset_collations);
  }
  TRY_ASSIGN(settings["time_zone"], TimeZoneFor(event.time_zone, target, zone));
  return settings;
}

}  // namespace binrelay
