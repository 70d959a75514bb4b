#pragma once

#include "base/status.h"

// Why an applier stops or waits.

namespace binrelay {

inline constexpr Status::Reason kFencedOut = StopReason("fenced_out");
inline constexpr Status::Reason kRowMissing = StopReason("row_missing");
inline constexpr Status::Reason kCheckpointHeld = WaitReason("checkpoint_held");
inline constexpr Status::Reason kSourceEndUnknown = WaitReason("source_end_unknown");

}  // namespace binrelay
