#pragma once

#include "base/status.h"

// Why a load or a snapshot stops or waits.

namespace binrelay {

inline constexpr Status::Reason kLoadUnfinished = WaitReason("load_unfinished");
inline constexpr Status::Reason kTableInOtherCopy = WaitReason("table_in_other_copy");
inline constexpr Status::Reason kTableNotEmpty = StopReason("table_not_empty");
inline constexpr Status::Reason kCopyCollides = StopReason("copy_collides");
inline constexpr Status::Reason kCopyMixed = StopReason("copy_mixed");
inline constexpr Status::Reason kOtherImport = StopReason("other_import");
inline constexpr Status::Reason kOnlineChangeRunning = StopReason("online_change_running");
inline constexpr Status::Reason kEngineHasNoSnapshots = StopReason("engine_has_no_snapshots");

}  // namespace binrelay
