#pragma once

#include "base/status.h"

// Why a load or a snapshot stops or waits.

namespace binrelay {

inline constexpr Status::Reason kLoadUnfinished = WaitReason("load_unfinished");
inline constexpr Status::Reason kTableInOtherCopy = WaitReason("table_in_other_copy");
inline constexpr Status::Reason kCopyReplaced = RetryReason("copy_replaced");
inline constexpr Status::Reason kCannotCatchUp = RetryReason("cannot_catch_up");
inline constexpr Status::Reason kRowFileRefused = RetryReason("load_data_refused");
inline constexpr Status::Reason kSourceLockBusy = WaitReason("source_lock_busy");
inline constexpr Status::Reason kSourceLockDenied = StopReason("source_lock_denied");
inline constexpr Status::Reason kCannotRecopy = StopReason("cannot_recopy");
inline constexpr Status::Reason kRulesChanged = StopReason("rules_changed");
inline constexpr Status::Reason kTableNotEmpty = StopReason("table_not_empty");
inline constexpr Status::Reason kCopyCollides = StopReason("copy_collides");
inline constexpr Status::Reason kCopyMixed = StopReason("copy_mixed");
inline constexpr Status::Reason kOtherImport = StopReason("other_import");
inline constexpr Status::Reason kOnlineChangeRunning = StopReason("online_change_running");
inline constexpr Status::Reason kEngineHasNoSnapshots = StopReason("engine_has_no_snapshots");

}  // namespace binrelay
