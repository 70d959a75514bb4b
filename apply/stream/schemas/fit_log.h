#pragma once

#include "apply/stream/schemas/schema_log.h"
#include "relaystore/view.h"

namespace binrelay {

// What FitLog() had to do, from the least to the most.
enum class LogFit {
  kUnchanged,
  kChanged,
  kLostSome,  // Definitions went with a part that the store does not have, or has otherwise.
};

// Makes the log begin with the first file of `view`, and number files as that does. What it knows
// of purged files becomes one seed, and older files that it has not seen become an unread part.
// It may stay ahead of the view, for as long as the two agree. `view` must not be empty.
LogFit FitLog(SchemaLog& log, const StoreView& view);

CoveredFile Covering(const Segment& file);

}  // namespace binrelay
