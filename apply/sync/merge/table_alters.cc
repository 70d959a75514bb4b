#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "apply/sync/merge/table_changes.h"
#include "apply/sync/route/routed_statement.h"
#include "base/checksum.h"

namespace binrelay {

Status TableChanges::Alter(const Statement& routed, Membership table, const std::string& label) {
  const std::string step = steps_.IdOf(label);
  if (table.own().last_step == step) return DropRetiredColumns(routed, std::move(table));

  ShardChange change = ReadShardChange(routed);
  if (table.is_alone()) {  // It is still recorded, for a shard that joins later.
    change.shared_sql = routed.event.sql;
    change.retired.clear();
  } else if (!change.objection.ok()) {
    return table.Conflict(fmt::format("{}, in {}", change.objection.message(), routed.Excerpt()));
  }

  if (change.changes_columns) {
    TRY(AlterColumns(routed, change, table, label));
  } else {
    const std::uint64_t digest = Xxh3(change.identity);
    if (table.is_alone() || table.own().sent[digest] >= table.state.applied[digest]) {
      TRY(RunOnTable(routed, change, table, label));
      table.state.applied[digest] = table.own().sent[digest] + 1;
    }
    ++table.own().sent[digest];
  }
  table.state.busy_source.clear();
  table.own().last_step = step;
  TRY(directory_.Save(table));
  return DropRetiredColumns(routed, std::move(table));
}

Status TableChanges::AlterColumns(const Statement& routed, const ShardChange& change,
                                  Membership& table, const std::string& label) {
  MergedTable& state = table.state;
  std::size_t& version = table.own().version;
  // A new shard may have joined at an old version that has the same columns as a later one.
  for (std::size_t from = version; from < state.newest(); ++from) {
    if (state.versions[from].shape != state.versions[version].shape) continue;
    if (state.versions[from + 1].change != change.identity) continue;
    version = from + 1;
    return Status::Ok();
  }
  if (state.versions[version].shape != state.versions.back().shape) {
    const TableVersion& expected = state.versions[version + 1];
    return table.Conflict(fmt::format("it sends '{}' where {} sent '{}'", change.identity,
                                      expected.first_shard, expected.change));
  }

  TRY(RunOnTable(routed, change, table, label));
  state.retired.insert(change.retired.begin(), change.retired.end());
  TRY_ASSIGN(const TargetTable altered, TargetTable::Describe(session(), table.destination));
  state.versions.push_back({ShapeOf(altered, state.retired), change.identity,
                            table.shard.ToString(), change.renamed, change.dropped});
  version = state.newest();
  return Status::Ok();
}

// While it is not known whether the statement ran, other sources keep off the table.
Status TableChanges::RunOnTable(const Statement& routed, const ShardChange& change,
                                Membership& table, const std::string& label) {
  if (change.shared_sql.empty()) return Status::Ok();
  TRY_ASSIGN(const Statement shared, Restate(routed, change.shared_sql));
  table.state.busy_source = table.shard.source;
  TRY(directory_.Save(table));
  Status outcome = steps_.Run(shared, label);
  if (outcome.ok() || directory_.target().Classify(outcome) == ErrorClass::kRetryable)
    return outcome;
  table.state.busy_source.clear();
  TRY(directory_.Save(table));
  return table.is_alone() ? outcome : table.Conflict(outcome.ToString());
}

Status TableChanges::DropRetiredColumns(const Statement& routed, Membership table) {
  const std::vector<std::string> columns = table.state.DroppedByAll();
  if (columns.empty()) return Status::Ok();
  TRY_ASSIGN(const TargetTable present, TargetTable::Describe(session(), table.destination));
  std::vector<std::string> clauses;
  for (const std::string& column : columns) {
    if (present.Find(column)) clauses.push_back("DROP COLUMN " + QuoteName(column));
    table.state.retired.erase(column);
  }
  if (!clauses.empty()) {
    const std::string sql =
        "ALTER TABLE " + QuoteName(table.destination) + " " + Join(clauses, ", ");
    TRY_ASSIGN(const Statement drop, RestateInUtf8(routed, sql));
    TRY(steps_.RunAnyway(drop));
  }
  return directory_.Save(table);
}

}  // namespace binrelay
