#include "apply/sync/merge/merge_store.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"

namespace binrelay {
namespace {

constexpr std::string_view kTable = "`binrelay`.`shards`";
constexpr std::string_view kColumns = R"(
  table_schema VARCHAR(64) NOT NULL,
  table_name VARCHAR(64) NOT NULL,
  view_source VARCHAR(64) NOT NULL,
  state LONGBLOB NOT NULL,
  PRIMARY KEY (table_schema, table_name, view_source))";

std::string IsRowOf(const TableName& name) {
  return fmt::format("table_schema = {} AND table_name = {}", Quoted(name.schema),
                     Quoted(name.table));
}

std::string Select(std::string_view condition) {
  return fmt::format("SELECT * FROM {} WHERE {}", kTable, condition);
}

}  // namespace

Status MergeStore::CreateIfMissing() { return CreateOwnTable(session_, kTable, kColumns); }

Result<std::optional<MergedTable>> MergeStore::Load(const TableName& table) {
  TRY_ASSIGN(const ResultSet rows,
             session_.Query(Select(IsRowOf(table) + " AND view_source = ''")));
  if (rows.rows.empty()) return std::nullopt;
  TRY_ASSIGN(MergedTable state, Decode(table, rows.Text(0, "state")));
  return state;
}

Result<std::map<TableName, MergedTable>> MergeStore::LoadAll() {
  TRY_ASSIGN(const ResultSet rows, session_.Query(Select("view_source = ''")));
  std::map<TableName, MergedTable> tables;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const TableName name{rows.Text(row, "table_schema"), rows.Text(row, "table_name")};
    TRY_ASSIGN(tables[name], Decode(name, rows.Text(row, "state")));
  }
  return tables;
}

Result<std::vector<TableName>> MergeStore::List() {
  TRY_ASSIGN(const ResultSet rows,
             session_.Query(fmt::format(
                 "SELECT table_schema, table_name FROM {} WHERE view_source = ''", kTable)));
  std::vector<TableName> names;
  names.reserve(rows.rows.size());
  for (const Row& row : rows.rows) names.push_back({row[0].value_or(""), row[1].value_or("")});
  return names;
}

Status MergeStore::Save(const TableName& table, const MergedTable& state) {
  return Write(table, "", Encode(state));
}

Status MergeStore::Remove(const TableName& table) {
  return session_.Execute(
      fmt::format("DELETE FROM {} WHERE {} AND view_source = ''", kTable, IsRowOf(table)));
}

Result<std::map<std::string, SharedView>> MergeStore::LoadView(const TableName& view) {
  TRY_ASSIGN(const ResultSet rows,
             session_.Query(Select(IsRowOf(view) + " AND view_source <> ''")));
  std::map<std::string, SharedView> sources;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    Result<SharedView> state = DecodeSharedView(rows.Text(row, "state"));
    TRY(state.status().In("view " + view.ToString()));
    sources[rows.Text(row, "view_source")] = *std::move(state);
  }
  return sources;
}

Status MergeStore::SaveView(const TableName& view, const std::string& source,
                            const SharedView& state) {
  return Write(view, source, Encode(state));
}

Result<MergedTable> MergeStore::Decode(const TableName& table, Bytes stored) {
  std::optional<schema::Table> on_target;
  if (NeedsTargetToDecode(stored)) {
    TRY_ASSIGN(on_target, read_table_(table));
  }
  Result<MergedTable> state = DecodeMergedTable(stored, on_target ? &*on_target : nullptr);
  TRY(state.status().In("table " + table.ToString()));
  return state;
}

Status MergeStore::Write(const TableName& name, const std::string& view_source, Bytes state) {
  return session_.Execute(fmt::format("REPLACE INTO {} VALUES ({}, {}, {}, _binary{})", kTable,
                                      Quoted(name.schema), Quoted(name.table), Quoted(view_source),
                                      Quoted(state)));
}

}  // namespace binrelay
