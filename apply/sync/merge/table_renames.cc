#include <fmt/core.h>

#include "apply/dialect/edits.h"
#include "apply/schema/sql_text.h"
#include "apply/sync/merge/table_changes.h"
#include "apply/sync/route/routed_statement.h"

namespace binrelay {

// A ghost's changes are kept, as changes of its owner, until it is swapped in.
Status TableChanges::ApplyToGhost(const Statement& statement, Membership owner) {
  const NamedObject& ghost = statement.objects.front();
  const std::string step = steps_.IdOf("ghost");
  if (!IsGhostCopy(ghost.name) || owner.own().last_step == step) return Status::Ok();

  owner.own().last_step = step;
  if (statement.kind == StatementKind::kCreateTable) {
    owner.own().ghost_changes.clear();
  } else if (statement.kind != StatementKind::kTruncateTable) {
    StatementEdits edits(statement);
    edits.Replace(ghost.begin, ghost.end, QuoteName(owner.shard.table));
    owner.own().ghost_changes.push_back(edits.Text());
  }
  return directory_.Save(owner);
}

// Either every pair concerns shards alone, or the statement runs as it is.
Status TableChanges::Rename(const Statement& statement) {
  const std::vector<NamedObject>& names = statement.objects;
  for (std::size_t i = 0; i + 1 < names.size(); i += 2) {
    TRY_ASSIGN(const bool is_done, RenameShard(statement, names[i].name, names[i + 1].name));
    if (!is_done && i == 0) return MoveTables(statement);
    if (!is_done) {
      return Status::Diverged("it renames shards and other tables at once: " + statement.Excerpt());
    }
  }
  return Status::Ok();
}

// Returns false for a pair that has to be renamed on the target too.
Result<bool> TableChanges::RenameShard(const Statement& statement, const TableName& from,
                                       const TableName& to) {
  TRY_ASSIGN(const std::optional<Membership> leaves, directory_.FindOwnerOfGhost(to));
  if (leaves && leaves->shard.table == from) return true;
  TRY_ASSIGN(const std::optional<Membership> enters, directory_.FindOwnerOfGhost(from));
  if (enters && enters->shard.table == to) {
    const Shard& shard = enters->state.shards.at(enters->shard);
    if (shard.ghost_changes.empty() && !shard.last_step.starts_with(steps_.IdOf("ghost "))) {
      return enters->Conflict(
          fmt::format("{} takes its place, and is not known as an altered copy of it; its rows "
                      "were not applied",
                      from.ToString()));
    }
    TRY(SwapInGhost(statement, to));
    return true;
  }
  if (directory_.rules().Destination(from) != directory_.rules().Destination(to)) return false;

  TRY_ASSIGN(std::optional<Membership> table, directory_.Find(from));
  if (!table) return false;
  auto shard = table->state.shards.extract(table->shard);
  if (shard.empty()) return true;
  table->state.shards[directory_.NameOf(to)] = std::move(shard.mapped());
  TRY(directory_.Save(*table));
  return true;
}

// A change is taken off the list after it is applied, and until then its label stays the same.
Status TableChanges::SwapInGhost(const Statement& statement, const TableName& name) {
  while (true) {
    TRY_ASSIGN(std::optional<Membership> table, directory_.Join(name));
    if (!table || table->own().ghost_changes.empty()) return Status::Ok();
    const std::vector<std::string> changes = table->own().ghost_changes;
    TRY_ASSIGN(const Statement change, Restate(statement, changes.front()));
    TRY_ASSIGN(const Statement routed, RouteStatement(change, directory_.rules()));
    TRY(Alter(routed, *table, fmt::format("ghost {} {}", name.ToString(), changes.size())));

    TRY_ASSIGN(table, directory_.Join(name));
    if (!table) return Status::Ok();
    table->own().ghost_changes.assign(changes.begin() + 1, changes.end());
    TRY(directory_.Save(*table));
  }
}

// For tables that are their shards' alone. Their history is forgotten first, since it would be
// wrong under the new names, and each starts anew as the one shard of its destination.
Status TableChanges::MoveTables(const Statement& statement) {
  for (const NamedObject& object : statement.objects) {
    TRY_ASSIGN(const std::optional<Membership> table, directory_.Find(object.name));
    if (table && !(table->state.knows_all_shards && table->state.ShardsBut(table->shard).empty())) {
      return table->Conflict("it cannot leave or enter by " + statement.Excerpt());
    }
  }
  TRY_ASSIGN(const Statement routed, RouteStatement(statement, directory_.rules()));
  for (std::size_t i = 0; i < statement.objects.size(); ++i) {
    const TableName& destination = routed.objects[i].name;
    TRY(EnsureDatabase(destination.schema));
    TRY(directory_.store().Save(destination,
                                {.shards = {{directory_.NameOf(statement.objects[i].name), {}}}}));
  }
  TRY(steps_.Run(routed, "move"));
  for (std::size_t i = 0; i < statement.objects.size(); ++i) {
    TRY_ASSIGN(const std::optional<Membership> table, directory_.Find(statement.objects[i].name));
    TRY(table ? directory_.Save(*table) : directory_.Remove(routed.objects[i].name));
  }
  return Status::Ok();
}

}  // namespace binrelay
