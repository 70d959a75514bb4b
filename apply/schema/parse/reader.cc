#include "apply/schema/parse/reader.h"

#include <fmt/core.h>

#include "apply/schema/names.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay::schema {

namespace {

// It drops the byte after every quote, also after one that is the second byte of a character.
std::string AsMariaDbUnquotes(const Token& name, std::string_view sql) {
  std::string text;
  for (std::size_t at = name.begin + 1; at + 1 < name.end; ++at) {
    text += sql[at];
    if (sql[at] == sql[name.begin]) ++at;
  }
  return text;
}

Result<std::string> InUtf8(const Token& token, const Statement& statement) {
  const bool is_misread =
      token.kind == Token::Kind::kQuotedName && statement.flavor == Flavor::kMariaDb;
  return ToUtf8(is_misread ? AsMariaDbUnquotes(token, statement.event.sql) : token.text,
                statement.charset());
}

}  // namespace

bool IsName(const Token& token) {
  return token.kind == Token::Kind::kWord || token.kind == Token::Kind::kQuotedName;
}

void Reader::Clause(const std::function<void()>& read) { Attempt(read, false); }
void Reader::Rest(const std::function<void()>& read) { Attempt(read, true); }

void Reader::Attempt(const std::function<void()>& read, bool is_last) {
  const auto is_over = [&] { return is_last ? AtEnd() : AtClauseEnd(); };
  const std::size_t start = mark();
  const std::size_t references = syntax_.references.size();
  read();
  if (ok_ && is_over()) return;

  ok_ = true;
  Rewind(start);
  syntax_.references.resize(references);
  for (int depth = 0; depth > 0 ? !AtEnd() : !is_over();) {
    depth += (Sees("(") ? 1 : 0) - (Sees(")") ? 1 : 0);
    const bool names_parent = Sees("REFERENCES") && IsName(Peek(1)) && !statement_.objects.empty();
    Next();
    // A route must find the parent all the same.
    if (names_parent) syntax_.references.push_back({Table(statement_.objects[0].name.schema)});
    ok_ = true;
  }
  const Result<std::string> text = ToUtf8(tokens_.TextSince(start), statement_.charset());
  syntax_.opaque.push_back(text.ok() ? *text : std::string(tokens_.TextSince(start)));
}

std::vector<Span> Reader::SpansSince(std::size_t start) {
  std::vector<Span> spans;
  const std::size_t end = mark();
  for (Rewind(start); mark() < end; Next()) spans.push_back({Peek().begin, Peek().end});
  return spans;
}

std::string Reader::HintsSince(std::size_t start) {
  std::vector<std::string> hints;
  const std::size_t end = mark();
  for (Rewind(start); mark() < end;) {
    const std::size_t from = Next().end;
    const auto gap = std::string_view(statement_.event.sql).substr(from, Peek().begin - from);
    for (std::size_t at = gap.find("/*T!"); at != std::string_view::npos;) {
      const std::size_t close = gap.find("*/", at);
      if (close != std::string_view::npos) hints.emplace_back(gap.substr(at, close + 2 - at));
      at = gap.find("/*T!", close);
    }
  }
  return Join(hints, " ");
}

bool Reader::SeesOneOf(std::string_view words) const {
  return ok_ && Peek().kind == Token::Kind::kWord && IsAmong(Peek().text, words);
}

std::string_view Reader::AcceptOneOf(std::initializer_list<std::string_view> phrases) {
  for (const std::string_view phrase : phrases) {
    if (Accept(phrase)) return phrase;
  }
  return "";
}

void Reader::SkipPast(std::string_view word) {
  while (!AtEnd() && !Accept(word)) Next();
}

std::string Reader::Text(const Token& token) {
  Result<std::string> text = InUtf8(token, statement_);
  if (!text.ok()) Fail();
  return text.ok() ? *std::move(text) : "";
}

// Character sets, collations and engines may be written as strings.
std::string Reader::Name() {
  if (!IsName(Peek()) && Peek().kind != Token::Kind::kString) Fail();
  return ok_ ? Text(Next()) : "";
}

std::string Reader::ColumnName() {
  Accept(".");
  std::string name = Name();
  while (Accept(".")) name = Name();
  if (name.empty()) Fail();
  return name;
}

std::vector<std::string> Reader::NamesInBrackets() {
  std::vector<std::string> names;
  Expect("(");
  do {
    names.push_back(Name());
  } while (Accept(","));
  Expect(")");
  return names;
}

std::string Reader::String() {
  if (Peek().kind != Token::Kind::kString) Fail();
  return ok_ ? Text(Next()) : "";
}

