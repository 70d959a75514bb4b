#pragma once

#include <vector>

#include "apply/server/session.h"

namespace binrelay {

// A binlog position is exact for a snapshot only if both are taken under a lock, since the binlog
// runs ahead of the engine's commits.
enum class SourceLock {
  kGlobal,  // Needs RELOAD, and managed services refuse it.
  kTables,  // Needs LOCK TABLES, and holds up only the writers of those tables.
};

// Takes the first of `kinds` that the source allows, and returns which. UNLOCK TABLES ends it.
// Writers wait while it is asked for, so after a second it fails with kSourceLockBusy.
Result<SourceLock> LockSource(ServerSession& session, const std::vector<TableName>& tables,
                              const std::vector<SourceLock>& kinds);

}  // namespace binrelay
