#include <map>
#include <set>
#include <utility>

#include "apply/schema/names.h"
#include "apply/schema/parse/grammar.h"

namespace binrelay::schema {
namespace {

constexpr std::string_view kWordsAfterFrom =
    "WHERE GROUP HAVING WINDOW ORDER LIMIT UNION EXCEPT INTERSECT";
constexpr std::string_view kWordsAfterTable =
    "JOIN INNER CROSS LEFT RIGHT NATURAL STRAIGHT_JOIN ON USING USE FORCE IGNORE WITH FOR LOCK";

// Finds the tables of a query by keeping track of whether each pair of brackets is in a FROM
// clause.
class QueryReader {
 public:
  QueryReader(Reader& in, const std::vector<Token>& tokens, std::size_t first_mark)
      : in_(in), tokens_(tokens), first_mark_(first_mark) {
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (Has(at, "(")) open.push_back(at);
      if (!Has(at, ")") || open.empty()) continue;
      closing_[open.back()] = at;
      open.pop_back();
    }
  }

  void Run() {
    for (std::size_t at = 0; at < tokens_.size();) at = Step(at);
    std::set<std::string> aliases;
    for (const std::size_t at : bare_qualifiers_) {
      const NamedObject qualifier = TableAt(at, 1);
      auto table = unaliased_.find(qualifier.name.table);
      // A server that ignores the case of names has let it pass.
      if (table == unaliased_.end() && !given_aliases_.contains(qualifier.name.table)) {
        table = unaliased_.find(FoldCase(qualifier.name.table));
      }
      if (table == unaliased_.end()) {
        aliases.insert(FoldCase(tokens_[at].text));
        in_.syntax().view.aliases.push_back(tokens_[at]);
      } else {
        in_.syntax().references.push_back({{table->second, qualifier.begin, qualifier.end}, true});
      }
    }
    for (const std::size_t at : names_in_from_) {
      const std::string folded = FoldCase(tokens_[at].text);
      if (aliases.contains(folded) || common_.contains(folded)) {
        in_.syntax().view.aliases.push_back(tokens_[at]);
      }
    }
  }

 private:
  struct Level {
    bool is_query = false;  // Otherwise FROM belongs to a function, such as TRIM.
    bool in_from = false;
  };

  bool Has(std::size_t at, std::string_view words) const {
    return at < tokens_.size() && tokens_[at].kind != Token::Kind::kQuotedName &&
           tokens_[at].kind != Token::Kind::kString && IsAmong(tokens_[at].text, words);
  }
  bool IsNameAt(std::size_t at) const { return at < tokens_.size() && IsName(tokens_[at]); }

  // How many names, with dots between them, start at `at`. A * counts as one at the end.
  std::size_t PartsAt(std::size_t at) const {
    std::size_t parts = IsNameAt(at) ? 1 : 0;
    for (; parts > 0 && Has(at + 1, "."); at += 2) ++parts;
    return parts;
  }

  std::size_t AfterBrackets(std::size_t at) const {
    const auto found = closing_.find(at);
    return found == closing_.end() ? tokens_.size() : found->second + 1;
  }

  NamedObject TableAt(std::size_t at, std::size_t parts) {
    const std::string& database = in_.statement().event.database;
    in_.Rewind(first_mark_ + at);
    if (parts > 1) return in_.Table(database);
    const NamedObject alone = in_.Database();
    return {{database, alone.name.schema}, alone.begin, alone.end};
  }

  std::size_t Step(std::size_t at) {
    const bool expected_table = std::exchange(expects_table_, false);
    Level& level = levels_.back();
    if (Has(at, "(")) {
      expects_table_ = expected_table;
      levels_.push_back({.in_from = expected_table});
    } else if (Has(at, ")")) {
      if (levels_.size() > 1) levels_.pop_back();
    } else if (Has(at, "SELECT WITH VALUES")) {
      level = {.is_query = true};
    } else if (Has(at, "TABLE") || (Has(at, "FROM") && level.is_query)) {
      expects_table_ = level.in_from = true;
    } else if (Has(at, ", JOIN STRAIGHT_JOIN")) {
      expects_table_ = level.in_from && !Has(at - 1, "FOR");
    } else if (Has(at, kWordsAfterFrom)) {
      level.in_from = level.in_from && Has(at - 1, "FOR");
    } else if (const std::size_t parts = PartsAt(at)) {
      expected_table ? ReadTable(at, parts) : ReadOtherName(at, parts);
      return at + 2 * parts - 1;
    }
    return at + 1;
  }

  void ReadTable(std::size_t at, std::size_t parts) {
    if (parts == 1 && (Has(at + 1, "(") || Has(at, "DUAL"))) return;
    if (parts == 1 && common_.contains(FoldCase(tokens_[at].text))) {
      return names_in_from_.push_back(at);
    }
    const NamedObject table = TableAt(at, parts);
    in_.syntax().references.push_back({table});
    std::size_t next = at + 2 * parts - 1;
    if (Has(next, "PARTITION")) next = AfterBrackets(next + 1);
    if (IsNameAt(next) && !Has(next, kWordsAfterFrom) && !Has(next, kWordsAfterTable)) return;
    unaliased_[table.name.table] = table.name;
    unaliased_.emplace(FoldCase(table.name.table), table.name);
  }

  void ReadOtherName(std::size_t at, std::size_t parts) {
    if (parts == 3) in_.syntax().references.push_back({TableAt(at, parts)});
    if (parts == 2 && !Has(at + 3, "(")) bare_qualifiers_.push_back(at);
    if (parts > 1) return;
    // A common table expression: name [(columns)] AS (query).
    const std::size_t next =
        Has(at + 1, "(") && Has(at - 1, "WITH RECURSIVE ,") ? AfterBrackets(at + 1) : at + 1;
    const bool is_common = Has(at - 1, "WITH RECURSIVE ,") && Has(next, "AS") && Has(next + 1, "(");
    if (is_common) common_.insert(FoldCase(tokens_[at].text));
    if (is_common || levels_.back().in_from) {
      names_in_from_.push_back(at);
      given_aliases_.insert(tokens_[at].text);
    }
  }

  Reader& in_;
  const std::vector<Token>& tokens_;
  std::size_t first_mark_;
  std::map<std::size_t, std::size_t> closing_;  // For each opening bracket.
  std::vector<Level> levels_ = {{}};
  bool expects_table_ = false;
  std::set<std::string> common_;
  std::set<std::string> given_aliases_;
  std::map<std::string, TableName> unaliased_;
  std::vector<std::size_t> bare_qualifiers_;
  std::vector<std::size_t> names_in_from_;
};

}  // namespace

void ReadViewBody(Reader& in) {
  const std::size_t first = in.mark();
  std::vector<Token>& body = in.syntax().view.body;
  while (!in.AtEnd()) body.push_back(in.Next());
  QueryReader(in, body, first).Run();
  if (!in.ok()) in.syntax().references.clear();
}

}  // namespace binrelay::schema
