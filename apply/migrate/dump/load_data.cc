#include "apply/migrate/dump/load_data.h"

#include <algorithm>

#include "apply/migrate/dump/sql_script.h"
#include "base/text.h"
#include "base/wording.h"

namespace binrelay {
namespace {

Status UnknownClause(const Tokens& tokens) {
  return Status::Corrupt("the LOAD DATA statement has unsupported syntax at '" +
                         Abbreviate(tokens.Peek().text) + "'");
}

void ReadClause(Tokens& tokens, std::string_view phrase, std::string& value) {
  if (tokens.Accept(phrase)) value = tokens.Next().text;
}

void ReadFieldsAndLines(Tokens& tokens, CsvDialect& dialect) {
  tokens.Accept("FIELDS");
  ReadClause(tokens, "TERMINATED BY", dialect.separator);
  tokens.Accept("OPTIONALLY");
  ReadClause(tokens, "ENCLOSED BY", dialect.quote);
  ReadClause(tokens, "ESCAPED BY", dialect.escape);
  tokens.Accept("LINES");
  ReadClause(tokens, "STARTING BY", dialect.line_start);
  ReadClause(tokens, "TERMINATED BY", dialect.line_end);
  if (tokens.Accept("IGNORE")) dialect.ignored_lines = tokens.AcceptNumber().value_or(0);
  tokens.Accept("LINES");
}

// One of `b`=UNHEX(@b) and `j`=CONVERT(@j USING UTF8MB4). It puts the column in the variable's
// place.
Status ReadAssignment(Tokens& tokens, std::vector<Token>& columns, CsvDialect& dialect) {
  const Token column = tokens.Next();
  const bool is_hex = tokens.Accept("= UNHEX (");
  if (!is_hex && !tokens.Accept("= CONVERT (")) return UnknownClause(tokens);
  const auto variable = std::ranges::find_if(columns, [&tokens](const Token& each) {
    return each.kind == Token::Kind::kUserVariable && each.text == tokens.Peek().text;
  });
  if (variable == columns.end()) return UnknownClause(tokens);
  tokens.Next();
  if (!tokens.Accept(is_hex ? ")" : "USING UTF8MB4 )")) return UnknownClause(tokens);
  *variable = column;
  if (is_hex) {
    dialect.encodings[static_cast<std::size_t>(variable - columns.begin())] =
        CsvDialect::Encoding::kHex;
  }
  return Status::Ok();
}

Status ReadColumns(Tokens& tokens, RowHeading& heading, CsvDialect& dialect) {
  if (!tokens.Accept("(")) return UnknownClause(tokens);
  std::vector<Token> columns;
  do {
    columns.push_back(tokens.Next());
  } while (tokens.Accept(","));
  if (!tokens.Accept(")")) return UnknownClause(tokens);
  dialect.encodings.resize(columns.size());
  for (bool more = tokens.Accept("SET"); more; more = tokens.Accept(",")) {
    TRY(ReadAssignment(tokens, columns, dialect));
  }
  for (const Token& column : columns) heading.columns.push_back(column.text);
  return tokens.AtEnd() ? Status::Ok() : UnknownClause(tokens);
}

}  // namespace

Result<bool> ReadLoadDataScript(InputFile& input, DataFile& file) {
  TRY(input.SkipByteOrderMark());
  SqlScript script(input, {});
  SqlScript::Part part = SqlScript::Part::kSet;
  while (part == SqlScript::Part::kSet || part == SqlScript::Part::kComment) {
    TRY_ASSIGN(part, script.Next());
  }
  Tokens tokens = LexDumped(script.text(), true);
  if (part != SqlScript::Part::kStatement || !tokens.Accept("LOAD DATA")) return false;

  while (!tokens.AtEnd() && !tokens.Accept("INTO TABLE")) tokens.Next();
  tokens.Next();
  RowHeading heading{.charset = script.charset(), .time_zone = script.time_zone()};
  ReadClause(tokens, "CHARACTER SET", heading.charset);
  heading.charset = ToLower(heading.charset);
  CsvDialect dialect;
  ReadFieldsAndLines(tokens, dialect);
  if (dialect.separator.empty() || dialect.line_end.empty()) return UnknownClause(tokens);
  TRY(ReadColumns(tokens, heading, dialect));

  file.format = DataFile::Format::kLoadData;
  file.heading = std::move(heading);
  file.dialect = std::make_shared<const CsvDialect>(std::move(dialect));
  return true;
}

}  // namespace binrelay
