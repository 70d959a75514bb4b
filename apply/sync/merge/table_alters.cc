#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"
#include "apply/schema/table_diff.h"
#include "apply/sync/merge/shard_edits.h"
#include "apply/sync/merge/table_changes.h"

namespace binrelay {
namespace {

// Why a statement is no change of the definition alone, if it is not.
std::string_view ObjectionTo(const Statement& statement) {
  using enum schema::PartitionClause::Verb;
  const auto& partitions = statement.syntax->partition_change;
  if (partitions && (partitions->verb == kDrop || partitions->verb == kTruncate ||
                     partitions->verb == kExchange)) {
    return "the statement would remove or replace the rows of all shards in that partition";
  }
  return statement.objects.size() > 1 ? "the statement names another table too" : "";
}

// Whether each shard's rows get other values when it adds the column.
bool IsFilledByEachShard(const schema::Column& column) {
  const schema::Default& initial = column.initial;
  return column.auto_increment || initial.kind == schema::Default::Kind::kNow ||
         (initial.kind == schema::Default::Kind::kExpression &&
          !(initial.value.ClockCall().empty() && initial.value.VolatileCall().empty()));
}

// The digits after the point. Nothing unless it is an exact number or a time.
std::optional<std::uint32_t> ScaleOf(const schema::DataType& type) {
  using enum schema::DataType::Family;
  const schema::DataType::Family family = type.family();
  if (family != kInteger && family != kDecimal && family != kTemporal) return std::nullopt;
  return type.scale.value_or(0);
}

std::string HasMoreDigitsSql(const schema::Column& column, std::uint32_t scale) {
  const std::string name = QuoteName(column.name);
  return column.type.family() == schema::DataType::Family::kTemporal
             ? fmt::format("MICROSECOND({}) % 1e{} <> 0", name, 6 - scale)
             : fmt::format("{0} <> ROUND({0}, {1})", name, scale);
}

// pt-online-schema-change puts underscores before the names of foreign keys, or takes them away.
std::string_view WithoutUnderscores(std::string_view name) {
  return name.substr(std::min(name.find_first_not_of('_'), name.size()));
}

// The clauses of a shard whose keys are taken to be the merged table's, which may be ahead. A
// foreign key that could be left cascading must be found.
schema::Syntax MakeLenient(schema::Syntax syntax, const schema::Table& shard,
                           const MergedTable& merged) {
  const bool may_cascade = std::ranges::any_of(shard.foreign_keys, &schema::ForeignKey::cascades);
  for (schema::DropClause& drop : syntax.drops) {
    const bool is_foreign = drop.what == schema::DropClause::What::kForeignKey ||
                            drop.what == schema::DropClause::What::kConstraint;
    for (const schema::ForeignKey& key : shard.foreign_keys) {
      if (is_foreign &&
          schema::SameName(WithoutUnderscores(key.name), WithoutUnderscores(drop.name)))
        drop.name = key.name;
    }
    const bool may_be_done = is_foreign ? !may_cascade || HasDroppedForeignKey(merged, drop.name)
                                        : drop.what != schema::DropClause::What::kColumn;
    drop.is_conditional = drop.is_conditional || may_be_done;
  }
  for (schema::KeyClause& key : syntax.keys) {
    const bool is_named = !key.index.name.empty() || !key.constraint_name.empty() ||
                          key.index.kind == schema::Index::Kind::kPrimary;
    key.is_conditional = key.is_conditional || is_named;
  }
  for (schema::KeyTweak& tweak : syntax.key_tweaks) tweak.is_conditional = true;
  for (schema::CheckClause& check : syntax.checks) check.is_conditional = true;
  return syntax;
}

}  // namespace

Status TableChanges::Alter(const Ddl& given, Membership table, const std::string& label) {
  const std::string step = steps_.IdOf(label);
  if (table.own().last_step == step) {  // The first release could leave retired columns to drop.
    Membership done = table;
    done.state.DropUnusedColumns();
    return Commit(given, table, std::move(done), label + " rest");
  }
  if (table.is_alone() && (!table.state.frame.is_known || table.state.IsLevel(table.own()))) {
    TRY_ASSIGN(const Ddl routed, given.Routed(directory_.rules()));
    return AlterAlone(routed, std::move(table), label);
  }
  const Ddl ddl = given.change.doubt.ok() ? given : InterpretLeniently(given, table);
  const std::string why =
      ddl.change.doubt.ok() ? std::string(ObjectionTo(ddl.statement)) : ddl.change.doubt.ToString();
  if (!why.empty())
    return table.Conflict(fmt::format("{}. The statement is {}", why, ddl.statement.Excerpt()));
  if (ddl.change.tables.empty()) return Status::Ok();

  TRY_ASSIGN(const Ddl routed, ddl.Routed(directory_.rules()));
  const schema::TableChange& change = routed.change.tables.front();
  // What the shard has changed through `skip`, the operator has changed on the target.
  const schema::ColumnOrigins same = schema::OriginsByName(*change.before, *change.before);
  TRY(AlterShard(table.state, table.shard, {change.before, change.before, same}).status());
  WarnOfCascades(change, table);
  Membership altered = table;
  const Result<std::vector<ColumnId>> added = AlterShard(altered.state, table.shard, change);
  if (!added.ok()) return table.Conflict(added.status().message());
  TRY(CheckFills(ddl, *added, altered));
  if (!ddl.is_accepted) TRY(CheckRoundsNoOtherRows(change, table, altered));
  altered.own().last_step = step;
  return Commit(routed, table, std::move(altered), label);
}

// A table that was there before may be more precise than its shards. A value with more digits than
// this shard could hold is of a shard that has not been seen, which may never make the change.
Status TableChanges::CheckRoundsNoOtherRows(const schema::TableChange& change,
                                            const Membership& before, const Membership& after) {
  const bool has_begun = before.state.phase != MergedTable::Phase::kSteady;
  if (has_begun || before.state.knows_all_shards) return Status::Ok();
  const schema::TableChange on_target = after.state.ChangeSince(before.state);
  const std::vector<Shard::Column>& held = after.state.shards.at(after.shard).columns;
  for (std::size_t i = 0; i < on_target.origins.size(); ++i) {
    const auto own = std::ranges::find(held, after.state.order[i], &Shard::Column::id);
    if (own == held.end()) continue;
    const auto origin = on_target.origins[i];
    const auto own_origin = change.origins[static_cast<std::size_t>(own - held.begin())];
    if (!origin || !own_origin) continue;
    const schema::Column& was = on_target.before->columns[*origin];
    const auto present = ScaleOf(was.type), next = ScaleOf(on_target.after->columns[i].type),
               of_shard = ScaleOf(change.before->columns[*own_origin].type);
    if (!present || !next || !of_shard || std::max(*next, *of_shard) >= *present) continue;
    TRY_ASSIGN(const ResultSet found,
               session().Query(
                   fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", QuoteName(before.destination),
                               HasMoreDigitsSql(was, std::max(*next, *of_shard))),
                   kEndlessPatience));
    if (found.rows.empty()) continue;
    return before.Conflict(fmt::format(
        "the shard's change would round other rows' values in the column {}, which is {} in the "
        "merged table. Change the merged table by hand if it needs that, and run binrelay apply "
        "skip",
        was.name, was.type.Sql()));
  }
  return Status::Ok();
}

