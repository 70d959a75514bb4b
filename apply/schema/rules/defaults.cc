#include <algorithm>
#include <span>
#include <utility>

#include "apply/schema/names.h"
#include "apply/schema/rules/builder.h"
#include "base/text.h"

namespace binrelay::schema {
namespace {

using TermSpan = std::span<const Term>;

// This may leave `a) + (b`, which is then no constant.
TermSpan WithoutBrackets(TermSpan terms) {
  while (terms.size() > 2 && terms.front().Is("(") && terms.back().Is(")")) {
    terms = terms.subspan(1, terms.size() - 2);
  }
  return terms;
}

bool IsConstant(TermSpan terms) {
  if (terms.size() > 1 && terms[0].kind == Term::Kind::kWord && terms[0].text.starts_with('_')) {
    terms = terms.subspan(1);
  }
  if (terms.size() == 2 && terms[0].Is("X B N DATE TIME TIMESTAMP")) terms = terms.subspan(1);
  if (terms.size() == 1 && (terms[0].kind == Term::Kind::kString || terms[0].Is("TRUE FALSE"))) {
    return true;
  }
  // A number such as 1.5e-3 is several terms.
  std::string text;
  for (const Term& term : terms) {
    if (term.kind == Term::Kind::kName || term.kind == Term::Kind::kString) return false;
    if (term.Is("+ -") && !text.ends_with('e')) return false;
    text += ToLower(term.text);
  }
  const bool is_in_base = terms.size() == 1 && (text.starts_with("0x") || text.starts_with("0b"));
  return is_in_base || (!text.empty() && text[0] != 'e' &&
                        text.find_first_not_of("0123456789.e+-") == std::string::npos);
}

bool IsNow(TermSpan terms) {
  if (terms.empty() || !terms[0].Is("CURRENT_TIMESTAMP NOW LOCALTIME LOCALTIMESTAMP")) return false;
  if (terms.size() == 1) return !terms[0].Is("NOW");
  return terms.size() <= 4 && terms[1].Is("(") && terms.back().Is(")");
}

// Brackets around a constant do not make it an expression.
Default Simplified(Default initial, bool is_mariadb) {
  using enum Default::Kind;
  const TermSpan terms = WithoutBrackets(initial.value.terms);
  if (initial.kind != kExpression || terms.empty()) return initial;
  if (terms.size() == 1 && terms[0].Is("NULL")) return {};
  const bool has_sign = terms[0].Is(is_mariadb ? "+ -" : "+");
  const bool is_constant = IsConstant(terms.subspan(has_sign ? 1 : 0));
  if (!is_constant && !(is_mariadb && IsNow(terms))) return initial;
  return {is_constant ? kLiteral : kNow, {{terms.begin(), terms.end()}}};
}

}  // namespace

Default StringDefault(std::string_view text) {
  return {Default::Kind::kLiteral, {{{Term::Kind::kString, std::string(text)}}}};
}

void SetDefault(Column& column, Default initial, DefaultClause clause,
                const TableBuilder& builder) {
  using enum Default::Kind;
  const bool is_mariadb = builder.server.is_mariadb();
  if (is_mariadb || clause == DefaultClause::kAlterColumn) {
    initial = Simplified(std::move(initial), is_mariadb);
  }
  const std::vector<Term>& terms = initial.value.terms;
  if (initial.kind == kNow) {
    const bool has_fewer_digits = terms.size() == 4 && terms[2].text != "0" &&
                                  ParseUnsigned(terms[2].text) < column.type.scale.value_or(0);
    const bool fits = IsAmong(column.type.name, "datetime timestamp") && !has_fewer_digits;
    initial = fits ? Default{kNow} : Default{kExpression, initial.value};
  } else if (initial.kind == kLiteral) {
    const bool is_null =
        is_mariadb && builder.has_mode(sql_mode::kEmptyStringIsNull) && terms.back().text.empty();
    // Outside strict mode MySQL drops it, with a warning.
    if (is_null || (!is_mariadb && column.type.is_large())) initial = {};
  }
  column.initial = column.auto_increment || column.is_generated() ? Default() : std::move(initial);
}

}  // namespace binrelay::schema
