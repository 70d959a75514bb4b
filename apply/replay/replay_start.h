#pragma once

#include "apply/stream/start.h"
#include "relaystore/read/replay_history.h"

namespace binrelay {

struct ReplayStart {
  StreamStart stream;
  GtidSet assumed;                   // What the target has by the operator's word.
  std::vector<Gtid> skipped_behind;  // Transactions to be skipped that the target has passed.
};

// Where a target with the GTIDs `has` goes on, or why it cannot. `told` and `epoch` are the
// operator's --start and --epoch. Blocks.
Result<ReplayStart> FindReplayStart(const StoreFolder& folder, const ReplayHistory& history,
                                    const GtidSet& has, const std::optional<StartPoint>& told,
                                    std::optional<std::uint32_t> epoch);

}  // namespace binrelay
