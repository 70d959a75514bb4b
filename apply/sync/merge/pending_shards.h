#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "protocol/rows/table_map.h"

namespace binrelay {

// For the status: the merged tables for which some shards have yet to send an ALTER. Thread-safe.
class PendingShards {
 public:
  using Tables = std::map<TableName, std::vector<std::string>>;

  Tables Get() const {
    const std::lock_guard lock(mutex_);
    return tables_;
  }

  void Set(const TableName& table, std::vector<std::string> shards) {
    const std::lock_guard lock(mutex_);
    tables_[table] = std::move(shards);
    if (tables_[table].empty()) tables_.erase(table);
  }

 private:
  mutable std::mutex mutex_;
  Tables tables_;
};

}  // namespace binrelay
