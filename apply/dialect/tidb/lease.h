#pragma once

// The applier's lock on TiDB: a row of binrelay.lease, which names the session that holds it.
// TiDB's GET_LOCK is a transaction that stays open, so it lapses after an hour and holds back
// garbage collection.
//
// Where the holder's session can be looked up, the lock lasts exactly as long as that session, and
// so outlasts any statement that it has been sent. Otherwise it lasts while it is renewed.

#include <string>

#include "apply/dialect/dialect.h"

namespace binrelay {

Result<LockOutcome> TakeLease(ServerSession& session, const std::string& name);

// For just before `session` is sent DDL. Whatever becomes of the holder, its lease then lasts until
// the statement is in the list of jobs or can no longer arrive.
Status ExtendLeaseForDdl(ServerSession& session);

}  // namespace binrelay
