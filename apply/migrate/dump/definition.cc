#include "apply/migrate/dump/definition.h"

#include <algorithm>

#include "apply/migrate/dump/sql_script.h"
#include "apply/migrate/import/importer.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// Not every tool records the sql_mode, but the spelling of the object's own name gives it away.
bool HasAnsiQuotes(std::string_view sql) {
  Tokens tokens = LexDumped(sql, true);
  for (; !tokens.AtEnd(); tokens.Next()) {
    if (tokens.Accept("TABLE") || tokens.Accept("VIEW") || tokens.Accept("DATABASE") ||
        tokens.Accept("SEQUENCE")) {
      tokens.Accept("IF NOT EXISTS");
      return sql.substr(tokens.Peek().begin).starts_with('"');
    }
  }
  return false;
}

std::string WithBackticks(std::string_view sql) {
  std::string rewritten;
  std::size_t copied = 0;
  for (Tokens tokens = LexDumped(sql, true); !tokens.AtEnd();) {
    const Token& token = tokens.Next();
    if (token.kind != Token::Kind::kQuotedName) continue;
    rewritten.append(sql.substr(copied, token.begin - copied)).append(QuoteName(token.text));
    copied = token.end;
  }
  return rewritten.append(sql.substr(copied));
}

}  // namespace

Result<Statement> ParseDefinition(std::string sql, const std::string& charset,
                                  const std::string& database, Flavor flavor) {
  if (!IsUtf8Definition(sql)) {
    // A server would cut a default or a member of an ENUM short at the first such byte.
    const Result<std::string> converted = ToUtf8(sql, charset);
    if (!converted.ok())
      return Status::Corrupt("a definition is not in UTF-8. Convert the file to UTF-8");
    sql = *converted;
  }
  return ImportedStatement(HasAnsiQuotes(sql) ? WithBackticks(sql) : std::move(sql), database,
                           flavor);
}

Result<Statement> FindDefinition(std::string text, StatementKind kind, const std::string& database,
                                 Flavor flavor) {
  InputFile input(std::move(text));
  SqlScript script(input, {});
  for (auto part = script.Next(); part.ok() && *part != SqlScript::Part::kEnd;
       part = script.Next()) {
    if (*part == SqlScript::Part::kInsert) TRY(script.SkipRows());
    if (*part != SqlScript::Part::kStatement) continue;
    TRY_ASSIGN(Statement statement,
               ParseDefinition(script.text(), script.charset(), database, flavor));
    if (statement.kind == kind) return statement;
  }
  return Status::Corrupt("the file has no complete " + ToUpper(NameOf(kind)) +
                         ", so it may be truncated");
}

// No session can have a wide character set, so for those tables mydumper writes UTF-8.
std::string FromTableCharset(std::string text) {
  constexpr std::string_view kOption = " CHARSET=";
  const std::size_t option = text.find(kOption, text.rfind("\n)"));
  if (option == std::string::npos) return text;
  const std::size_t begin = option + kOption.size();
  const std::string charset = text.substr(begin, text.find_first_of(" ;\r\n", begin) - begin);
  if (IsWideCharset(charset)) return text;
  Result<std::string> converted = ToUtf8(text, charset);
  return converted.ok() ? *std::move(converted) : text;
}

bool IsUtf8Definition(std::string_view sql) {
  return std::ranges::all_of(Split(sql, '\n'), [](std::string_view line) {
    return IsValidUtf8(line) || Contains(line, "binary(") || Contains(line, "_binary");
  });
}

}  // namespace binrelay
