#include "proxy/sql/character_sets.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace binrelay {
namespace {

struct Collation {
  std::uint8_t id;
  std::string_view name;

  std::string_view character_set() const { return name.substr(0, name.find('_')); }
};

// Those that clients log in with. Each character set's default comes first.
// clang-format off
constexpr auto kCollations = std::to_array<Collation>({
    {45, "utf8mb4_general_ci"}, {46, "utf8mb4_bin"}, {224, "utf8mb4_unicode_ci"},
    {246, "utf8mb4_unicode_520_ci"}, {255, "utf8mb4_0900_ai_ci"}, {33, "utf8_general_ci"},
    {83, "utf8_bin"}, {192, "utf8_unicode_ci"}, {8, "latin1_swedish_ci"}, {47, "latin1_bin"},
    {48, "latin1_general_ci"}, {63, "binary"}, {11, "ascii_general_ci"}, {1, "big5_chinese_ci"},
    {4, "cp850_general_ci"}, {7, "koi8r_general_ci"}, {9, "latin2_general_ci"},
    {12, "ujis_japanese_ci"}, {13, "sjis_japanese_ci"}, {19, "euckr_korean_ci"},
    {24, "gb2312_chinese_ci"}, {26, "cp1250_general_ci"}, {28, "gbk_chinese_ci"},
    {51, "cp1251_general_ci"}, {95, "cp932_japanese_ci"}, {248, "gb18030_chinese_ci"}});
// clang-format on

// The three-byte UTF-8 is utf8 in older servers and utf8mb3 in newer ones. Both take either name.
std::string AsSourceSpells(std::string_view name, const SourceProfile& profile) {
  std::string lower = ToLower(name);
  const std::string set = lower.substr(0, lower.find('_'));
  const std::string_view own = profile.Get("character_set_system");
  if ((set != "utf8" && set != "utf8mb3") || own.empty()) return lower;
  return std::string(own) + lower.substr(set.size());
}

std::string_view DefaultCollation(const std::string& set, const SourceProfile& profile) {
  const std::string_view configured = profile.Get("default_collation_for_" + set);
  if (!configured.empty()) return configured;
  const auto* found = std::ranges::find_if(kCollations, [&](const Collation& collation) {
    return AsSourceSpells(collation.character_set(), profile) == set;
  });
  return found == kCollations.end() ? std::string_view() : found->name;
}

}  // namespace

void UseLoginCollation(std::uint8_t id, const SourceProfile& profile, SqlSession& session) {
  const auto* found = std::ranges::find(kCollations, id, &Collation::id);
  if (found == kCollations.end()) return;
  const bool is_too_new =
      Contains(found->name, "_0900_") && profile.Get("default_collation_for_utf8mb4").empty();
  if (!is_too_new) UseCharacterSet(found->character_set(), found->name, profile, session);
}

void UseCharacterSet(std::string_view name, std::string_view collation,
                     const SourceProfile& profile, SqlSession& session) {
  const std::string set = AsSourceSpells(name, profile);
  for (const char* variable :
       {"character_set_client", "character_set_connection", "character_set_results"}) {
    session.system_variables[variable] = set;
  }
  session.system_variables["collation_connection"] =
      AsSourceSpells(collation.empty() ? DefaultCollation(set, profile) : collation, profile);
}

}  // namespace binrelay
