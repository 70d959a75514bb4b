#pragma once

#include <string>

#include "apply/dialect/lease.h"

namespace binrelay {

// The applier's lock on TiDB. Its GET_LOCK is a transaction that stays open, so that lapses after
// an hour and holds back garbage collection.
Result<LockOutcome> TakeLease(ServerSession& session, const std::string& name);

}  // namespace binrelay
