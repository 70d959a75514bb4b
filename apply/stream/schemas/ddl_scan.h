#pragma once

#include <functional>
#include <vector>

#include "apply/stream/schemas/schema_log.h"
#include "relaystore/read/reader.h"
#include "relaystore/view.h"

namespace binrelay {

struct ScannedDdl {
  std::vector<SchemaEvent> events;
  Place end;  // Between two transactions.
};

// Finds the statements that bear on definitions, between two places of `view`. It passes over
// frames whose index entry shows that they have none, and over transactions that a failover
// repeats. What is lost or damaged becomes a break. `should_pause`, if there is one, is asked
// after each frame, and ends the scan early.
Result<ScannedDdl> ScanForDdl(StoreReader& reader, const StoreView& view, Place from, Place until,
                              const std::function<bool()>& should_pause);

}  // namespace binrelay