// The merged table has one set of foreign keys for the rows of all.
void TableChanges::WarnOfCascades(const schema::TableChange& change, const Membership& table) {
  const auto cascades = [](const schema::TablePointer& definition) {
    return std::ranges::count_if(definition->foreign_keys, &schema::ForeignKey::cascades);
  };
  if (table.is_alone() || cascades(change.before) == cascades(change.after)) return;
  log_.Warning(fmt::format(
      "the shard {} changes a cascading foreign key. Until every shard of {} has made the same "
      "change, deleting or updating a parent row can make the merged table differ from the source",
      table.shard.ToString(), table.destination.ToString()));
}

// It is still recorded, for a shard that joins later.
Status TableChanges::AlterAlone(const Ddl& routed, Membership table, const std::string& label) {
  TRY(RunOnTable(routed, table, label));
  const std::vector<schema::TableChange>& changes = routed.change.tables;
  const bool is_followed = routed.change.doubt.ok() && !changes.empty() &&
                           changes.front().after->has_definition() && table.state.frame.is_known &&
                           AlterShard(table.state, table.shard, changes.front()).ok();
  if (is_followed) {
    table.state.frame = *changes.front().after;
    table.state.frame.columns.clear();
  } else {
    TRY(directory_.Reread(table));
  }
  table.state.phase = MergedTable::Phase::kSteady;
  table.own().last_step = steps_.IdOf(label);
  return directory_.Save(table);
}

