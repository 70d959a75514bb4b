#include "apply/migrate/compare/expression_essence.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <utility>

#include "apply/migrate/compare/canonical.h"
#include "apply/schema/bytes_literal.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

using schema::Term;

// A word, and the others that servers print for it.
constexpr auto kPrintedSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"lower", "lcase"},
    {"upper", "ucase"},
    {"length", "octet_length"},
    {"char_length", "character_length"},
    {"substr", "substring mid"},
    {"now", "current_timestamp localtime localtimestamp"},
    {"curdate", "current_date"},
    {"curtime", "current_time"},
    {"ceil", "ceiling"},
    {"pow", "power"},
    {"day", "dayofmonth"},
    {"%", "mod"},
    {"<>", "!="},
    {"not", "!"},
    {"1", "true"},
    {"0", "false"},
    {"ifnull", "nvl"},
    {"sha", "sha1"},
    {"+", "date_add adddate"},
    {"-", "date_sub subdate"},
});
// One server prints these as operators and another as calls, so their place does not count.
constexpr std::string_view kMovableWords = "+ - % not regexp isnull";

std::string WordEssence(const Term& term) {
  if (term.Is("regexp_like rlike")) return "regexp";
  for (const auto& [word, others] : kPrintedSynonyms) {
    if (term.Is(others)) return std::string(word);
  }
  return schema::FoldCase(term.text);
}

bool IsIntroducer(const Term& term) {
  return term.kind == Term::Kind::kWord && term.text.starts_with('_');
}

// Nothing unless it is one string or one number.
std::optional<std::string> LiteralValue(const std::vector<Term>& terms) {
  std::string value;
  for (std::size_t at = 0; at < terms.size(); ++at) {
    const Term& term = terms[at];
    if (IsIntroducer(term) || term.Is("( ) b")) continue;
    const std::optional<std::string> bytes = schema::TakeBytesLiteral(terms, at);
    const bool is_numeral = term.Is("- + .") || (!term.text.empty() && IsDigit(term.text.front()));
    if (!bytes && term.kind != Term::Kind::kString && !is_numeral) return std::nullopt;
    value += bytes.value_or(term.text);
  }
  return value;
}

}  // namespace

std::string ExpressionEssence(const schema::Expression& expression) {
  const std::vector<Term>& terms = expression.terms;
  std::vector<std::string> words;
  std::vector<std::string> movable;
  for (std::size_t at = 0; at < terms.size(); ++at) {
    const Term& term = terms[at];
    if (term.Is("CHARSET")) {
      ++at;  // Some servers add it to each cast.
    } else if (const std::optional<std::string> bytes = schema::TakeBytesLiteral(terms, at)) {
      words.push_back(Quoted(TextEssence(*bytes)));
    } else if (term.kind == Term::Kind::kString) {
      words.push_back(Quoted(TextEssence(term.text)));
    } else if (term.kind == Term::Kind::kName) {
      words.push_back(QuoteName(schema::FoldCase(term.text)));
    } else if (!IsIntroducer(term) && !term.Is("( ) ,")) {
      std::string word = WordEssence(term);
      (schema::IsAmong(word, kMovableWords) ? movable : words).push_back(std::move(word));
    }
  }
  std::ranges::sort(movable);
  return Join(words, " ") + " " + Join(movable, " ");
}

// SHOW CREATE TABLE gives only six digits of a FLOAT.
std::string DefaultEssence(const schema::Column& column) {
  using enum schema::DataType::Family;
  const schema::Default& initial = column.initial;
  if (initial.kind == schema::Default::Kind::kNone) return "none";
  if (initial.kind == schema::Default::Kind::kNow) return "now";
  const std::optional<std::string> value = LiteralValue(initial.value.terms);
  if (!value) {
    const std::string essence = ExpressionEssence(initial.value);
    const bool is_now = essence.starts_with("now ") && essence.size() <= sizeof("now 6 ");
    return is_now ? "now" : essence == "null " ? "none" : essence;
  }
  const schema::DataType::Family family = column.type.family();
  if (family == kFloating)
    return fmt::format("{:.{}g}", std::strtod(value->c_str(), nullptr),
                       column.type.name == "float" ? 6 : 15);
  if (family == kInteger || family == kDecimal || family == kYear) return CanonicalNumber(*value);
  return Quoted(TextEssence(*value));
}

std::string TextEssence(std::string_view text) {
  constexpr unsigned char kStartsFourBytes = 0xf0;
  std::string essence;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_beyond = static_cast<unsigned char>(text[at]) >= kStartsFourBytes;
    const char c = is_beyond ? '?' : text[at];
    if (c != '?' || !essence.ends_with('?')) essence += c;
    if (is_beyond) at += 3;
  }
  return essence;
}

}  // namespace binrelay
