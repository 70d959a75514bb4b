// Creating and dropping. Altering and renaming are in the two files beside this.

#include "apply/sync/merge/table_changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/fingerprint.h"
#include "apply/schema/print.h"
#include "apply/schema/syntax.h"
#include "apply/sync/merge/shard_edits.h"
#include "base/checksum.h"

namespace binrelay {
namespace {

// Whether it is a RENAME TABLE, or an ALTER TABLE that does nothing else.
bool OnlyRenamesTables(const Statement& statement) {
  const schema::Syntax& syntax = *statement.syntax;
  if (statement.kind != StatementKind::kAlterTable)
    return statement.kind == StatementKind::kRenameTable;
  return syntax.new_name && syntax.opaque.empty() && syntax.columns.empty() &&
         syntax.column_tweaks.empty() && syntax.keys.empty() && syntax.key_tweaks.empty() &&
         syntax.checks.empty() && syntax.drops.empty() && syntax.options.empty() &&
         syntax.default_charset.empty() && !syntax.convert_to && !syntax.partitioning;
}

}  // namespace

Status TableChanges::Apply(const Ddl& ddl) {
  using enum StatementKind;
  const Statement& statement = ddl.statement;
  if (statement.kind == kDropDatabase) return DropDatabase(ddl);
  if (OnlyRenamesTables(statement)) return Rename(ddl);
  if (statement.kind == kDropTable) {
    for (const NamedObject& object : statement.objects) TRY(Drop(ddl, object.name));
    return Status::Ok();
  }
  if (!statement.objects.empty() && !statement.objects.front().name.table.empty())
    return ApplyToTable(ddl);
  if (statement.kind == kCreateDatabase && statement.syntax->or_replace) TRY(DropDatabase(ddl));
  TRY_ASSIGN(const Ddl routed, ddl.Routed(directory_.rules()));
  if (statement.kind != kCreateDatabase) return steps_.Run(routed, "other");
  TRY_ASSIGN(const std::string present,
             DefinitionOf(session(), routed.statement.objects.front().name));
  return present.empty() ? steps_.RunAnyway(routed) : Status::Ok();
}

Status TableChanges::ApplyToTable(const Ddl& ddl) {
  const Statement& statement = ddl.statement;
  const TableName& name = statement.objects.front().name;
  TRY_ASSIGN(std::optional<Membership> owner, directory_.FindOwnerOfGhost(name));
  if (owner) return ApplyToGhost(ddl, *std::move(owner));
  if (statement.kind == StatementKind::kCreateTable) return Create(ddl);
  if (statement.kind == StatementKind::kTruncateTable) return Truncate(ddl);

  TRY_ASSIGN(std::optional<Membership> table, directory_.Join(name));
  if (statement.objects.size() > 1 && (!table || table->is_alone())) return MoveTables(ddl);
  if (table) return Alter(ddl, *std::move(table), "alter");
  TRY_ASSIGN(const Ddl routed, ddl.Routed(directory_.rules()));
  return steps_.Run(routed, "alter");
}

// It gets the default of the database that the table comes from.
Status TableChanges::EnsureDatabase(const Ddl& cause, const TableName& table) {
  const std::string schema = directory_.rules().Destination(table).schema;
  TRY_ASSIGN(const std::string present, DefinitionOf(session(), {schema}));
  if (!present.empty()) return Status::Ok();
  const std::string* const collation = catalogue_.CollationOf(table.schema);
  const bool is_known = collation != nullptr && !collation->empty();
  TRY_ASSIGN(const Ddl create,
             cause.Restated(fmt::format("CREATE DATABASE {} {}", QuoteName(schema),
                                        is_known ? schema::CollationSql(*collation) : "")));
  return steps_.RunAnyway(create);
}

// The database itself goes only if nothing of another's can be in it.
Status TableChanges::DropDatabase(const Ddl& ddl) {
  const TableName& database = ddl.statement.objects.front().name;
  for (const TableName& ghost : directory_.RenamedGhostsIn(database.schema)) TRY(Drop(ddl, ghost));
  TRY_ASSIGN(const auto tables, directory_.store().LoadAll());
  for (const auto& [destination, state] : tables) {
    for (const auto& [shard, progress] : state.shards) {
      const bool is_inside = shard.table.schema == database.schema;
      if (is_inside && shard == directory_.NameOf(shard.table)) TRY(Drop(ddl, shard.table));
    }
  }
  const TableName destination = directory_.rules().Destination(database);
  const bool is_all_ours = destination == database && !directory_.rules().MayShare(database) &&
                           directory_.rules().IncludesAllOf(database.schema);
  TRY_ASSIGN(const auto left, ObjectsIn(session(), destination.schema));
  const auto is_table = [](const auto& object) { return object.second == ObjectKind::kTable; };
  if (is_all_ours || std::ranges::none_of(left, is_table))
    return steps_.Drop(ddl, "DATABASE", destination);
  log_.Warning(
      fmt::format("the database {} stays on the target, because it still has tables that may hold "
                  "rows of other shards or sources. The source ran {}",
                  destination.schema, ddl.statement.Excerpt()));
  return Status::Ok();
}

Status TableChanges::Create(const Ddl& ddl) {
  if (ddl.change.tables.empty()) return Status::Ok();  // It was there.
  const TableName& name = ddl.statement.objects.front().name;
  if (ddl.statement.syntax->or_replace) TRY(Drop(ddl, name));
  TRY_ASSIGN(Ddl routed, ddl.Routed(directory_.rules()));
  routed.is_rearranged = routed.is_rearranged || directory_.rules().MayShare(name);
  TRY_ASSIGN(std::optional<Membership> table, directory_.Find(name));
  if (!table) {
    TRY(CreateDestination(routed, name));
    TRY_ASSIGN(table, directory_.Find(name));
    if (!table)
      return Status::Diverged("the target has no table " +
                              directory_.rules().Destination(name).ToString());
  }
  MergedTable& state = table->state;
  if (state.shards.contains(table->shard)) return Status::Ok();
  if (state.phase != MergedTable::Phase::kCreating) return AddNewShard(routed, ddl, *table);

  state.shards[table->shard] = state.OriginalShard();
  if (const schema::TablePointer& created = routed.change.tables.back().after;
      created->has_definition())
    TRY(directory_.StartFrom(*table, *created));
  state.phase = MergedTable::Phase::kSteady;
  return directory_.Save(*table);
}

Status TableChanges::CreateDestination(const Ddl& routed, const TableName& name) {
  const TableName& destination = routed.statement.objects.front().name;
  TRY(EnsureDatabase(routed, name));
  const ShardName shard = directory_.NameOf(name);
  TRY(directory_.Save({shard, destination, {MergedTable::Phase::kCreating, shard.source}}));
  const Status created = steps_.Run(routed, "create");
  if (!created.ok() && !IsRetryable(created)) TRY(directory_.Remove(destination));
  return created;
}

// A copy of a shard is just as far as that one.
Status TableChanges::AddNewShard(const Ddl& routed, const Ddl& ddl, Membership table) {
  const std::optional<TableName>& like = ddl.statement.syntax->like;
  if (like) TRY(directory_.ReadShard(table, *like));
  Membership joined = table;
  const auto original =
      like ? table.state.shards.find(directory_.NameOf(*like)) : table.state.shards.end();
  const schema::Table& created = *routed.change.tables.back().after;
  if (original != table.state.shards.end()) {
    const Shard& its = original->second;
    joined.own() = {{its.columns, its.dropped}, its.sent};
  } else if (!table.state.frame.is_known ||
             (table.state.knows_all_shards && !table.state.HasShardsBut(table.shard))) {
    joined.own() =
        table.state.PresentShard();  // It is no other shard's, and the operator's to get right.
  } else if (!created.has_definition()) {
    return table.Conflict(ddl.change.doubt.ToString());
  } else if (const Status added = AddShard(joined.state, table.shard, created); !added.ok()) {
    return table.Conflict(added.message());
  }
  return Commit(routed, table, std::move(joined), "join");
}

// What the target lacks has no rows there: an online schema change has left it behind.
Status TableChanges::Truncate(const Ddl& ddl) {
  const TableName& name = ddl.statement.objects.front().name;
  const bool may_share = directory_.rules().MayShare(name);
  TRY_ASSIGN(const std::optional<Membership> table,
             may_share ? directory_.Find(name) : directory_.Join(name));
  if (may_share && !table) return Status::Ok();
  if (table && !table->is_alone()) {
    Spare(ddl, *table);
    return Status::Ok();
  }
  TRY_ASSIGN(const Ddl routed, ddl.Routed(directory_.rules()));
  return steps_.Run(routed, "truncate");
}

Status TableChanges::Drop(const Ddl& ddl, const TableName& name) {
  TRY_ASSIGN(const std::optional<Membership> owner, directory_.FindOwnerOfGhost(name));
  if (owner && directory_.IsRenamedGhost(name))
    return directory_.RenameGhost(*owner, name, std::nullopt);
  if (owner) return Status::Ok();
  const Result<std::optional<Membership>> found = directory_.Find(name);
  if (found.status().Is(kNamesCollide) && !catalogue_.Find(name))
    return Status::Ok();  // It was not there.
  TRY_ASSIGN(const std::optional<Membership> table, found);
  if (!table) return directory_.Remove(directory_.rules().Destination(name));

  Membership left = *table;
  const bool was_shard = left.state.shards.erase(left.shard) > 0;
  if (left.state.knows_all_shards && !left.state.HasShardsBut(left.shard)) {
    TRY(steps_.Drop(ddl, "TABLE", left.destination));
    return directory_.Remove(left.destination);
  }
  if (was_shard || !left.state.knows_all_shards) Spare(ddl, left);
  left.state.DropUnusedColumns();
  return Commit(ddl, *table, std::move(left), fmt::format("drop {:016x}", Xxh3(name.ToString())));
}

// Nothing says which of the table's rows are this shard's.
void TableChanges::Spare(const Ddl& ddl, const Membership& table) {
  spared_rows_ = true;
  log_.Warning(
      fmt::format("the rows of {} stay in {}, because they cannot be told from the rows of the "
                  "other shards. The source ran {}",
                  table.shard.ToString(), table.destination.ToString(), ddl.statement.Excerpt()));
}

}  // namespace binrelay
