#include "cli/config/config_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "base/text.h"
#include "cli/config/settings.h"

namespace binrelay {
namespace {

constexpr std::string_view kTop = "at the top of the file";
constexpr std::string_view kInSource = "under [[source]]";
constexpr std::string_view kInAccount = "under [[account]]";
constexpr std::string_view kInRoute = "under [[route]]";
constexpr std::string_view kInFilter = "under [[filter]]";
constexpr std::string_view kInTarget = "under [target]";
constexpr std::string_view kInTls = "under [tls]";
constexpr std::string_view kInArchive = "under [archive]";
constexpr std::string_view kInEncryption = "under [encryption]";
constexpr std::string_view kInRetention = "under [retention]";

struct KnownKey {
  std::string_view name;
  std::string_view place;
};

std::vector<KnownKey> AllKeys() {
  std::vector<KnownKey> keys = {{"source", kTop},    {"target", kTop},  {"account", kTop},
                                {"tls", kTop},       {"route", kTop},   {"filter", kTop},
                                {"retention", kTop}, {"archive", kTop}, {"encryption", kTop}};
  const auto add = [&keys](auto section, std::string_view place) {
    for (const Setting& setting : SettingsOf(section)) keys.push_back({setting.key, place});
  };
  add(Config(), kTop);
  add(SourceConfig(), kInSource);
  add(TargetConfig(), kInTarget);
  add(Route(), kInRoute);
  add(Filter(), kInFilter);
  add(AccountConfig(), kInAccount);
  add(ListenerTls(), kInTls);
  add(RetentionPolicy(), kInRetention);
  add(ArchiveConfig(), kInArchive);
  add(EncryptionConfig(), kInEncryption);
  return keys;
}

std::size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

Status UnknownKey(std::string_view name, std::string_view place) {
  const KnownKey nearest = std::ranges::min(AllKeys(), {}, [&](const KnownKey& key) {
    return std::pair(EditDistance(ToLower(name), key.name), key.place != place);
  });
  if (nearest.name == name) {
    return Status::Invalid(fmt::format("it belongs {}, not {}", nearest.place, place));
  }
  return Status::Invalid(fmt::format("there is no such key; the nearest is {}{}{}", nearest.name,
                                     nearest.place == place ? "" : " ",
                                     nearest.place == place ? "" : nearest.place));
}

Result<std::string> TextOf(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (node.is_date_time() || node.is_date()) {
    std::ostringstream time;
    time << toml::node_view(node);
    return time.str();
  }
  return Status::Invalid("it takes a single text, number, or true or false");
}

Status Set(const Setting& setting, const toml::node& node) {
  std::vector<std::string> texts;
  if (setting.form == Setting::Form::kList && node.is_array()) {
    for (const toml::node& element : *node.as_array()) {
      TRY_ASSIGN(texts.emplace_back(), TextOf(element));
    }
  } else {
    TRY_ASSIGN(texts.emplace_back(), TextOf(node));
  }
  return setting.set(texts);
}

Status At(const toml::key& key, const Status& error) {
  return error.In(fmt::format("line {}: {}", key.source().begin.line, key.str()));
}

Status ReadKey(const toml::key& key, const toml::node& node, const Settings& settings,
               std::string_view place) {
  const std::optional<Setting> setting = FindSetting(settings, key.str());
  return At(key, setting ? Set(*setting, node) : UnknownKey(key.str(), place));
}

Status ReadTable(const toml::table& table, const Settings& settings, std::string_view place) {
  for (const auto& [key, node] : table) TRY(ReadKey(key, node, settings, place));
  return Status::Ok();
}

template <class Section>
Status ReadTables(const toml::key& key, const toml::node& node, std::vector<Section>& sections,
                  std::string_view place) {
  if (!node.is_array_of_tables()) {
    return At(key, Status::Invalid(fmt::format("write it as a heading: [[{}]]", key.str())));
  }
  for (const toml::node& table : *node.as_array()) {
    TRY(ReadTable(*table.as_table(), SettingsOf(sections.emplace_back()), place));
  }
  return Status::Ok();
}

template <class Section>
Status ReadSection(const toml::key& key, const toml::node& node, Section& section,
                   std::string_view place) {
  if (node.is_table()) return ReadTable(*node.as_table(), SettingsOf(section), place);
  return At(key, Status::Invalid(fmt::format("write it as a heading: [{}]", key.str())));
}

Status ReadTopKey(const toml::key& key, const toml::node& node, Config& config) {
  if (key == "source") return ReadTables(key, node, config.sources, kInSource);
  if (key == "account") return ReadTables(key, node, config.accounts, kInAccount);
  if (key == "route") return ReadTables(key, node, config.routes, kInRoute);
  if (key == "filter") return ReadTables(key, node, config.filters, kInFilter);
  if (key == "tls") return ReadSection(key, node, config.tls, kInTls);
  if (key == "target") return ReadSection(key, node, config.target.emplace(), kInTarget);
  if (key == "retention") return ReadSection(key, node, config.retention, kInRetention);
  if (key == "archive") return ReadSection(key, node, config.archive, kInArchive);
  if (key == "encryption") return ReadSection(key, node, config.encryption, kInEncryption);
  return ReadKey(key, node, SettingsOf(config), kTop);
}

// The system's toml++ is built to throw. What it saw is left out, since that may be a password.
Result<toml::table> ParseToml(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const auto [line, column] = error.source().begin;
    const std::vector<std::string_view> lines = Split(text, '\n');
    const bool is_secret = line - 1 < lines.size() && Contains(lines[line - 1], "password");
    const std::string_view why = error.description();
    return Status::Invalid(fmt::format("line {}, column {}: {}", line, column,
                                       why.substr(0, why.find(is_secret ? ":" : ", saw"))));
  }
}

}  // namespace

Status ParseConfigFile(std::string_view text, Config& config) {
  TRY_ASSIGN(const toml::table document, ParseToml(text));
  for (const auto& [key, node] : document) TRY(ReadTopKey(key, node, config));
  return Status::Ok();
}

}  // namespace binrelay