std::uint32_t Reader::Number() {
  const std::optional<std::uint64_t> number = ok_ ? tokens_.AcceptNumber() : std::nullopt;
  if (!number || *number > UINT32_MAX) Fail();
  return static_cast<std::uint32_t>(number.value_or(0));
}

// After a dot, even digits are a name.
std::string Reader::TableNamePart(std::size_t& end) {
  const Token& token = Peek();
  if (token.kind == Token::Kind::kSymbol || token.kind == Token::Kind::kEnd) Fail();
  if (!ok_) return "";
  end = Next().end;
  const Result<std::string> name = InUtf8(token, statement_);
  if (!name.ok()) error_ = name.status().In("a name in the statement");
  if (!name.ok() || name->empty()) Fail();
  return ok_ ? *name : "";
}

NamedObject Reader::Table(const std::string& default_schema) {
  NamedObject table{{default_schema}, Peek().begin, Peek().begin};
  table.name.table = Sees(".") ? default_schema : TableNamePart(table.end);
  if (Accept(".")) table.name = {table.name.table, TableNamePart(table.end)};
  return table;
}

NamedObject Reader::Database() {
  NamedObject database{{}, Peek().begin, Peek().begin};
  database.name.schema = TableNamePart(database.end);
  return database;
}

void Reader::AppendTerm(Expression& expression) {
  if (AtEnd() || Peek().kind == Token::Kind::kUnreadable) return Fail();
  const std::size_t at = mark();
  Rewind(at == 0 ? 0 : at - 1);
  const bool follows_space = Peek().end != Peek(1).begin;
  Rewind(at);
  std::vector<Term>& terms = expression.terms;
  if (Peek().kind == Token::Kind::kString) return AppendString(expression, follows_space);

  if (Peek(1).begin == Peek().end && Accept("| |")) {
    if (has_mode(sql_mode::kPipesAsConcat))
      return terms.push_back({Term::Kind::kSymbol, "||", follows_space});
    return terms.push_back({Term::Kind::kWord, "OR", true});
  }
  const Token& token = Next();
  if (token.kind == Token::Kind::kUserVariable || token.kind == Token::Kind::kSystemVariable) {
    return Fail();
  }
  const Term::Kind kind = token.kind == Token::Kind::kQuotedName ? Term::Kind::kName
                          : token.kind == Token::Kind::kSymbol   ? Term::Kind::kSymbol
                                                                 : Term::Kind::kWord;
  terms.push_back({kind, Text(token), follows_space || (!terms.empty() && terms.back().Is("OR"))});
}

// Where the bytes matter and UTF-8 would change them, they go in hex under their character set.
void Reader::AppendString(Expression& expression, bool follows_space) {
  std::vector<Term>& terms = expression.terms;
  std::string bytes;
  while (Peek().kind == Token::Kind::kString) bytes += Next().text;
  const bool is_introduced = !terms.empty() && terms.back().kind == Term::Kind::kWord &&
                             terms.back().text.starts_with('_');
  const std::string_view client = statement_.charset();
  const bool is_own_charset = CharsetOfCollation(statement_.event.connection_collation) == client;
  const bool keeps_bytes = IsAscii(bytes) || (IsUtf8Charset(client) && IsValidUtf8(bytes));
  const Result<std::string> text = ToUtf8(bytes, client);
  if (keeps_bytes || (text.ok() && !is_introduced && !is_own_charset)) {
    return terms.push_back({Term::Kind::kString, keeps_bytes ? bytes : *text, follows_space});
  }
  if (!terms.empty() && terms.back().Is("N") && !follows_space) {
    terms.back().text = "_utf8mb3";
  } else if (!is_introduced) {
    terms.push_back({Term::Kind::kWord, fmt::format("_{}", text.ok() ? client : "binary"), true});
  }
  terms.push_back({Term::Kind::kWord, "X", true});
  terms.push_back({Term::Kind::kString, ToHex(bytes)});
}

void Reader::AppendBrackets(Expression& expression) {
  if (!Sees("(")) return Fail();
  int depth = 0;
  do {
    depth += (Sees("(") ? 1 : 0) - (Sees(")") ? 1 : 0);
    AppendTerm(expression);
  } while (ok_ && depth > 0);
}

Expression Reader::InBrackets() {
  Expression expression;
  AppendBrackets(expression);
  if (!ok_) return {};
  expression.terms.pop_back();
  expression.terms.erase(expression.terms.begin());
  return expression;
}

}  // namespace binrelay::schema
