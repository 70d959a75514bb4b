#include "apply/migrate/programs/program_translator.h"

#include <fmt/core.h>

#include <utility>

#include "apply/dialect/plan/reserved_words.h"
#include "apply/schema/collations.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// A server shows the modes that a shorthand such as ANSI stands for beside it.
constexpr std::string_view kModesOfAllServers =
    "REAL_AS_FLOAT PIPES_AS_CONCAT ANSI_QUOTES IGNORE_SPACE ONLY_FULL_GROUP_BY "
    "NO_UNSIGNED_SUBTRACTION NO_DIR_IN_CREATE NO_AUTO_VALUE_ON_ZERO NO_BACKSLASH_ESCAPES "
    "STRICT_TRANS_TABLES STRICT_ALL_TABLES NO_ZERO_IN_DATE NO_ZERO_DATE ALLOW_INVALID_DATES "
    "ERROR_FOR_DIVISION_BY_ZERO HIGH_NOT_PRECEDENCE NO_ENGINE_SUBSTITUTION PAD_CHAR_TO_FULL_LENGTH";
constexpr std::string_view kModesThatChangeResults =
    "ORACLE EMPTY_STRING_IS_NULL SIMULTANEOUS_ASSIGNMENT";

std::string ImpliedCollationOf(const std::string& charset, schema::ServerVersion server) {
  if (charset == "utf8mb4" && server.IsMySql(80000)) return "utf8mb4_0900_ai_ci";
  return schema::DefaultCollationOf(charset, server);
}

// The place of the name that follows CHARSET, CHARACTER SET or USING at `at`. Otherwise 0.
std::size_t CharsetNamedAfter(const ProgramText& text, std::size_t at) {
  const bool has_two_words = text.Is(at, "CHARACTER CHAR") && text.Is(at + 1, "SET");
  if ((!has_two_words && !text.Is(at, "CHARSET USING")) || text.Is(at - 1, "SET")) return 0;
  std::size_t name = at + (has_two_words ? 2 : 1);
  if (text.Is(name, "=") && !text.Is(at - 1, "WHERE AND OR ,")) ++name;
  if (name >= text.size() || (text.Is(at, "USING") && !text.Is(name + 1, ")"))) return 0;
  const bool says_collation = text.Is(name + 1, "COLLATE BINARY") || text.Is(at - 1, "BINARY") ||
                              (text.Is(name + 1, "DEFAULT") && text.Is(name + 2, "COLLATE"));
  const bool is_charset = AnyCollationOf(schema::CanonicalCollation(text[name].text)) != 0;
  return is_charset && !says_collation ? name : 0;
}

// For a word that the source does not reserve, but may know.
bool IsUsedAsKeyword(const ProgramText& text, std::size_t at, bool is_from_mysql_57) {
  const auto is = [&](std::string_view word, std::string_view before, std::string_view after) {
    return text.Is(at, word) && (text.Is(at - 1, before) || text.Is(at + 1, after));
  };
  if (text.Is(at + 1, "(")) {
    const bool is_object =
        text.Is(at - 1, "INTO INSERT REPLACE IGNORE TABLE EXISTS CALL KEY INDEX REFERENCES");
    return !is_object && (text.Is(at, "ROW") || !is_from_mysql_57);
  }
  return is("GET", "", "DIAGNOSTICS CURRENT STACKED") || is("GENERATED", "", "ALWAYS") ||
         is("STORED VIRTUAL", ")", "") || is("FULL", "SHOW MATCH", "") ||
         is("FUNCTION", "CREATE ALTER DROP SHOW", "") || is("CUBE", "WITH", "") ||
         is("ROW", "CURRENT", "TYPE ONLY") || is("OF", "TYPE UPDATE SHARE MEMBER", "") ||
         is("MEMBER", "", "OF") || (is("EMPTY", "ON", "") && !is_from_mysql_57) ||
         (text.Is(at, "OFFSET") && (text.Is(at - 2, "LIMIT") || text.Is(at + 2, "ROW ROWS"))) ||
         (text.Is(at, "RETURNING") && text.IsOfKind(at - 1, Token::Kind::kString));
}

}  // namespace

ProgramTranslator::ProgramTranslator(Context context)
    : context_(std::move(context)),
      source_(DdlTraits::Of(context_.source)),
      target_(context_.target_traits),
      translator_(source_.version, target_) {}

void ProgramTranslator::Translate(WantedProgram& wanted) {
  Program& program = wanted.program;
  ProgramText text(program, source_.version);
  TranslateCollations(text);
  FindMissingFunctions(text, wanted.defects);
  program.body = text.Edited();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (IsReservedName(text, at)) text.Replace(at, QuoteName(text[at].text));
  }
  wanted.quoted_body = text.Edited();
  program.sql_mode = TranslateModes(program, wanted.defects);
  program.collation = translator_.TranslateCollation(program.collation);
  program.database_collation = translator_.TranslateCollation(program.database_collation);
  TranslateTimeZone(wanted);
}

