#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/names.h"
#include "apply/schema/respell.h"
#include "apply/sync/merge/table_changes.h"

namespace binrelay {

// A ghost's changes are kept, as changes of its owner, until it is swapped in.
Status TableChanges::ApplyToGhost(const Ddl& ddl, Membership owner) {
  const Statement& statement = ddl.statement;
  const NamedObject& ghost = statement.objects.front();
  const std::string step = steps_.IdOf("ghost");
  if (!IsGhostCopy(ghost.name) || owner.own().last_step == step) return Status::Ok();

  owner.own().last_step = step;
  if (statement.kind == StatementKind::kCreateTable) {
    owner.own().ghost_changes.clear();
  } else if (statement.kind != StatementKind::kTruncateTable) {
    schema::TextEdits edits(statement);
    edits.Replace({ghost.begin, ghost.end}, QuoteName(owner.shard.table));
    owner.own().ghost_changes.push_back(edits.Text());
  }
  return directory_.Save(owner);
}

// Either every pair concerns shards alone, or the statement runs as it is.
Status TableChanges::Rename(const Ddl& ddl) {
  const std::vector<NamedObject>& names = ddl.statement.objects;
  for (std::size_t i = 0; i + 1 < names.size(); i += 2) {
    TRY_ASSIGN(const bool is_done, RenameShard(ddl, names[i].name, names[i + 1].name));
    if (!is_done && i == 0) return MoveTables(ddl);
    if (!is_done)
      return Status(kShardConflict,
                    "one statement renames both shards of a merged table and other tables: " +
                        ddl.statement.Excerpt());
  }
  return Status::Ok();
}

// Returns false for a pair that has to be renamed on the target too.
Result<bool> TableChanges::RenameShard(const Ddl& ddl, const TableName& from, const TableName& to) {
  if (directory_.IsRenamedGhost(to)) return true;  // It is read again after a crash.
  TRY_ASSIGN(const std::optional<Membership> leaves, directory_.FindOwnerOfGhost(to));
  if (leaves && leaves->shard.table == from) return true;
  TRY_ASSIGN(std::optional<Membership> enters, directory_.FindOwnerOfGhost(from));
  if (enters && enters->shard.table != to) {
    log_.Info(
        fmt::format("{} is not created on the target, because it is a leftover of an online schema "
                    "change of {}",
                    to.ToString(), enters->shard.ToString()));
    const bool has_ghosts_name = directory_.rules().IsGhostOfShard(to);
    TRY(directory_.RenameGhost(*enters, from, has_ghosts_name ? std::nullopt : std::optional(to)));
    return true;
  }
  if (enters) {
    const Shard& shard = enters->own();
    if (!IsGhostCopy(from) ||
        (shard.ghost_changes.empty() && !shard.last_step.starts_with(steps_.IdOf("ghost ")))) {
      return enters->Conflict(
          fmt::format("a RENAME replaces the shard with {}, which binrelay has not seen being made "
                      "as an altered copy of the shard. The rows of that table were not applied",
                      from.ToString()));
    }
    TRY(SwapInGhost(ddl, to));
    return true;
  }
  if (directory_.rules().Destination(from) != directory_.rules().Destination(to)) return false;

  TRY_ASSIGN(std::optional<Membership> table, directory_.Find(from));
  if (!table || !table->state.shards.contains(table->shard)) return table.has_value();
  TRY(directory_.ReadShard(*table, to));
  table->state.shards[directory_.NameOf(to)] =
      std::move(table->state.shards.extract(table->shard).mapped());
  TRY(directory_.Save(*table));
  return true;
}

// A change is taken off the list after it is applied, and until then its label stays the same.
Status TableChanges::SwapInGhost(const Ddl& ddl, const TableName& name) {
  while (true) {
    TRY_ASSIGN(std::optional<Membership> table, directory_.Join(name));
    if (!table || table->own().ghost_changes.empty()) return Status::Ok();
    const std::vector<std::string> changes = table->own().ghost_changes;
    Ddl change = ddl;
    TRY_ASSIGN(change.statement, ddl.statement.WithText(changes.front()));
    change = InterpretLeniently(change, *table);
    change.is_rearranged = true;
    TRY(CheckFillsOfGhost(change, *table));
    TRY(Alter(change, *table, fmt::format("ghost {} {}", name.ToString(), changes.size())));

    TRY_ASSIGN(table, directory_.Join(name));
    if (!table) return Status::Ok();
    table->own().ghost_changes.assign(changes.begin() + 1, changes.end());
    TRY(directory_.Save(*table));
  }
}

// For tables that are their shards' alone. Their history is forgotten first, since it would be
// wrong under the new names, and each starts anew as the one shard of its destination.
Status TableChanges::MoveTables(const Ddl& ddl) {
  const std::vector<NamedObject>& objects = ddl.statement.objects;
  for (const NamedObject& object : objects) {
    const Result<std::optional<Membership>> table = directory_.Find(object.name);
    const auto is_lookalike = [&](const NamedObject& other) {
      return &other != &object && schema::FoldCase(other.name) == schema::FoldCase(object.name);
    };
    if (table.status().Is(kNamesCollide) && std::ranges::any_of(objects, is_lookalike)) continue;
    TRY(table.status());
    if (*table &&
        !((*table)->state.knows_all_shards && !(*table)->state.HasShardsBut((*table)->shard))) {
      return (*table)->Conflict("a RENAME cannot move a shard into or out of a merged table: " +
                                ddl.statement.Excerpt());
    }
  }
  TRY_ASSIGN(const Ddl routed, ddl.Routed(directory_.rules()));
  for (const NamedObject& object : objects) {
    TRY(EnsureDatabase(ddl, object.name));
    const ShardName shard = directory_.NameOf(object.name);
    TRY(directory_.Save(
        {shard, directory_.rules().Destination(object.name), {.shards = {{shard, {}}}}}));
  }
  TRY(steps_.Run(routed, "move"));
  std::map<TableName, schema::TablePointer> results;
  for (const schema::TableChange& change : routed.change.tables) {
    if (change.before) results[change.before->name] = nullptr;
    if (change.after) results[change.after->name] = change.after;
  }
  for (const NamedObject& object : objects) {
    const TableName destination = directory_.rules().Destination(object.name);
    const auto result = results.find(destination);
    TRY_ASSIGN(std::optional<Membership> table, result == results.end() || result->second
                                                    ? directory_.Find(object.name)
                                                    : std::nullopt);
    if (table && result != results.end() && result->second->has_definition())
      TRY(directory_.StartFrom(*table, *result->second));
    TRY(table ? directory_.Save(*table) : directory_.Remove(destination));
  }
  return Status::Ok();
}

}  // namespace binrelay
