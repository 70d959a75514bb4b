#pragma once

// `replay --target`: applies a history to a restored backup, each transaction under its own GTID.

#include "net/connection.h"
#include "protocol/binlog/start_point.h"
#include "relaystore/read/replay_history.h"

namespace binrelay {

struct ReplayTargetOptions {
  Endpoint target;
  std::optional<StartPoint> start;  // By default, the target's own GTIDs.
  std::optional<std::uint32_t> epoch;
};

class ReplayObserver {
 public:
  virtual ~ReplayObserver() = default;

  // The target has passed every check.
  virtual void OnStart(const Position& start) = 0;
  // In bytes of binlog.
  virtual void OnProgress(std::uint64_t done, std::uint64_t total) = 0;
  virtual void OnWarning(std::string_view text) = 0;
};

struct ReplayCounts {
  std::uint64_t applied = 0;
  std::uint64_t skipped = 0;
  // Whether the target's GTIDs do not show all of this, so that the same start would repeat it.
  bool needs_new_start = false;
};

// Blocks. A target that cannot be brought to the end of `history` is refused before any of its data
// changes. After an error or a kill, a target that keeps GTIDs can be given the same call again.
Result<ReplayCounts> ReplayToTarget(const StoreFolder& folder, const ReplayHistory& history,
                                    const ReplayTargetOptions& options, ReplayObserver& observer);

}  // namespace binrelay
