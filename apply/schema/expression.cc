#include "apply/schema/expression.h"

#include <algorithm>
#include <set>
#include <utility>

#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay::schema {
namespace {

// An operand comes after these.
constexpr std::string_view kOperatorWords =
    "AND OR XOR NOT IS IN LIKE RLIKE REGEXP BETWEEN DIV MOD CASE WHEN THEN ELSE INTERVAL BINARY "
    "FROM FOR LEADING TRAILING BOTH DISTINCT";
// These are operators only after an operand.
constexpr std::string_view kInfixWords = "ESCAPE SOUNDS MEMBER OF";
constexpr std::string_view kWordsWithoutBrackets =
    "CURRENT_TIMESTAMP CURRENT_DATE CURRENT_TIME LOCALTIME LOCALTIMESTAMP UTC_DATE UTC_TIME "
    "UTC_TIMESTAMP CURRENT_USER CURRENT_ROLE";

// Says of each term in turn whether it stands where a column can.
class OperandFinder {
 public:
  explicit OperandFinder(const std::vector<Term>& terms) : terms_(terms) {}

  bool IsOperand(std::size_t at) {
    const Term& term = terms_[at];
    const bool was_expected = expects_operand_;
    if (term.Is("(")) calls_.push_back({at > 0 ? &terms_[at - 1] : &term});
    if (term.Is(")") && !calls_.empty()) calls_.pop_back();
    if (term.Is(",") && !calls_.empty()) ++calls_.back().argument;
    expects_operand_ = term.kind == Term::Kind::kSymbol
                           ? !term.Is(")") && !term.text.ends_with('\'')
                           : term.Is(kOperatorWords) || (!was_expected && term.Is(kInfixWords));
    if (!was_expected || expects_operand_ || term.Is("NULL TRUE FALSE")) return false;
    const Term* const next = at + 1 < terms_.size() ? &terms_[at + 1] : nullptr;
    const bool leads = next != nullptr && (next->Is("(") || next->kind == Term::Kind::kString);
    const bool is_number = term.text.find_first_not_of("0123456789") == std::string::npos;
    return !leads && !is_number && !term.Is(kWordsWithoutBrackets) && !IsUnitOrType(at);
  }

 private:
  struct Call {
    const Term* function;
    int argument = 0;
  };

  bool IsUnitOrType(std::size_t at) const {
    if (calls_.empty() || !terms_[at - 1].Is("( ,")) return false;
    const Call& call = calls_.back();
    return call.function->Is(call.argument == 0 ? "EXTRACT TIMESTAMPADD TIMESTAMPDIFF GET_FORMAT"
                                                : "CONVERT");
  }

  const std::vector<Term>& terms_;
  std::vector<Call> calls_;
  bool expects_operand_ = true;
};

}  // namespace

bool Term::Is(std::string_view words) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) && IsAmong(text, words);
}

std::string Expression::Sql() const {
  std::string sql;
  for (const Term& term : terms) {
    if (term.follows_space && !sql.empty()) sql += ' ';
    sql += term.kind == Term::Kind::kName     ? QuoteName(term.text)
           : term.kind == Term::Kind::kString ? Quoted(term.text)
                                              : term.text;
  }
  return sql;
}

std::string Expression::Outline() const {
  std::string outline;
  for (const Term& term : terms) {
    const bool is_introducer = term.kind == Term::Kind::kWord && term.text.starts_with('_');
    if (is_introducer || term.Is("( )")) continue;
    outline += term.kind == Term::Kind::kString ? Quoted(term.text) : FoldCase(term.text);
  }
  return outline;
}

void Expression::Bind(const std::function<const std::string*(std::string_view)>& spelling_of) {
  std::vector<Term> bound;
  OperandFinder finder(terms);
  for (std::size_t at = 0; at < terms.size(); ++at) {
    Term term = terms[at];
    const bool may_be_column =
        (finder.IsOperand(at) && term.kind == Term::Kind::kWord) || term.kind == Term::Kind::kName;
    const bool is_qualifier = at + 1 < terms.size() && terms[at + 1].Is(".");
    const std::string* const column =
        may_be_column && !is_qualifier ? spelling_of(term.text) : nullptr;
    if (column != nullptr) term = {Term::Kind::kName, *column, term.follows_space};
    // The table's name goes, since the table can be renamed.
    while (column != nullptr && bound.size() >= 2 && bound.back().Is(".")) {
      term.follows_space = bound[bound.size() - 2].follows_space;
      bound.resize(bound.size() - 2);
    }
    bound.push_back(std::move(term));
  }
  terms = std::move(bound);
}

std::vector<std::string> Expression::Columns() const {
  std::vector<std::string> columns;
  std::set<std::string_view> seen;
  for (const Term& term : terms) {
    if (term.kind == Term::Kind::kName && seen.insert(term.text).second)
      columns.push_back(term.text);
  }
  return columns;
}

bool Expression::Names(std::string_view column) const {
  return std::ranges::any_of(terms, [column](const Term& term) {
    return term.kind == Term::Kind::kName && SameName(term.text, column);
  });
}

void Expression::RenameColumns(const std::function<std::string(const std::string&)>& new_name) {
  for (Term& term : terms) {
    if (term.kind == Term::Kind::kName) term.text = new_name(term.text);
  }
}

std::string_view Expression::FindCall(std::string_view functions) const {
  for (std::size_t at = 0; at < terms.size(); ++at) {
    const bool is_called = terms[at].Is(kWordsWithoutBrackets) ||
                           (at + 1 < terms.size() && terms[at + 1].Is("( VALUE"));
    if (is_called && terms[at].Is(functions)) return terms[at].text;
  }
  return "";
}

std::string_view Expression::VolatileCall() const {
  return FindCall(
      "RAND RANDOM_BYTES UUID UUID_SHORT UUID_V4 UUID_V7 SYS_GUID SYSDATE CONNECTION_ID USER "
      "CURRENT_USER SESSION_USER SYSTEM_USER CURRENT_ROLE DATABASE SCHEMA VERSION LAST_INSERT_ID "
      "NEXTVAL LASTVAL NEXT PREVIOUS ENCRYPT");
}

std::string_view Expression::ClockCall() const {
  for (std::size_t at = 0; at + 2 < terms.size(); ++at) {
    if (terms[at].Is("UNIX_TIMESTAMP") && terms[at + 2].Is(")")) return terms[at].text;
  }
  return FindCall(
      "NOW CURRENT_TIMESTAMP CURDATE CURRENT_DATE CURTIME CURRENT_TIME LOCALTIME LOCALTIMESTAMP "
      "UTC_DATE UTC_TIME UTC_TIMESTAMP");
}

bool operator==(const Expression& a, const Expression& b) {
  return std::ranges::equal(a.terms, b.terms, [](const Term& x, const Term& y) {
    const bool ignores_case = x.kind == Term::Kind::kWord || x.kind == Term::Kind::kName;
    return x.kind == y.kind && (ignores_case ? SameName(x.text, y.text) : x.text == y.text);
  });
}

}  // namespace binrelay::schema