Ddl TableChanges::InterpretLeniently(const Ddl& ddl, const Membership& table) const {
  const TableName& name = table.shard.table;
  const auto shard = std::make_shared<const schema::Table>(schema::Renamed(
      table.state.DefinitionOf(table.state.shards.at(table.shard)), name, ddl.source));
  schema::Catalogue catalogue;
  catalogue.Put(shard);
  if (const std::string* collation = catalogue_.CollationOf(name.schema))
    catalogue.Apply({.database = {{name.schema, *collation}}});
  Ddl lenient = ddl;
  lenient.statement.syntax = std::make_shared<const schema::Syntax>(
      MakeLenient(*ddl.statement.syntax, *shard, table.state));
  lenient.change = schema::Interpret(lenient.statement, catalogue, server_);
  return lenient;
}

// The target cannot tell one shard's rows from another's, so all would get the first shard's
// values.
Status TableChanges::CheckFills(const Ddl& ddl, const std::vector<ColumnId>& added,
                                Membership& table) {
  for (const ColumnId id : added) {
    MergedColumn& column = table.state.columns[id];
    const schema::Column& definition = column.versions.front().definition;
    if (table.is_alone() || !IsFilledByEachShard(definition)) continue;
    TRY_ASSIGN(const bool has_rows, HasRows(session(), table.destination));
    if (!has_rows) continue;
    column.is_fill_accepted = column.is_fill_accepted || ddl.is_accepted;
    const std::string effect = fmt::format(
        "each shard fills the new column {} with its own times or numbers, but the merged table "
        "does not record which shard a row came from",
        definition.name);
    if (!column.is_fill_accepted) {
      return table.Conflict(effect +
                            ". To accept different values in the existing rows, run the same "
                            "statement with binrelay apply replace");
    }
    log_.Warning(fmt::format(
        "in {}, the existing rows of {} now have different values than on the source: {}",
        table.destination.ToString(), table.shard.ToString(), effect));
  }
  return Status::Ok();
}

// The ghost's rows got their values one by one as they were copied, and those were not applied.
Status TableChanges::CheckFillsOfGhost(const Ddl& ddl, const Membership& table) {
  if (!table.is_alone() || ddl.is_accepted) return Status::Ok();
  for (const schema::ColumnClause& clause : ddl.statement.syntax->columns) {
    if (!clause.replaces.empty() || !IsFilledByEachShard(clause.column)) continue;
    TRY_ASSIGN(const bool has_rows, HasRows(session(), table.destination));
    if (!has_rows) continue;
    return {kUnfaithfulDdl,
            fmt::format("the online schema change of {} has filled its new column {} with times or "
                        "numbers that the target would not get. To accept different values in the "
                        "existing rows, run the same RENAME with binrelay apply replace",
                        table.shard.ToString(), clause.column.name)};
  }
  return Status::Ok();
}

// Each shard has its own AUTO_INCREMENT counter.
Status TableChanges::Commit(const Ddl& cause, const Membership& before, Membership after,
                            const std::string& label) {
  const schema::TableChange change = after.state.ChangeSince(before.state);
  if (*change.before != *change.after || before.state.order != after.state.order) {
    schema::Syntax syntax = cause.statement.kind == StatementKind::kAlterTable
                                ? *cause.statement.syntax
                                : schema::Syntax();
    std::erase_if(syntax.options, [](const schema::OptionClause& option) {
      return option.name == "AUTO_INCREMENT";
    });
    Ddl alter{cause.statement,
              {.tables = {change}},
              cause.source,
              true,
              !after.is_alone() || cause.has_other_rows,
              cause.is_accepted};
    alter.statement.kind = StatementKind::kAlterTable;
    alter.statement.objects = {{after.destination}};
    alter.statement.syntax = std::make_shared<const schema::Syntax>(std::move(syntax));
    alter.statement.event.error = 0;
    TRY(RunOnTable(alter, before, label));
  }
  after.state.phase = MergedTable::Phase::kSteady;
  return directory_.Save(after);
}

// While it is not known whether the statement ran, other sources keep off the table.
Status TableChanges::RunOnTable(const Ddl& routed, Membership table, const std::string& label) {
  table.state.phase = MergedTable::Phase::kAltering;
  table.state.owner = table.shard.source;
  TRY(directory_.Save(table));
  Status outcome = steps_.Run(routed, label);
  if (outcome.ok() || IsRetryable(outcome)) return outcome;
  table.state.phase = MergedTable::Phase::kSteady;
  TRY(directory_.Save(table));
  return table.is_alone() ? outcome : table.Conflict(outcome.ToString());
}

}  // namespace binrelay
