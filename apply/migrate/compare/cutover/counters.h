#pragma once

#include "apply/migrate/compare/sides.h"
#include "apply/migrate/programs/transcript.h"

namespace binrelay {

// The name under which cutover writes its origin marks.
inline constexpr std::string_view kCutoverMarks = "binrelay cutover";

// Raises each AUTO_INCREMENT counter past every value that any shard has given out, in the tables
// of the sources that `ends` has.
Status RaiseCounters(Sides& sides, const Sides::Ends& ends, const Transcript& transcript);

}  // namespace binrelay
