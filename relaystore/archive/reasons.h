#pragma once

// Why a relay is not writing its archive, beside the reasons of bucket/bucket.h.

#include "base/status.h"

namespace binrelay {

inline constexpr Status::Reason kArchiveInUse = WaitReason("archive_in_use");
inline constexpr Status::Reason kArchiveAhead = WaitReason("archive_ahead");
inline constexpr Status::Reason kArchiveOfOtherHistory = StopReason("archive_of_other_history");
inline constexpr Status::Reason kArchiveIncomplete = StopReason("archive_incomplete");

}  // namespace binrelay
