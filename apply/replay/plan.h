#pragma once

// From an operator's words to the history that is replayed.

#include <optional>
#include <string>
#include <vector>

#include "relaystore/read/replay_history.h"
#include "relaystore/store_folder.h"

namespace binrelay {

struct ReplayRequest {
  std::optional<std::string> until;  // A time, FILE:POS or one GTID.
  std::optional<std::string> skip;   // A GTID set, or for MariaDB a list of GTIDs.
  // Says which is meant where several epochs have a file, or both sides of a gap a GTID.
  std::optional<std::uint32_t> epoch;
};

struct ReplayPlan {
  ReplayHistory history;
  std::vector<std::string> warnings;
};

// Fails if the request names something that is not stored. Blocks.
Result<ReplayPlan> PlanReplay(const StoreFolder& folder, const StoreView& view,
                              const ReplayRequest& request);

// The one stored file with that name. `epoch` counts only if there are several.
Result<std::shared_ptr<const Segment>> FileNamed(const StoreView& view, const std::string& name,
                                                 std::optional<std::uint32_t> epoch);

// Such as "binlog.000007:4800 (uuid:12, 2024-03-01T11:00:00.183021Z)".
std::string DescribeTransaction(const Boundary& at);

}  // namespace binrelay
