#pragma once

#include "apply/server/session.h"
#include "protocol/binlog/position.h"

namespace binrelay {

// Whether a source's binlog, from one place to a later one in the same file, changes only rows of
// binrelay's own database, and RDS's heartbeat. An applier has nothing to apply there, and may not
// save its checkpoint, so a checkpoint at `from` is then as good as one at `to`.
Result<bool> IsOnlyBookkeeping(ServerSession& source, const Position& from, const Position& to);

}  // namespace binrelay
