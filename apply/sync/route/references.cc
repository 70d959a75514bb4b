#include "apply/sync/route/references.h"

#include <map>
#include <set>

#include "apply/dialect/phrase.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

using Kind = Token::Kind;

// Reads names out of one statement.
class Names {
 public:
  explicit Names(const Statement& statement) : statement_(statement), words_(statement) {}

  const Phrase& words() const { return words_; }
  const Status& error() const { return error_; }
  bool IsName(std::size_t at) const {
    return words_[at].kind == Kind::kWord || words_[at].kind == Kind::kQuotedName;
  }
  // How many names, with dots between them, start at `at`. A * counts as one at the end.
  std::size_t PartsAt(std::size_t at) const {
    std::size_t parts = IsName(at) ? 1 : 0;
    for (; parts > 0 && words_.Has(at + 1, "."); at += 2) ++parts;
    return parts;
  }
  // The first token after the statement's first object.
  std::size_t AfterSubject() const {
    std::size_t at = 0;
    while (at < words_.size() && words_[at].begin < statement_.objects.front().end) ++at;
    return at;
  }

  std::string Text(std::size_t at) {
    const Result<std::string> text = ToUtf8(words_[at].text, statement_.charset());
    if (!text.ok()) error_ = text.status();
    return text.ok() ? *text : "";
  }

  NamedObject Table(std::size_t at, bool is_qualified, const std::string& schema) {
    const std::size_t last = is_qualified ? at + 2 : at;
    return {{is_qualified ? Text(at) : schema, Text(last)}, words_[at].begin, words_[last].end};
  }

 private:
  const Statement& statement_;
  Phrase words_;
  Status error_;
};

// A parent without a schema is in the child's.
std::vector<Reference> OfTable(const Statement& statement, Names& names) {
  const Phrase& words = names.words();
  const std::size_t first = names.AfterSubject();
  std::vector<Reference> references;
  for (std::size_t at = first; at < words.size(); ++at) {
    const bool is_model = statement.kind == StatementKind::kCreateTable && words.Has(at, "LIKE") &&
                          (at == first || (at == first + 1 && words.Has(first, "(")));
    if ((!is_model && !words.Has(at, "REFERENCES")) || !names.IsName(at + 1)) continue;
    const std::string& schema =
        is_model ? statement.event.database : statement.objects.front().name.schema;
    references.push_back({names.Table(at + 1, names.PartsAt(at + 1) > 1, schema)});
  }
  return references;
}

// Finds the tables of a query by keeping track of whether each pair of brackets is in a FROM
// clause.
class ViewReader {
 public:
  ViewReader(const Statement& statement, Names& names)
      : names_(names), words_(names.words()), database_(statement.event.database) {}

  std::vector<Reference> Run() {
    for (std::size_t at = names_.AfterSubject(); at < words_.size();) at = Step(at);
    for (const std::size_t at : bare_qualifiers_) {
      const auto table = unaliased_.find(names_.Text(at));
      if (table == unaliased_.end()) continue;
      references_.push_back({{table->second, words_[at].begin, words_[at].end}, true});
    }
    return std::move(references_);
  }

 private:
  struct Level {
    bool is_query = false;  // Otherwise FROM belongs to a function, such as TRIM.
    bool in_from = false;
  };

  std::size_t Step(std::size_t at) {
    const bool expected_table = std::exchange(expects_table_, false);
    Level& level = levels_.back();
    if (words_.Has(at, "(")) {
      expects_table_ = expected_table;
      levels_.push_back({.in_from = expected_table});
    } else if (words_.Has(at, ")")) {
      if (levels_.size() > 1) levels_.pop_back();
    } else if (words_.HasOneOf(at, {"SELECT", "WITH", "VALUES"})) {
      level = {.is_query = true};
    } else if (words_.Has(at, "TABLE") || (words_.Has(at, "FROM") && level.is_query)) {
      expects_table_ = level.in_from = true;
    } else if (words_.HasOneOf(at, {",", "JOIN", "STRAIGHT_JOIN"})) {
      expects_table_ = level.in_from && !words_.Has(at - 1, "FOR");
    } else if (words_.HasOneOf(at, {"WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "UNION",
                                    "EXCEPT", "INTERSECT"})) {
      level.in_from = level.in_from && words_.Has(at - 1, "FOR");
    } else if (const std::size_t parts = names_.PartsAt(at)) {
      expected_table ? ReadTable(at, parts) : ReadOtherName(at, parts);
      return at + 2 * parts - 1;
    }
    return at + 1;
  }

  void ReadTable(std::size_t at, std::size_t parts) {
    const bool is_function = words_.Has(at + 1, "(");
    if (parts == 1 &&
        (is_function || words_.Has(at, "DUAL") || common_.contains(words_[at].text))) {
      return;
    }
    const NamedObject table = names_.Table(at, parts > 1, database_);
    references_.push_back({table});
    if (!HasAlias(at + 2 * parts - 1)) unaliased_.emplace(table.name.table, table.name);
  }

  bool HasAlias(std::size_t at) const {
    if (words_.Has(at, "PARTITION")) at = words_.After(at + 1);
    return names_.IsName(at) &&
           !words_.HasOneOf(at, {"WHERE", "GROUP",  "HAVING",    "WINDOW",        "ORDER", "LIMIT",
                                 "UNION", "EXCEPT", "INTERSECT", "JOIN",          "INNER", "CROSS",
                                 "LEFT",  "RIGHT",  "NATURAL",   "STRAIGHT_JOIN", "ON",    "USING",
                                 "USE",   "FORCE",  "IGNORE",    "WITH",          "FOR",   "LOCK"});
  }

  void ReadOtherName(std::size_t at, std::size_t parts) {
    if (parts == 3) references_.push_back({names_.Table(at, true, database_)});
    if (parts == 2 && !words_.Has(at + 3, "(")) bare_qualifiers_.push_back(at);
    // A common table expression: name [(columns)] AS (query).
    const std::size_t next = words_.Has(at + 1, "(") ? words_.After(at + 1) : at + 1;
    const bool is_defined = words_.HasOneOf(at - 1, {"WITH", "RECURSIVE", ","});
    if (parts == 1 && is_defined && words_.Has(next, "AS (")) common_.insert(words_[at].text);
  }

  Names& names_;
  const Phrase& words_;
  const std::string& database_;
  std::vector<Level> levels_ = {{}};
  bool expects_table_ = false;
  std::set<std::string> common_;
  std::map<std::string, TableName> unaliased_;
  std::vector<std::size_t> bare_qualifiers_;
  std::vector<Reference> references_;
};

}  // namespace

Result<std::vector<Reference>> ReferencesOf(const Statement& statement) {
  using enum StatementKind;
  const bool is_view = statement.kind == kCreateView || statement.kind == kAlterView;
  if (!is_view && statement.kind != kCreateTable && statement.kind != kAlterTable) {
    return std::vector<Reference>();
  }
  Names names(statement);
  std::vector<Reference> references =
      is_view ? ViewReader(statement, names).Run() : OfTable(statement, names);
  TRY(names.error());
  return references;
}

}  // namespace binrelay
