#pragma once

#include "apply/migrate/compare/sides.h"
#include "apply/migrate/programs/transcript.h"

namespace binrelay {

inline constexpr Status::Reason kSourceStillWritten = StopReason("source_still_written");
inline constexpr Status::Reason kXaUndecided = StopReason("xa_undecided");

// Waits until the target has all up to `ends`, and raises its AUTO_INCREMENT counters. Fails if one
// of those sources has committed more meanwhile, or has a prepared XA transaction.
Status CutOver(Sides& sides, const Sides::Ends& ends, Duration patience,
               const Transcript& transcript);

// Says which programs, views and accounts the target lacks. Fails only if a connection does.
Status ListWhatTargetLacks(Sides& sides, const Transcript& transcript);

}  // namespace binrelay
