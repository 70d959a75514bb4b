#include "apply/sync/merge/pending_shards.h"

namespace binrelay {

PendingShards::Tables PendingShards::Get() const {
  const std::lock_guard lock(mutex_);
  Tables pending;
  for (const auto& [name, state] : tables_) {
    std::vector<std::string> behind = state.ShardsBehind();
    if (!behind.empty()) pending[name] = std::move(behind);
  }
  return pending;
}

void PendingShards::Set(const TableName& table, MergedTable state) {
  const bool is_of_interest = state.shards.size() > 1 || !state.ShardsBehind().empty();
  const std::lock_guard lock(mutex_);
  if (is_of_interest) {
    tables_[table] = std::move(state);
  } else {
    tables_.erase(table);
  }
}

void PendingShards::Update(const TableName& table, MergedTable state, const ShardName& subject) {
  if (state.unread.empty()) return Set(table, std::move(state));
  const std::lock_guard lock(mutex_);
  MergedTable& known = tables_[table];
  known.shards.erase(subject);
  for (auto& [name, shard] : state.shards) known.shards[name] = std::move(shard);
  state.shards = std::move(known.shards);
  known = std::move(state);
}

}  // namespace binrelay
