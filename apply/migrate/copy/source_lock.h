#pragma once

#include <vector>

#include "apply/server/session.h"

namespace binrelay {

enum class LockPurpose {
  kFirstSnapshot,  // A moment, for many tables.
  kFewTables,      // A moment, which need not hold up the writers of others.
  kWholeRead,      // For tables without snapshots, which that session reads under it.
};

// Holds up the writers of `tables` until UNLOCK TABLES, by whichever lock the source allows and
// gives within a second. A binlog position is exact for a snapshot only if both are taken under
// one, since the binlog runs ahead of the engine's commits.
Status LockSource(ServerSession& session, const std::vector<TableName>& tables,
                  LockPurpose purpose);

}  // namespace binrelay
