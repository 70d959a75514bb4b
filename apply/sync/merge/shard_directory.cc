#include "apply/sync/merge/shard_directory.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/plan/translator.h"
#include "apply/dialect/plan/verify.h"
#include "apply/schema/interpret.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "apply/sync/reasons.h"
#include "base/text.h"

namespace binrelay {
namespace {

// `names` are some of `count` shards.
std::string Listed(std::vector<std::string> names, std::size_t count) {
  constexpr std::size_t kMost = 8;
  if (names.empty()) return "shards that were loaded without binrelay";
  names.resize(std::min(names.size(), kMost));
  const std::size_t more = count - names.size();
  return Join(names, ", ") + (more == 0 ? "" : fmt::format(" and {} more", more));
}

std::string OtherShardsOf(const Membership& table) {
  return Listed(table.state.ShardsBut(table.shard), table.state.CountShardsBut(table.shard));
}

}  // namespace

Status Membership::Conflict(std::string_view why) const {
  return Status(kShardConflict,
                fmt::format("the shard {} cannot be merged into {} with {}: {}", shard.ToString(),
                            destination.ToString(), OtherShardsOf(*this), why));
}

ShardDirectory::ShardDirectory(Target& target, Migration& migration, const Rules& rules,
                               std::string source, schema::ServerVersion version)
    : target_(target),
      migration_(migration),
      rules_(rules),
      source_(std::move(source)),
      version_(version),
      store_(target, [this](const TableName& table) { return ReadFromTarget(table); }) {}

Status ShardDirectory::Open() {
  TRY(store_.CreateIfMissing());
  TRY_ASSIGN(const auto tables, store_.LoadAll());
  for (const auto& [name, state] : tables) {
    migration_.pending_shards.Set(name, state);
    for (const auto& [ghost, owner] : state.leftovers) {
      if (ghost.source == source_) renamed_ghosts_[ghost.table] = owner.table;
    }
  }
  return Status::Ok();
}

Result<std::optional<Membership>> ShardDirectory::Find(const TableName& table) {
  Membership found{NameOf(table), rules_.Destination(table)};
  TRY_ASSIGN(std::optional<MergedTable> state, store_.Load(found.destination, found.shard));
  if (state && state->phase != MergedTable::Phase::kSteady && state->owner != source_) {
    const Status busy(kTableBusy, fmt::format("waiting for the source {} to finish its DDL on {}",
                                              state->owner, found.destination.ToString()));
    if (migration_.sources.contains(state->owner)) return busy;
    return busy.Then("If you have removed that source, add it again until its DDL has finished");
  }
  TRY_ASSIGN(const ObjectKind kind, KindOf(target_.control(), found.destination));
  if (kind != ObjectKind::kTable) return std::nullopt;
  if (!state) TRY(CheckHasNoLookalike(found.destination));

  found.state =
      state ? *std::move(state) : MergedTable{.knows_all_shards = !rules_.MayShare(table)};
  if (!found.state.frame.is_known) TRY(Reread(found));
  return found;
}

Status ShardDirectory::CheckHasNoLookalike(const TableName& destination) {
  if (!target_.dialect().ddl_traits().folds_names) return Status::Ok();
  TRY_ASSIGN(const std::vector<TableName> others, store_.List());
  for (const TableName& other : others) {
    if (schema::FoldCase(other) == schema::FoldCase(destination))
      return NamesCollide(destination, other);
  }
  return Status::Ok();
}

Result<std::optional<Membership>> ShardDirectory::Join(const TableName& table,
                                                       std::size_t columns) {
  const std::lock_guard lock(migration_.joining);
  TRY_ASSIGN(std::optional<Membership> found, Find(table));
  if (!found || found->state.shards.contains(found->shard)) return found;

  // Its rows came some other way, and so may those of others.
  MergedTable& state = found->state;
  state.knows_all_shards = !rules_.MayShare(table);
  const bool is_ahead =
      columns != state.original_columns && columns == state.PresentShard().columns.size();
  found->own() = is_ahead ? state.PresentShard() : state.OriginalShard();
  TRY(Save(*found));
  return found;
}

Result<std::optional<schema::Table>> ShardDirectory::DefinitionOf(const TableName& table,
                                                                  bool is_there, bool reads_table) {
  TRY_ASSIGN(const std::optional<Membership> owner, FindOwnerOfGhost(table));
  if (owner) return std::nullopt;
  TRY_ASSIGN(std::optional<Membership> found,
             is_there || !rules_.MayShare(table) ? Join(table) : Find(table));
  if (!found || !found->state.shards.contains(found->shard)) return std::nullopt;
  if (found->is_alone() && found->state.IsLevel(found->own())) {
    if (!reads_table) return std::nullopt;
    TRY(Reread(*found));
  }
  return schema::Renamed(found->state.DefinitionOf(found->own()), table, version_);
}

Status ShardDirectory::Reread(Membership& membership) {
  TRY_ASSIGN(std::optional<schema::Table> table, ReadFromTarget(membership.destination));
  return StartFrom(membership, table ? *std::move(table) : schema::Table{membership.destination});
}

Status ShardDirectory::StartFrom(Membership& membership, schema::Table definition) {
  TRY(store_.ReadAllShards(membership.destination, membership.state));
  membership.state.StartFrom(std::move(definition));
  return Status::Ok();
}

Status ShardDirectory::ReadShard(Membership& membership, const TableName& table) {
  return store_.ReadShard(membership.destination, NameOf(table), membership.state);
}

Result<std::optional<schema::Table>> ShardDirectory::ReadFromTarget(const TableName& destination) {
  TRY_ASSIGN(std::optional<schema::Table> table,
             ReadTable(target_.control(), target_.dialect().ddl_traits().version, destination));
  if (table) table = AsOnSource(*std::move(table), nullptr, version_);
  return table;
}

Status ShardDirectory::Save(const Membership& membership) {
  TRY(store_.Save(membership.destination, membership.state, membership.shard));
  migration_.pending_shards.Update(membership.destination, membership.state, membership.shard);
  return Status::Ok();
}

Status ShardDirectory::Remove(const TableName& destination) {
  migration_.pending_shards.Set(destination, {});
  std::erase_if(renamed_ghosts_,
                [&](const auto& ghost) { return rules_.Destination(ghost.second) == destination; });
  return store_.Remove(destination);
}

// Of the names that it may have, one that is known as a shard comes first, and then the shortest.
Result<std::optional<Membership>> ShardDirectory::FindOwnerOfGhost(const TableName& table) {
  if (IsRenamedGhost(table)) return Find(renamed_ghosts_.at(table));
  std::vector<TableName> owners = TablesOfGhost(table);
  std::erase_if(owners, [this](const TableName& owner) { return !rules_.MayShare(owner); });
  for (std::size_t i = 0; i + 1 < owners.size(); ++i) {
    TRY_ASSIGN(std::optional<Membership> found, Find(owners[i]));
    if (found && found->state.shards.contains(found->shard)) return found;
  }
  return owners.empty() ? std::nullopt : Join(owners.back());
}

Status ShardDirectory::RenameGhost(Membership owner, const TableName& from,
                                   const std::optional<TableName>& to) {
  owner.state.leftovers.erase(NameOf(from));
  renamed_ghosts_.erase(from);
  if (to) {
    owner.state.leftovers[NameOf(*to)] = owner.shard;
    renamed_ghosts_[*to] = owner.shard.table;
  }
  return Save(owner);
}

std::vector<TableName> ShardDirectory::RenamedGhostsIn(const std::string& database) const {
  std::vector<TableName> names;
  for (const auto& [ghost, owner] : renamed_ghosts_) {
    if (ghost.schema == database) names.push_back(ghost);
  }
  return names;
}

Result<std::shared_ptr<const TableMap>> ShardDirectory::Place(
    const std::shared_ptr<const TableMap>& layout) {
  TRY_ASSIGN(const auto owner, FindOwnerOfGhost(layout->name));
  if (owner) return nullptr;
  TRY_ASSIGN(std::optional<Membership> found, Join(layout->name, layout->columns.size()));
  if (!found || !found->state.frame.is_known) return layout;
  if (layout->columns.front().name.empty())
    found->state.LeaveOutFurtherColumns(found->own(), layout->columns.size());
  if (found->state.IsLevel(found->own())) return layout;
  Result<TableMap> placed = found->state.Map(*layout, found->own());
  if (!placed.ok()) return found->Conflict(placed.status().message());
  return std::make_shared<const TableMap>(*std::move(placed));
}

// A source that cannot be asked leaves its shards under suspicion.
Status ShardDirectory::ExplainCollision(const Status& error, const TableName& table,
                                        const std::string& condition) {
  if (error.server_errno() != kDuplicateKey || table.table.empty()) return error;
  Result<std::optional<Membership>> found = Find(table);
  if (!found.ok() || !*found || (*found)->is_alone()) return error;
  Membership& membership = **found;
  if (!store_.ReadAllShards(membership.destination, membership.state).ok()) return error;
  std::map<std::string, std::unique_ptr<ServerSession>> sessions;
  for (const auto& [name, endpoint] : migration_.sources) {
    if (auto session = ServerSession::Open(target_.waiter(), endpoint); session.ok()) {
      sessions[name] = *std::move(session);
    }
  }
  std::vector<std::string> holders;
  for (const auto& [other, shard] : membership.state.shards) {
    if (other == membership.shard || condition.empty() || !sessions.contains(other.source))
      continue;
    const Result<ResultSet> rows = sessions[other.source]->Query(
        fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", QuoteName(other.table), condition));
    if (rows.ok() && !rows->rows.empty()) holders.push_back(other.ToString());
  }
  return error.In(
      fmt::format("the shard {} collides with {}{}", membership.shard.ToString(),
                  holders.empty() ? "one of " : "",
                  holders.empty() ? OtherShardsOf(membership) : Listed(holders, holders.size())));
}

}  // namespace binrelay
