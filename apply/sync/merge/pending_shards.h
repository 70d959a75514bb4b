#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "apply/sync/merge/merged_table.h"

namespace binrelay {

// For the status: the merged tables for which some shards have yet to send an ALTER. Thread-safe.
class PendingShards {
 public:
  using Tables = std::map<TableName, std::vector<std::string>>;

  Tables Get() const;
  // `state` has no unread shard.
  void Set(const TableName& table, MergedTable state);
  // After MergeStore::Save(). The shards that `state` has not read stay as they were.
  void Update(const TableName& table, MergedTable state, const ShardName& subject);

 private:
  mutable std::mutex mutex_;
  std::map<TableName, MergedTable> tables_;  // With all their shards.
};

}  // namespace binrelay
