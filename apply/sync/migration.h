#pragma once

#include <atomic>

#include "apply/sync/merge/pending_shards.h"
#include "apply/sync/merge/schema_lock.h"
#include "apply/sync/route/rules.h"
#include "net/connection.h"

namespace binrelay {

// What the appliers of one target have in common.
struct Migration {
  Rules rules;
  std::map<std::string, Endpoint> sources;  // By name.
  bool has_clustered_keys = true;  // If not, TiDB's new tables get primary keys that can change.
  SchemaLock schema_lock;
  PendingShards pending_shards;
  std::mutex joining;  // Shards may join a table while several appliers write rows.
  std::atomic<bool> has_checked_rules = false;
};

}  // namespace binrelay
