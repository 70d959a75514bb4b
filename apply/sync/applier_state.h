#pragma once

#include <string>

#include "apply/sync/checkpoint.h"

namespace binrelay {

// What an operator has told an applier, and what must outlast its process. It is kept in the
// target's table binrelay.applier, so a standby obeys it too, and it ends with the checkpoint.
struct ApplierState {
  enum class Phase { kRunning, kPaused, kFinished };

  Phase phase = Phase::kRunning;
  std::string finished_at;  // Where the target's own binlog ended then, if it writes one.

  // `checkpoint` must have been read or taken over.
  static Result<ApplierState> Read(ServerSession& session, const Checkpoint& checkpoint);
  // Changes nothing once the applier is finished.
  Status Write(ServerSession& session, const Checkpoint& checkpoint) const;
};

}  // namespace binrelay
