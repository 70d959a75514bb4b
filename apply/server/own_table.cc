#include "apply/server/own_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apply/schema/sql_text.h"

namespace binrelay {

bool IsSystemSchema(std::string_view schema) {
  constexpr auto kSchemas = std::to_array<std::string_view>(
      {"mysql", "sys", "information_schema", "performance_schema", kOwnDatabase});
  return std::ranges::count(kSchemas, schema) > 0;
}

bool IsMissing(const Status& error) {
  constexpr std::uint16_t kUnknownDatabase = 1049, kNoSuchTable = 1146;
  return error.server_errno() == kUnknownDatabase || error.server_errno() == kNoSuchTable;
}

Status CreateOwnTable(ServerSession& session, std::string_view name, std::string_view columns) {
  Status found = session.Execute(fmt::format("SELECT 1 FROM {} LIMIT 0", name));
  if (!IsMissing(found)) return found;
  TRY(session.Execute("CREATE DATABASE IF NOT EXISTS " + QuoteName(kOwnDatabase)));
  return session.Execute(
      fmt::format("CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = InnoDB CHARACTER SET utf8mb4 "
                  "COLLATE utf8mb4_bin",
                  name, columns));
}

Result<ObjectKind> KindOf(ServerSession& session, const TableName& name) {
  const Result<ResultSet> shown = session.Query("SHOW CREATE TABLE " + QuoteName(name));
  if (IsMissing(shown.status())) return ObjectKind::kNone;
  TRY(shown.status());
  return shown->Text(0, "View").empty() ? ObjectKind::kTable : ObjectKind::kView;
}

Result<std::map<TableName, ObjectKind>> ObjectsIn(ServerSession& session,
                                                  const std::string& schema) {
  std::map<TableName, ObjectKind> objects;
  const Result<ResultSet> shown = session.Query("SHOW FULL TABLES FROM " + QuoteName(schema));
  if (IsMissing(shown.status())) return objects;
  TRY(shown.status());
  for (const Row& row : shown->rows) {
    objects[{schema, row.front().value_or("")}] =
        row.back() == "VIEW" ? ObjectKind::kView : ObjectKind::kTable;
  }
  return objects;
}

Result<bool> HasRows(ServerSession& session, const TableName& table) {
  TRY_ASSIGN(const ResultSet rows, session.Query("SELECT 1 FROM " + QuoteName(table) + " LIMIT 1"));
  return !rows.rows.empty();
}

}  // namespace binrelay