// By default MySQL rounds a fraction of a second, and MariaDB cuts it off.
std::string ProgramTranslator::TranslateModes(const Program& program,
                                              std::vector<std::string>& defects) const {
  const bool are_both_mariadb = source_.is_mariadb() && target_.is_mariadb();
  if (are_both_mariadb || source_.version.IsSameSeries(target_.version)) return program.sql_mode;
  std::vector<std::string> modes;
  for (const std::string_view mode : Split(program.sql_mode, ',')) {
    const bool is_known = schema::IsAmong(mode, kModesOfAllServers) ||
                          (mode == "NO_AUTO_CREATE_USER" && !target_.version.IsMySql(80000));
    if (is_known) modes.emplace_back(mode);
    if (source_.is_mariadb() && schema::IsAmong(mode, kModesThatChangeResults))
      defects.push_back(
          fmt::format("it uses the sql_mode {}, which {} lacks", mode, target_.product));
  }
  const bool cuts = source_.is_mariadb() ? !program.HasMode("TIME_ROUND_FRACTIONAL")
                                         : program.HasMode("TIME_TRUNCATE_FRACTIONAL");
  if (!cuts && target_.version.IsMariaDb(100400)) modes.emplace_back("TIME_ROUND_FRACTIONAL");
  if (cuts && target_.version.IsMySql(80000)) modes.emplace_back("TIME_TRUNCATE_FRACTIONAL");
  return Join(modes, ",");
}

void ProgramTranslator::TranslateTimeZone(WantedProgram& wanted) const {
  std::string& zone = wanted.program.time_zone;
  if (zone != "SYSTEM") return;
  const std::string_view own = context_.source.Get("system_time_zone");
  const std::string_view other = context_.target.Get("system_time_zone");
  if (!context_.system_zone.empty()) {
    zone = context_.system_zone;
  } else if (own != other && own == "UTC") {
    zone = "+00:00";
  } else if (own != other) {
    wanted.refusal = fmt::format(
        "it runs in the time zone of the source's machine, {}, and the target's is {}. Name the "
        "source's zone with time_zone under [[source]], such as \"Europe/Berlin\"",
        own, other);
  }
}

void ProgramTranslator::TranslateCollations(ProgramText& text) {
  std::vector<bool> is_in_cast = {false};  // For each open bracket.
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    if (text.Is(at, "(")) is_in_cast.push_back(text.Is(at - 1, "CAST CONVERT CHAR"));
    if (text.Is(at, ")") && is_in_cast.size() > 1) is_in_cast.pop_back();
    if (const std::size_t name = CharsetNamedAfter(text, at))
      SpellOutCollation(text, name, is_in_cast.back());
    if (!text.Is(at, "COLLATE")) continue;
    const std::size_t name = text.Is(at + 1, "=") && at + 2 < text.size() ? at + 2 : at + 1;
    const std::string own = schema::CanonicalCollation(text[name].text);
    const std::string other = translator_.TranslateCollation(own);
    if (other != own) text.Replace(name, other);
  }
}

// The tables have kept the source's default collation, and the target's would not compare with it.
void ProgramTranslator::SpellOutCollation(ProgramText& text, std::size_t at, bool is_in_cast) {
  const std::string charset = schema::CanonicalCollation(text[at].text);
  const std::string collation =
      translator_.TranslateCollation(ImpliedCollationOf(charset, source_.version));
  if (schema::CanonicalCollation(collation) == ImpliedCollationOf(charset, target_.version)) return;
  if (!is_in_cast) {
    text.Append(at, " COLLATE " + collation);
  } else if (text.Is(at + 1, ")") && !HasStrongerCollation(text, at)) {
    text.Append(at + 1, " COLLATE " + collation);
  }
}

// Whether the statement has a collation that wins over a cast's, and would not over a COLLATE.
bool ProgramTranslator::HasStrongerCollation(const ProgramText& text, std::size_t at) const {
  while (at > 0 && !text.Is(at - 1, "; BEGIN RETURN")) --at;
  for (; at < text.size() && !text.Is(at, ";"); ++at) {
    if (text.Is(at, "COLLATE")) return true;
    if (text.IsName(at) && context_.binary_columns.contains(schema::FoldCase(text[at].text)))
      return true;
  }
  return false;
}

// The target takes such a call for one of a stored function, and fails only when it runs.
void ProgramTranslator::FindMissingFunctions(const ProgramText& text,
                                             std::vector<std::string>& defects) const {
  std::set<std::string> names;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.Is(at + 1, "(") && !text.Is(at - 1, ". CALL INTO") &&
        text.Is(at, target_.missing_functions) && !text.Is(at, source_.missing_functions)) {
      names.insert(ToUpper(text[at].text));
    }
  }
  for (const std::string& name : names)
    defects.push_back(fmt::format("it calls {}(), which {} lacks", name, target_.product));
}

bool ProgramTranslator::IsReservedName(const ProgramText& text, std::size_t at) const {
  const bool is_from_mysql_57 = !source_.is_mariadb() && !source_.version.IsMySql(80000);
  return text.IsOfKind(at, Token::Kind::kWord) &&
         MayBeReservedElsewhere(text[at].text, source_.version) &&
         !IsUsedAsKeyword(text, at, is_from_mysql_57);
}

}  // namespace binrelay
