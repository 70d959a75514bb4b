#include "apply/server/foreign_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

// `only` is empty, or ends in AND.
Result<std::vector<ForeignKey>> SelectForeignKeys(ServerSession& session, const std::string& only) {
  TRY_ASSIGN(const ResultSet parts,
             session.Query("SELECT table_schema AS cs, table_name AS ct, column_name AS cc, "
                           "referenced_table_schema AS ps, referenced_table_name AS pt, "
                           "referenced_column_name AS pc, ordinal_position AS n FROM "
                           "information_schema.key_column_usage WHERE " +
                           only +
                           "referenced_table_name IS NOT NULL ORDER BY BINARY table_schema, BINARY "
                           "table_name, BINARY constraint_name, ordinal_position"));
  std::vector<ForeignKey> keys;
  for (std::size_t row = 0; row < parts.rows.size(); ++row) {
    const auto text = [&](std::string_view column) { return ToLower(parts.Text(row, column)); };
    if (text("n") == "1" || keys.empty()) {
      keys.push_back({{text("cs"), text("ct")}, {text("ps"), text("pt")}});
      keys.back().child_as_named = {parts.Text(row, "cs"), parts.Text(row, "ct")};
    }
    keys.back().child_columns.push_back(text("cc"));
    // An older TiDB gives the first of the parent's columns for each. No name means not known.
    std::vector<std::string>& known = keys.back().parent_columns;
    known.push_back(std::ranges::count(known, text("pc")) > 0 ? "" : text("pc"));
  }
  return keys;
}

}  // namespace

Result<std::vector<ForeignKey>> ReadForeignKeys(ServerSession& session) {
  return SelectForeignKeys(session, "");
}

Result<std::vector<ForeignKey>> ReadForeignKeysOf(ServerSession& session, const TableName& child) {
  return SelectForeignKeys(session, fmt::format("table_schema = {} AND table_name = {} AND ",
                                                Quoted(child.schema), Quoted(child.table)));
}

}  // namespace binrelay
