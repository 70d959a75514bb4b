#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "apply/schema/syntax.h"

namespace binrelay::schema {

// The small parts of which clauses are made. After a failure it gives empty values, and accepts
// nothing, so that a clause is checked once, at its end.
class Reader {
 public:
  Reader(const Statement& statement, Syntax& syntax)
      : statement_(statement), syntax_(syntax), tokens_(statement.Lex()) {}

  const Statement& statement() const { return statement_; }
  Syntax& syntax() { return syntax_; }
  bool has_mode(std::uint64_t mode) const { return (statement_.event.sql_mode & mode) != 0; }
  // Why the name of a table could not be converted, if one could not.
  const Status& error() const { return error_; }

  bool ok() const { return ok_; }
  void Fail() { ok_ = false; }
  // Runs `read`. If that fails or stops short, the clause is kept as opaque text. A clause ends
  // before a comma or a closing bracket.
  void Clause(const std::function<void()>& read);
  // The same for all that is left.
  void Rest(const std::function<void()>& read);

  const Token& Peek(std::size_t ahead = 0) const { return tokens_.Peek(ahead); }
  const Token& Next() { return tokens_.Next(); }
  bool AtEnd() const { return !ok_ || tokens_.AtEnd(); }
  bool AtClauseEnd() const { return AtEnd() || Sees(",") || Sees(")"); }
  std::size_t mark() const { return tokens_.mark(); }
  void Rewind(std::size_t mark) { tokens_.Rewind(mark); }
  std::vector<Span> SpansSince(std::size_t start);
  // TiDB's comments after the tokens since a mark.
  std::string HintsSince(std::size_t start);

  // A phrase is keywords and symbols with spaces between them, such as "NOT NULL".
  bool Sees(std::string_view phrase) const { return ok_ && tokens_.Sees(phrase); }
  bool Accept(std::string_view phrase) { return ok_ && tokens_.Accept(phrase); }
  void Expect(std::string_view phrase) { ok_ = Accept(phrase); }
  // Whether the next token is one of these single words.
  bool SeesOneOf(std::string_view words) const;
  // Returns the phrase, or an empty one.
  std::string_view AcceptOneOf(std::initializer_list<std::string_view> phrases);
  bool AcceptCondition() { return !AcceptOneOf({"IF EXISTS", "IF NOT EXISTS"}).empty(); }
  void SkipPast(std::string_view word);

  // All text is returned in UTF-8.
  std::string Name();
  std::string ColumnName();  // Without any table's name before it.
  std::vector<std::string> NamesInBrackets();
  std::string String();
  std::uint32_t Number();
  NamedObject Table(const std::string& default_schema);
  NamedObject Database();

  // Takes one token, or a string with all that belongs to it.
  void AppendTerm(Expression& expression);
  // Takes a pair of brackets with all in it.
  void AppendBrackets(Expression& expression);
  // The same, and returns what is in it.
  Expression InBrackets();

 private:
  void Attempt(const std::function<void()>& read, bool is_last);
  std::string Text(const Token& token);
  std::string TableNamePart(std::size_t& end);
  void AppendString(Expression& expression, bool follows_space);

  const Statement& statement_;
  Syntax& syntax_;
  Tokens tokens_;
  bool ok_ = true;
  Status error_;
};

bool IsName(const Token& token);

}  // namespace binrelay::schema
