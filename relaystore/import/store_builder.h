#pragma once

#include "relaystore/import/import_plan.h"
#include "relaystore/store_folder.h"

namespace binrelay {

// Writes the plan's files as a store into an empty folder, and verifies it. `old` is the store that
// the plan was made for: what it remembers of purged epochs and unlogged GTIDs is carried over.
Status BuildStore(const StoreFolder& folder, const ImportPlan& plan, const StoreView& old);

}  // namespace binrelay
