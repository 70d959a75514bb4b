#pragma once

#include "relaystore/archive/catalog.h"
#include "relaystore/store_folder.h"

namespace binrelay {

// Whether nothing was ever committed in the folder.
Result<bool> IsUnused(const StoreFolder& folder);

// Makes an unused folder the store that its archive describes: a stub for each closed file, and a
// copy of the open one. After a crash the folder is either that, or still unused. `catalog` is the
// archive's Snapshot(), and has a file, and the folder has its keys. Returns how far the open file
// was sound.
Result<FilePos> TakeUpArchive(const StoreFolder& folder, const Catalog& catalog);

}  // namespace binrelay
