#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace binrelay::schema {

// One token of an expression, free of the quoting rules and the character set of its session.
struct Term {
  enum class Kind {
    kWord,    // A keyword, a function or a number.
    kName,    // Once the expression is bound, a column.
    kString,  // Its text is in UTF-8.
    kSymbol,  // Anything else, as SQL.
  };

  Kind kind = Kind::kWord;
  std::string text;
  bool follows_space = false;

  // Whether it is one of these keywords or symbols, which have spaces between them.
  bool Is(std::string_view words) const;
};

// The model does not evaluate expressions. It knows their tokens, and which name a column.
// `||` always joins strings, since an OR is spelled out.
struct Expression {
  std::vector<Term> terms;

  // For SQL of our own, which is taken as it is.
  static Expression OfSql(std::string sql) { return {{{Term::Kind::kSymbol, std::move(sql)}}}; }

  bool empty() const { return terms.empty(); }
  std::string Sql() const;
  // The same for two spellings of one expression, as a user's and its server's often are.
  std::string Outline() const;

  // Finds the words that name a column. `spelling_of` gives null for one that does not.
  void Bind(const std::function<const std::string*(std::string_view)>& spelling_of);
  std::vector<std::string> Columns() const;
  bool Names(std::string_view column) const;
  void RenameColumns(const std::function<std::string(const std::string&)>& new_name);

  // The first function that it calls among these, or empty.
  std::string_view FindCall(std::string_view functions) const;
  // The first whose result differs from call to call, or from server to server. Or empty.
  std::string_view VolatileCall() const;
  // The first that gives the statement's time, or empty.
  std::string_view ClockCall() const;

  // Spacing, and the case of keywords and columns, do not count.
  friend bool operator==(const Expression& a, const Expression& b);
};

}  // namespace binrelay::schema
