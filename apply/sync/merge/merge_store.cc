#include "apply/sync/merge/merge_store.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kTable = "`binrelay`.`shards`";
constexpr std::string_view kColumns = R"(
  table_schema VARCHAR(64) NOT NULL,
  table_name VARCHAR(64) NOT NULL,
  view_source VARCHAR(64) NOT NULL,
  state LONGBLOB NOT NULL,
  PRIMARY KEY (table_schema, table_name, view_source))";

constexpr std::string_view kShardTable = "`binrelay`.`shard_states`";
constexpr std::string_view kShardColumns = R"(
  table_schema VARCHAR(64) NOT NULL,
  table_name VARCHAR(64) NOT NULL,
  source VARCHAR(64) NOT NULL,
  shard_schema VARCHAR(64) NOT NULL,
  shard_table VARCHAR(64) NOT NULL,
  state LONGBLOB NOT NULL,
  PRIMARY KEY (table_schema, table_name, source, shard_schema, shard_table))";

// Up to this many shards are stored in their table's record. Of more, this many are always read.
constexpr std::size_t kFewShards = 8;

std::string IsRowOf(const TableName& name) {
  return fmt::format("table_schema = {} AND table_name = {}", Quoted(name.schema),
                     Quoted(name.table));
}

std::string Select(std::string_view condition) {
  return fmt::format("SELECT * FROM {} WHERE {}", kTable, condition);
}

std::string Writing(const TableName& name, const std::string& view_source, Bytes state) {
  return fmt::format("REPLACE INTO {} VALUES ({}, {}, {}, _binary{})", kTable, Quoted(name.schema),
                     Quoted(name.table), Quoted(view_source), Quoted(state));
}

std::string ShardRowsOf(const TableName& table) {
  return fmt::format("FROM {} WHERE {}", kShardTable, IsRowOf(table));
}

std::string ShardRowOf(const TableName& table, const ShardName& shard) {
  return fmt::format("{} AND source = {} AND shard_schema = {} AND shard_table = {}",
                     ShardRowsOf(table), Quoted(shard.source), Quoted(shard.table.schema),
                     Quoted(shard.table.table));
}

std::string WritingShards(const TableName& table, const std::map<ShardName, Shard>& shards) {
  std::vector<std::string> rows;
  rows.reserve(shards.size());
  for (const auto& [name, shard] : shards) {
    rows.push_back(fmt::format("({}, {}, {}, {}, {}, _binary{})", Quoted(table.schema),
                               Quoted(table.table), Quoted(name.source), Quoted(name.table.schema),
                               Quoted(name.table.table), Quoted(Encode(shard))));
  }
  return fmt::format("REPLACE INTO {} VALUES {}", kShardTable, Join(rows, ","));
}

}  // namespace

Status MergeStore::CreateIfMissing() { return CreateOwnTable(session_, kTable, kColumns); }

Result<std::optional<MergedTable>> MergeStore::Load(const TableName& table,
                                                    const ShardName& shard) {
  TRY_ASSIGN(const ResultSet rows,
             session_.Query(Select(IsRowOf(table) + " AND view_source = ''")));
  if (rows.rows.empty()) return std::nullopt;
  TRY_ASSIGN(MergedTable state, Decode(table, rows.Text(0, "state")));
  if (!state.has_shard_rows) return state;
  TRY(ReadShardRows(table,
                    fmt::format("(SELECT * {} ORDER BY source, shard_schema, shard_table LIMIT {}) "
                                "UNION ALL (SELECT * {})",
                                ShardRowsOf(table), kFewShards, ShardRowOf(table, shard)),
                    state));
  // The counts may be off if two relays have saved the table at once. Columns and tables are
  // dropped with the last shard of a kind, so for that one the rows decide.
  const auto own = state.shards.find(shard);
  const bool may_be_last = own != state.shards.end() && !state.unread.contains(own->second);
  if (!state.unread.empty() && (may_be_last || state.shards.size() < kFewShards))
    TRY(ReadAllShards(table, state));
  return state;
}

Status MergeStore::ReadShard(const TableName& table, const ShardName& shard, MergedTable& state) {
  if (state.unread.empty()) return Status::Ok();
  return ReadShardRows(table, "SELECT * " + ShardRowOf(table, shard), state);
}

Status MergeStore::ReadAllShards(const TableName& table, MergedTable& state) {
  if (!state.has_shard_rows) return Status::Ok();
  TRY(ReadShardRows(table, "SELECT * " + ShardRowsOf(table), state));
  state.unread.clear();
  return Status::Ok();
}

// The counts disagree with the rows if another relay has saved the table meanwhile. The rows are
// right, and are all read then.
Status MergeStore::ReadShardRows(const TableName& table, const std::string& query,
                                 MergedTable& state) {
  TRY_ASSIGN(const ResultSet rows, session_.Query(query));
  bool is_miscounted = false;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const ShardName name{rows.Text(row, "source"),
                         {rows.Text(row, "shard_schema"), rows.Text(row, "shard_table")}};
    if (state.shards.contains(name)) continue;
    Result<Shard> shard = DecodeShard(rows.Text(row, "state"), state);
    TRY(shard.status().In("table " + table.ToString()));
    const auto alike = state.unread.find(*shard);
    is_miscounted = is_miscounted || alike == state.unread.end();
    if (alike != state.unread.end() && --alike->second == 0) state.unread.erase(alike);
    state.shards[name] = *std::move(shard);
  }
  return is_miscounted ? ReadAllShards(table, state) : Status::Ok();
}

Result<std::map<TableName, MergedTable>> MergeStore::LoadAll() {
  TRY_ASSIGN(const ResultSet rows, session_.Query(Select("view_source = ''")));
  std::map<TableName, MergedTable> tables;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const TableName name{rows.Text(row, "table_schema"), rows.Text(row, "table_name")};
    TRY_ASSIGN(tables[name], Decode(name, rows.Text(row, "state")));
    TRY(ReadAllShards(name, tables[name]));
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

Status MergeStore::Save(const TableName& table, const MergedTable& state,
                        const ShardName& subject) {
  if (!state.has_shard_rows && state.shards.size() <= kFewShards)
    return session_.Execute(Writing(table, "", Encode(state)));
  std::vector statements = {Writing(table, "", EncodeWithoutShards(state))};
  if (!state.has_shard_rows) {
    TRY(CreateOwnTable(session_, kShardTable, kShardColumns));
    statements.push_back("DELETE " + ShardRowsOf(table));  // Those of an earlier namesake.
  } else if (!state.shards.contains(subject)) {
    statements.push_back("DELETE " + ShardRowOf(table, subject));
  }
  if (!state.shards.empty()) statements.push_back(WritingShards(table, state.shards));
  return Commit(statements);
}

// The record goes first, since rows without one mean nothing.
Status MergeStore::Remove(const TableName& table) {
  TRY(session_.Execute(
      fmt::format("DELETE FROM {} WHERE {} AND view_source = ''", kTable, IsRowOf(table))));
  const Status removed = session_.Execute("DELETE " + ShardRowsOf(table));
  return IsMissing(removed) ? Status::Ok() : removed;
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
  return session_.Execute(Writing(view, source, Encode(state)));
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

// The session is used again after some errors, and must not be left inside the transaction.
Status MergeStore::Commit(const std::vector<std::string>& statements) {
  TRY(target_.Begin(session_));
  for (const std::string& sql : statements) {
    const Status outcome = session_.Execute(sql);
    if (outcome.code() == Status::Code::kServer) TRY(session_.Execute("ROLLBACK"));
    TRY(outcome);
  }
  return session_.Execute("COMMIT");
}

}  // namespace binrelay
