#pragma once

#include "relaystore/store_folder.h"
#include "relaystore/view.h"

namespace binrelay {

// Makes the folder agree with a view from which files were dropped. One rename commits that, so it
// works on a full disk, and after a crash the store begins either where it did or further on.
// Blocks. The caller must hold the data folder's lock, but the store may be writing.
Status SweepPurged(const StoreFolder& folder, const StoreView& view);

// Only the second half: removes the files that a tombstone already covers.
Status RemovePurged(const StoreFolder& folder, const StoreView& view);
// Replaces the view's archived files with stubs, in the same way and under the same conditions.
Status SweepArchived(const StoreFolder& folder, const StoreView& view);

}  // namespace binrelay
