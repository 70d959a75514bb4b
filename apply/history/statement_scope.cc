#include "apply/history/statement_scope.h"

#include "apply/schema/syntax.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

std::optional<TableName> AcceptTable(Tokens& in, const Statement& statement) {
  const auto accept_name = [&]() -> std::optional<std::string> {
    const std::optional<std::string> name = in.AcceptName();
    if (!name) return std::nullopt;
    Result<std::string> converted = ToUtf8(*name, statement.charset());
    return converted.ok() ? *std::move(converted) : *name;
  };
  const std::optional<std::string> first = accept_name();
  if (!first) return std::nullopt;
  if (!in.Accept(".")) return TableName{statement.event.database, *first};
  const std::optional<std::string> second = accept_name();
  return second ? std::optional(TableName{*first, *second}) : std::nullopt;
}

// All that an UPDATE or a DELETE with aliases or joins names where a table can stand.
std::vector<TableName> JoinedTables(Tokens& in, const Statement& statement) {
  while (in.Accept("LOW_PRIORITY") || in.Accept("IGNORE")) {
  }
  std::vector<TableName> tables;
  int depth = 0;
  for (bool is_at_table = true; !in.AtEnd();) {
    if (std::exchange(is_at_table, false)) {
      const std::optional<TableName> table = AcceptTable(in, statement);
      if (!table) return {};
      tables.push_back(*table);
    }
    if (depth == 0 && (in.Sees("SET") || in.Sees("WHERE"))) break;
    depth += (in.Sees("(") ? 1 : 0) - (in.Sees(")") ? 1 : 0);
    is_at_table = depth == 0 && (in.Sees(",") || in.Sees("JOIN") || in.Sees("STRAIGHT_JOIN") ||
                                 (in.Sees("USING") && !in.Sees("USING (")));
    in.Next();
  }
  return tables;
}

bool SkipPast(Tokens& in, std::string_view phrase) {
  for (; !in.AtEnd(); in.Next()) {
    if (in.Accept(phrase)) return true;
  }
  return false;
}

// For those of which the parser names no table.
std::vector<TableName> ScopeOfRows(const Statement& statement) {
  Tokens in = statement.Lex();
  if (in.Accept("UPDATE") || (in.Accept("DELETE") && SkipPast(in, "FROM"))) {
    return JoinedTables(in, statement);
  }
  if (!in.Accept("LOAD") || !SkipPast(in, "INTO TABLE")) return {};
  const std::optional<TableName> table = AcceptTable(in, statement);
  return table ? std::vector{*table} : std::vector<TableName>();
}

}  // namespace

std::vector<TableName> ScopeOf(const Statement& statement) {
  if (statement.kind == StatementKind::kUnknown) return {};
  std::vector<TableName> scope;
  scope.reserve(statement.objects.size());
  for (const NamedObject& object : statement.objects) scope.push_back(object.name);
  if (!scope.empty()) return scope;
  if (statement.kind == StatementKind::kRows) return ScopeOfRows(statement);
  return {{statement.event.database}};
}

std::vector<RowOp> RowOpsOf(const Statement& statement) {
  if (!statement.syntax->row_ops.empty()) return statement.syntax->row_ops;
  Tokens in = statement.Lex();
  if (in.Sees("CREATE") || (in.Sees("LOAD") && !SkipPast(in, "REPLACE INTO TABLE"))) {
    return {RowOp::kInsert};
  }
  return {RowOp::kInsert, RowOp::kUpdate, RowOp::kDelete};
}

bool RemovesRows(const Statement& statement) {
  using enum StatementKind;
  const StatementKind kind = statement.kind;
  if (kind != kAlterTable) {
    return kind == kTruncateTable || kind == kDropTable || kind == kDropDatabase ||
           (kind == kCreateTable && statement.syntax->or_replace);
  }
  for (Tokens in = statement.Lex(); !in.AtEnd(); in.Next()) {
    if (in.Sees("DROP PARTITION") || in.Sees("TRUNCATE PARTITION") ||
        in.Sees("EXCHANGE PARTITION")) {
      return true;
    }
  }
  return false;
}

std::string TextOf(const Statement& statement) {
  Result<std::string> text = ToUtf8(statement.event.sql, statement.charset());
  return text.ok() ? *std::move(text) : statement.event.sql;
}

}  // namespace binrelay
