#pragma once

#include "apply/migrate/compare/sides.h"

namespace binrelay {

inline constexpr Status::Reason kSourceStillWritten = StopReason("source_still_written");

// Waits until the target has all that the sources have now, and raises each of its AUTO_INCREMENT
// counters past every value that any shard has given out. `say` is told what was done. Fails if a
// source has committed more meanwhile.
Status CutOver(Sides& sides, Duration patience, const std::function<void(const std::string&)>& say);

}  // namespace binrelay
