// Creating and dropping. Altering and renaming are in the two files beside this.

#include "apply/sync/merge/table_changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/edits.h"
#include "apply/dialect/fingerprint.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "apply/sync/route/references.h"
#include "apply/sync/route/routed_statement.h"

namespace binrelay {
namespace {

using enum StatementKind;

// A table that was there before may have wider types, and more columns at its end.
bool Fits(const Shape& shard, const Shape& version, bool is_strict) {
  if (is_strict) return shard == version;
  const auto same_name = [](const ShapeColumn& a, const ShapeColumn& b) {
    return a.name == b.name;
  };
  return std::ranges::mismatch(shard, version, same_name).in1 == shard.end();
}

}  // namespace

Status TableChanges::Apply(const Statement& statement) {
  if (statement.kind == kDropDatabase) return DropDatabase(statement);
  if (OnlyRenames(statement)) return Rename(statement);
  if (statement.kind == kDropTable) {
    for (const NamedObject& object : statement.objects) TRY(Drop(statement, object.name));
    return Status::Ok();
  }
  if (!statement.objects.empty() && !statement.objects.front().name.table.empty()) {
    return ApplyToTable(statement);
  }
  TRY_ASSIGN(const Statement routed, RouteStatement(statement, directory_.rules()));
  if (statement.kind != kCreateDatabase) return steps_.Run(routed, "other");
  TRY_ASSIGN(const std::string present, DefinitionOf(session(), routed.objects.front().name));
  return present.empty() ? steps_.RunAnyway(routed) : Status::Ok();
}

Status TableChanges::ApplyToTable(const Statement& statement) {
  const TableName& name = statement.objects.front().name;
  TRY_ASSIGN(std::optional<Membership> owner, directory_.FindOwnerOfGhost(name));
  if (owner) return ApplyToGhost(statement, *std::move(owner));
  if (statement.kind == kCreateTable) return Create(statement);
  if (statement.kind == kTruncateTable) return Truncate(statement);

  TRY_ASSIGN(const Statement routed, RouteStatement(statement, directory_.rules()));
  TRY_ASSIGN(std::optional<Membership> table, directory_.Join(name));
  if (statement.objects.size() > 1 && (!table || table->is_alone())) return MoveTables(statement);
  return table ? Alter(routed, *std::move(table), "alter") : steps_.Run(routed, "alter");
}

Status TableChanges::EnsureDatabase(const std::string& schema) {
  TRY_ASSIGN(const std::string present, DefinitionOf(session(), {schema}));
  return present.empty() ? session().Execute("CREATE DATABASE " + QuoteName(schema)) : Status::Ok();
}

// The database itself goes only if nothing of another's can be in it.
Status TableChanges::DropDatabase(const Statement& statement) {
  const TableName& database = statement.objects.front().name;
  TRY_ASSIGN(const auto tables, directory_.store().LoadAll());
  for (const auto& [destination, state] : tables) {
    for (const auto& [shard, progress] : state.shards) {
      const bool is_inside = shard.table.schema == database.schema;
      if (is_inside && shard == directory_.NameOf(shard.table)) TRY(Drop(statement, shard.table));
    }
  }
  const TableName destination = directory_.rules().Destination(database);
  const bool is_all_ours = destination == database && !directory_.rules().MayShare(database) &&
                           directory_.rules().IncludesAllOf(database.schema);
  TRY_ASSIGN(const auto left, ObjectsIn(session(), destination.schema));
  const auto is_table = [](const auto& object) { return object.second == ObjectKind::kTable; };
  if (!is_all_ours && std::ranges::any_of(left, is_table)) {
    log_.Warning(
        fmt::format("the database {} stays, with the tables that may be others', despite {}",
                    destination.schema, statement.Excerpt()));
    return Status::Ok();
  }
  TRY_ASSIGN(const Statement drop,
             RestateInUtf8(statement, "DROP DATABASE IF EXISTS " + QuoteName(destination)));
  return steps_.RunAnyway(drop);
}

Status TableChanges::Create(const Statement& statement) {
  const TableName& name = statement.objects.front().name;
  TRY_ASSIGN(std::optional<Membership> table, directory_.Find(name));
  if (!table) {
    TRY_ASSIGN(const Statement routed, RouteStatement(statement, directory_.rules()));
    const TableName& destination = routed.objects.front().name;
    TRY(EnsureDatabase(destination.schema));
    TRY(directory_.store().Save(destination, {.busy_source = directory_.NameOf(name).source}));
    const Status created = steps_.Run(routed, "create");
    if (!created.ok() && directory_.target().Classify(created) != ErrorClass::kRetryable) {
      TRY(directory_.Remove(destination));
    }
    TRY(created);
    TRY_ASSIGN(table, directory_.Find(name));
    if (!table) return Status::Diverged("the target has no table " + destination.ToString());
  }
  if (table->state.shards.contains(table->shard)) return Status::Ok();

  std::size_t version = 0;
  if (std::exchange(table->state.busy_source, "").empty()) {
    TRY_ASSIGN(version, VersionOfNewShard(statement, *table));
  }
  table->own().version = version;
  return directory_.Save(*table);
}

// The oldest that fits, since the shard's source may be behind the others.
Result<std::size_t> TableChanges::VersionOfNewShard(const Statement& statement,
                                                    const Membership& table) {
  const MergedTable& state = table.state;
  TRY_ASSIGN(const std::vector<Reference> references, ReferencesOf(statement));
  for (const Reference& reference : references) {
    const auto model = state.shards.find(directory_.NameOf(reference.table.name));
    if (model != state.shards.end()) return model->second.version;
  }
  TRY_ASSIGN(const Statement routed, RouteStatement(statement, directory_.rules()));
  TRY_ASSIGN(const Shape shape, ShapeThatItCreates(routed));
  for (const bool is_strict : {true, state.knows_all_shards}) {
    for (std::size_t version = 0; version < state.versions.size(); ++version) {
      if (Fits(shape, state.versions[version].shape, is_strict)) return version;
    }
  }
  return table.Conflict("its columns are not the same as theirs");
}

// The target is the parser. The table is made beside the real one, so as to get the same defaults.
Result<Shape> TableChanges::ShapeThatItCreates(const Statement& routed) {
  const NamedObject& real = routed.objects.front();
  const TableName probe{real.name.schema, "binrelay_probe"};
  StatementEdits edits(routed);
  edits.Replace(real.begin, real.end, QuoteName(probe));
  for (Tokens tokens = routed.Lex(); !tokens.AtEnd();) {  // Their names are taken.
    const std::size_t mark = tokens.mark();
    const bool is_named = tokens.Accept("CONSTRAINT") && !tokens.Sees("PRIMARY") &&
                          !tokens.Sees("UNIQUE") && !tokens.Sees("FOREIGN") &&
                          !tokens.Sees("CHECK");
    tokens.Next();
    if (is_named) edits.RemoveSince(tokens, mark);
  }
  TRY_ASSIGN(const Statement create, Restate(routed, edits.Text()));
  const std::string drop = "DROP TABLE IF EXISTS " + QuoteName(probe);
  TRY(session().Execute(drop));
  TRY(steps_.RunAnyway(create));
  TRY_ASSIGN(const TargetTable made, TargetTable::Describe(session(), probe));
  TRY(session().Execute(drop));
  return ShapeOf(made, {});
}

Status TableChanges::Truncate(const Statement& statement) {
  TRY_ASSIGN(const std::optional<Membership> table,
             directory_.Join(statement.objects.front().name));
  if (table && !table->is_alone()) {
    Spare(statement, *table);
    return Status::Ok();
  }
  TRY_ASSIGN(const Statement routed, RouteStatement(statement, directory_.rules()));
  return steps_.Run(routed, "truncate");
}

Status TableChanges::Drop(const Statement& statement, const TableName& name) {
  TRY_ASSIGN(const std::optional<Membership> owner, directory_.FindOwnerOfGhost(name));
  TRY_ASSIGN(std::optional<Membership> table, directory_.Find(name));
  if (owner) return Status::Ok();
  if (!table) return directory_.Remove(directory_.rules().Destination(name));

  TRY_ASSIGN(Statement drop,
             RestateInUtf8(statement, "DROP TABLE IF EXISTS " + QuoteName(table->destination)));
  drop.event.checks_foreign_keys = false;  // The source may have dropped a child along with it.
  const bool was_shard = table->state.shards.erase(table->shard) > 0;
  if (table->state.knows_all_shards && table->state.shards.empty()) {
    TRY(steps_.RunAnyway(drop));
    return directory_.Remove(table->destination);
  }
  if (was_shard || !table->state.knows_all_shards) Spare(statement, *table);
  TRY(directory_.Save(*table));
  return DropRetiredColumns(drop, *std::move(table));
}

// Nothing says which of the table's rows are this shard's.
void TableChanges::Spare(const Statement& statement, const Membership& table) {
  spared_rows_ = true;
  log_.Warning(fmt::format("the rows of {} stay in {}, which other shards fill too, despite {}",
                           table.shard.ToString(), table.destination.ToString(),
                           statement.Excerpt()));
}

}  // namespace binrelay
