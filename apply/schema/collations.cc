#include "apply/schema/collations.h"

#include <fmt/core.h>

#include <array>

#include "apply/schema/names.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay::schema {
namespace {

struct Language {
  std::string_view name;
  std::string_view code;
};

// clang-format off
// In the order in which every family of Unicode collations numbers them.
constexpr auto kLanguages = std::to_array<Language>({
    {"unicode", ""}, {"icelandic", "is"}, {"latvian", "lv"}, {"romanian", "ro"}, {"slovenian", "sl"},
    {"polish", "pl"}, {"estonian", "et"}, {"spanish", "es"}, {"swedish", "sv"}, {"turkish", "tr"},
    {"czech", "cs"}, {"danish", "da"}, {"lithuanian", "lt"}, {"slovak", "sk"}, {"spanish2", "es_trad"},
    {"roman", "la"}, {"persian", "fa"}, {"esperanto", "eo"}, {"hungarian", "hu"}, {"sinhala", "si"},
    {"german2", "de_pb"}, {"croatian", "hr"}, {"unicode_520", ""}, {"vietnamese", "vi"},
    {"croatian", "hr"},
});

// Those below 100 that are neither _general_ci nor _bin.
constexpr auto kOldSuffixes = std::to_array<std::pair<std::uint16_t, std::string_view>>({
    {1, "chinese_ci"}, {2, "czech_cs"}, {3, "swedish_ci"}, {5, "german1_ci"}, {6, "english_ci"},
    {8, "swedish_ci"}, {10, "swedish_ci"}, {12, "japanese_ci"}, {13, "japanese_ci"},
    {14, "bulgarian_ci"}, {15, "danish_ci"}, {18, "thai_ci"}, {19, "korean_ci"}, {20, "estonian_cs"},
    {21, "hungarian_ci"}, {23, "ukrainian_ci"}, {24, "chinese_ci"}, {27, "croatian_ci"},
    {28, "chinese_ci"}, {29, "lithuanian_ci"}, {30, "turkish_ci"}, {31, "german2_ci"},
    {34, "czech_cs"}, {42, "general_cs"}, {44, "croatian_ci"}, {49, "general_cs"}, {52, "general_cs"},
    {76, "tolower_ci"}, {94, "spanish_ci"}, {95, "japanese_ci"}, {97, "japanese_ci"}, {99, "polish_ci"},
    {159, "general_mysql500_ci"}, {223, "general_mysql500_ci"}, {248, "chinese_ci"}, {249, "bin"},
    {250, "unicode_520_ci"}, {303, "ja_0900_as_cs"}, {304, "ja_0900_as_cs_ks"}, {305, "0900_as_ci"},
    {306, "ru_0900_ai_ci"}, {307, "ru_0900_as_cs"}, {308, "zh_0900_as_cs"}, {309, "0900_bin"},
});
constexpr auto kFirstCodesOf0900 = std::to_array<std::string_view>({
    "", "de_pb_", "is_", "lv_", "ro_", "sl_", "pl_", "et_", "es_", "sv_", "tr_", "cs_", "da_", "lt_",
    "sk_", "es_trad_", "la_", "fa_", "eo_", "hu_", "hr_", "si_", "vi_",
});
constexpr auto kLaterCodesOf0900 =
    std::to_array<std::string_view>({"nb", "nn", "sr_latn", "bs", "bg", "gl", "mn_cyrl"});
constexpr auto kDefaultIds = std::to_array<std::uint16_t>({
    1, 3, 6, 8, 10, 12, 13, 18, 19, 24, 28, 30, 63, 95, 97, 248,
});
// clang-format on

std::string SuffixOf0900(unsigned id) {
  if (id >= 310) {
    return fmt::format("{}_0900_{}", kLaterCodesOf0900[(id - 310) / 2],
                       id % 2 == 0 ? "ai_ci" : "as_cs");
  }
  const std::size_t count = kFirstCodesOf0900.size();
  return fmt::format("{}0900_{}", kFirstCodesOf0900[(id - 255) % count],
                     id - 255 < count ? "ai_ci" : "as_cs");
}

// The low bits are flags, and the next five the language.
std::string SuffixOf1400(unsigned id) {
  const std::size_t language = id >> 3 & 31;
  if (language >= kLanguages.size()) return "";
  return fmt::format("uca1400_{}{}{}a{}_c{}", language == 0 ? "" : kLanguages[language].name,
                     language == 0 ? "" : "_", (id & 4) != 0 ? "nopad_" : "",
                     (id & 2) != 0 ? 's' : 'i', (id & 1) != 0 ? 's' : 'i');
}

std::string SuffixOfId(unsigned id) {
  for (const auto& [own_id, suffix] : kOldSuffixes) {
    if (own_id == id) return std::string(suffix);
  }
  if (id < 100) {
    const bool is_binary =
        (id >= 61 && id != 92) || IsAmong(std::to_string(id), "43 46 47 50 53 55 58");
    return is_binary ? "bin" : "general_ci";
  }
  if (id < 255) {
    const std::size_t language = id < 128 ? id - 101 : id % 32;
    return language < kLanguages.size() ? std::string(kLanguages[language].name) + "_ci" : "";
  }
  if (id <= 323) return SuffixOf0900(id);
  if (id >= 2048) return SuffixOf1400(id);
  if (id > 1024) {
    std::string padded = SuffixOfId(id - 1024);
    return padded.insert(padded.rfind('_') + 1, "nopad_");
  }
  constexpr std::array kOfMariaDb = {"croatian_ci", "myanmar_ci", "thai_520_w2"};
  return id % 32 < kOfMariaDb.size() ? kOfMariaDb[id % 32] : "";
}

}  // namespace

