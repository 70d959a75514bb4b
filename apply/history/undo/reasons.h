#pragma once

#include "base/status.h"

namespace binrelay {

inline constexpr Status::Reason kUndoPartialImage = StopReason("undo_partial_image");
inline constexpr Status::Reason kUndoAcrossDdl = StopReason("undo_across_ddl");
inline constexpr Status::Reason kUndoUnknownTable = StopReason("undo_unknown_table");
inline constexpr Status::Reason kUndoConflict = StopReason("undo_conflict");

}  // namespace binrelay
