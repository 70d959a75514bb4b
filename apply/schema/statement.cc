#include "apply/schema/statement.h"

#include <algorithm>
#include <array>
#include <limits>

#include "apply/schema/parse/parser.h"
#include "base/wording.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// clang-format off
constexpr auto kKindNames = std::to_array<std::string_view>({
    "create database", "alter database", "drop database", "create table", "alter table",
    "drop table", "rename table", "truncate table", "create index", "drop index", "create view",
    "alter view", "drop view", "tablespace", "trigger", "event", "routine", "account",
    "administration", "rows", "unknown",
});

// clang-format on

}  // namespace

std::string_view NameOf(StatementKind kind) { return kKindNames[static_cast<std::size_t>(kind)]; }

Result<Statement> Statement::Parse(StatementEvent event, Flavor flavor) {
  Statement statement{std::move(event), flavor};
  TRY(statement.event.RequireKnown(SessionDoubt::kText));
  TRY(schema::ParseInto(statement));
  return statement;
}

Result<Statement> Statement::WithText(std::string sql) const {
  StatementEvent other = event;
  other.sql = std::move(sql);
  return Parse(std::move(other), flavor);
}

Result<Statement> Statement::WithUtf8Text(std::string sql) const {
  Statement in_utf8{event, flavor};
  in_utf8.event.client_charset = AnyCollationOf("utf8mb4");
  return in_utf8.WithText(std::move(sql));
}

std::string_view Statement::charset() const {
  const std::string_view name = CharsetOfCollation(event.client_charset);
  return name.empty() ? "utf8mb4" : name;
}

// Before it logs a statement, a server turns the versioned comments that it skipped into plain
// ones.
Tokens Statement::Lex() const {
  const SqlDialect dialect{
      .version = std::numeric_limits<unsigned>::max(),
      .is_mariadb = flavor == Flavor::kMariaDb,
      .backslash_escapes = (event.sql_mode & sql_mode::kNoBackslashEscapes) == 0,
      .ansi_quotes = (event.sql_mode & sql_mode::kAnsiQuotes) != 0,
      .charset = charset()};
  constexpr std::size_t kLimit = std::size_t{1} << 20;  // Far beyond any table's definition.
  return {event.sql, dialect, kLimit};
}

std::string Statement::Excerpt() const {
  constexpr std::size_t kLongest = 1000;
  const Result<std::string> converted = ToUtf8(event.sql, charset());
  return Abbreviate(converted.ok() ? *converted : event.sql, kLongest);
}

}  // namespace binrelay
