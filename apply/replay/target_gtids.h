#pragma once

// What a target has of a history, by its own account.

#include "apply/server/facts.h"
#include "apply/server/session.h"
#include "apply/stream/start.h"
#include "relaystore/read/replay_history.h"

namespace binrelay {

// MySQL's gtid_executed. For MariaDB, in each domain the later of gtid_slave_pos, which a backup
// sets, and the last of the history's GTIDs in its binlog, which a replay leaves. If `is_told`, the
// operator has named a start, and what is in doubt does not count.
Result<GtidSet> ReadTargetGtids(ServerSession& target, const ReplayHistory& history, bool is_told);

// Under gtid_strict_mode, MariaDB takes no GTID whose number its own binlog has reached. Fails if
// that would stop a replay from `start`.
Status CheckStrictOrder(ServerSession& target, const ServerFacts& facts, const StoreFolder& folder,
                        const ReplayHistory& history, const StreamStart& start);

// Makes a target that has reached the end of `history` say so, so that it can replicate on by GTID.
// `assumed` are those that it has only by the operator's word.
Status RecordTargetGtids(ServerSession& target, const ReplayHistory& history,
                         const GtidSet& assumed);

}  // namespace binrelay