std::string CanonicalCollation(std::string_view name) {
  const std::string lower = ToLower(name);
  return CharsetOf(lower) == "utf8" ? "utf8mb3" + lower.substr(4) : lower;
}

std::string_view CharsetOf(std::string_view collation) {
  return collation.substr(0, collation.find('_'));
}

std::string CollationWithId(std::uint16_t id) {
  const std::string_view charset = CharsetOfCollation(id);
  if (charset.empty() || charset == "binary") return std::string(charset);
  const std::string suffix = SuffixOfId(id);
  return suffix.empty() ? "" : fmt::format("{}_{}", charset, suffix);
}

std::string CollationWithId(std::uint16_t id, ServerVersion server) {
  std::string name = CollationWithId(id);
  if (server.is_mariadb() && id > 100 && id < 255 && name.ends_with("_croatian_ci")) {
    name.insert(name.size() - 2, "mysql561_");
  }
  return name;
}

std::string DefaultCollationOf(std::string_view charset, ServerVersion server) {
  for (const std::uint16_t id : kDefaultIds) {
    if (CharsetOfCollation(id) == charset) return CollationWithId(id);
  }
  const bool has_moved = server.number != 0 && server.IsMariaDb(110500) &&
                         IsAmong(charset, "utf8mb3 utf8mb4 ucs2 utf16 utf32");
  return fmt::format("{}_{}", charset, has_moved ? "uca1400_ai_ci" : "general_ci");
}

std::string DefaultCollationOf(std::string_view charset, const CharsetCollations& session,
                               ServerVersion server) {
  for (const auto& [charset_id, id] : session) {
    if (CharsetOfCollation(charset_id) == charset) return CollationWithId(id, server);
  }
  return DefaultCollationOf(charset, {Flavor::kMariaDb, 110200});  // When the variable was empty.
}

std::string CharsetCollationsText(const CharsetCollations& session) {
  std::vector<std::string> pairs;
  for (const auto& [charset_id, id] : session) {
    pairs.push_back(fmt::format("{}={}", CharsetOfCollation(charset_id),
                                CollationWithId(id, {Flavor::kMariaDb})));
  }
  return Join(pairs, ",");
}

std::string BinaryCollationOf(std::string_view charset) {
  return charset == "binary" ? "binary" : std::string(charset) + "_bin";
}

CollationTraits CollationTraits::Of(std::string_view collation) {
  CollationTraits traits{.charset = std::string(CharsetOf(collation))};
  std::vector<std::string> others;
  for (const std::string_view word : Split(collation.substr(traits.charset.size()), '_')) {
    const bool is_code = word == "cs" && Contains(collation, "_cs_0900");
    traits.is_binary = traits.is_binary || word == "bin";
    traits.counts_accents = traits.counts_accents || word == "as";
    traits.counts_trailing_spaces = traits.counts_trailing_spaces || IsAmong(word, "nopad 0900");
    if (word.empty() ||
        IsAmong(word, "general unicode 520 mysql561 uca1400 0900 nopad ai as ci bin ks"))
      continue;
    if (word != "cs" || (is_code && others.empty())) others.emplace_back(word);
  }
  traits.counts_case = collation.ends_with("_cs") || collation.ends_with("_cs_ks");
  traits.language = Join(others, "_");
  for (const Language& language : kLanguages) {
    if (!language.code.empty() && language.code == traits.language) traits.language = language.name;
  }
  return traits;
}

std::string_view CollationTraits::language_code() const {
  for (const Language& each : kLanguages) {
    if (each.name == language) return each.code;
  }
  return language;
}

}  // namespace binrelay::schema
