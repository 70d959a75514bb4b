#include "apply/sync/merge/shard_directory.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

std::string Listed(std::vector<std::string> names) {
  constexpr std::size_t kMost = 8;
  if (names.empty()) return "shards that were loaded before binrelay";
  const std::size_t more = names.size() - std::min(names.size(), kMost);
  names.resize(names.size() - more);
  return Join(names, ", ") + (more == 0 ? "" : fmt::format(" and {} more", more));
}

}  // namespace

Status Membership::Conflict(std::string_view why) const {
  return Status::Diverged(fmt::format("the shard {} cannot be merged into {} with {}: {}",
                                      shard.ToString(), destination.ToString(),
                                      Listed(state.ShardsBut(shard)), why));
}

Status ShardDirectory::Open() {
  TRY(store_.CreateIfMissing());
  TRY_ASSIGN(const auto tables, store_.LoadAll());
  for (const auto& [name, state] : tables)
    migration_.schema_lock.SetPending(name, state.ShardsBehind());
  return Status::Ok();
}

Result<std::optional<Membership>> ShardDirectory::Find(const TableName& table) {
  Membership found{NameOf(table), rules().Destination(table)};
  TRY_ASSIGN(std::optional<MergedTable> state, store_.Load(found.destination));
  if (state && !state->busy_source.empty() && state->busy_source != source_) {
    return Status::Io(fmt::format("waiting for the source {} to finish its DDL on {}",
                                  state->busy_source, found.destination.ToString()));
  }
  TRY_ASSIGN(const ObjectKind kind, KindOf(target_.control(), found.destination));
  if (kind != ObjectKind::kTable) return std::nullopt;

  // A table that this source was creating has no version yet.
  found.state = state.value_or(MergedTable{.knows_all_shards = !rules().MayShare(table)});
  if (found.state.versions.empty()) {
    TRY_ASSIGN(const TargetTable present,
               TargetTable::Describe(target_.control(), found.destination));
    found.state.versions = {{ShapeOf(present, {})}};
  }
  return found;
}

Result<std::optional<Membership>> ShardDirectory::Join(const TableName& table,
                                                       std::size_t columns) {
  const std::lock_guard lock(migration_.joining);
  TRY_ASSIGN(std::optional<Membership> found, Find(table));
  if (!found || found->state.shards.contains(found->shard)) return found;

  // Its rows came some other way, and so may those of others.
  MergedTable& state = found->state;
  state.knows_all_shards = !rules().MayShare(table);
  const auto fits = [columns](const TableVersion& version) {
    return version.shape.size() == columns;
  };
  const auto version = std::ranges::find_if(state.versions, fits);
  found->own().version = version == state.versions.end()
                             ? 0
                             : static_cast<std::size_t>(version - state.versions.begin());
  TRY(Save(*found));
  return found;
}

Status ShardDirectory::Save(const Membership& membership) {
  TRY(store_.Save(membership.destination, membership.state));
  migration_.schema_lock.SetPending(membership.destination, membership.state.ShardsBehind());
  return Status::Ok();
}

Status ShardDirectory::Remove(const TableName& destination) {
  migration_.schema_lock.SetPending(destination, {});
  return store_.Remove(destination);
}

Result<std::optional<Membership>> ShardDirectory::FindOwnerOfGhost(const TableName& table) {
  const std::optional<TableName> owner = TableOfGhost(table);
  if (!owner || !rules().MayShare(*owner)) return std::nullopt;
  return Join(*owner);
}

Result<std::shared_ptr<const TableMap>> ShardDirectory::Place(
    const std::shared_ptr<const TableMap>& layout) {
  TRY_ASSIGN(const auto owner, FindOwnerOfGhost(layout->name));
  if (owner) return nullptr;
  TRY_ASSIGN(std::optional<Membership> found, Join(layout->name, layout->columns.size()));
  if (!found || (found->own().version == found->state.newest() && found->state.retired.empty()))
    return layout;
  Result<TableMap> placed = found->state.Map(*layout, found->own().version);
  if (!placed.ok()) return found->Conflict(placed.status().message());
  return std::make_shared<const TableMap>(*std::move(placed));
}

// A source that cannot be asked leaves its shards under suspicion.
Status ShardDirectory::ExplainCollision(const Status& error, const TableName& table,
                                        const std::string& condition) {
  if (error.server_errno() != kDuplicateKey || table.table.empty()) return error;
  Result<std::optional<Membership>> found = Find(table);
  if (!found.ok() || !*found || (*found)->is_alone()) return error;
  const Membership& membership = **found;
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
  return error.In(fmt::format(
      "the shard {} collides with {}{}", membership.shard.ToString(),
      holders.empty() ? "one of " : "",
      Listed(holders.empty() ? membership.state.ShardsBut(membership.shard) : holders)));
}

}  // namespace binrelay
