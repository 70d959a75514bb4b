#pragma once

#include "apply/migrate/dump/dump.h"
#include "apply/migrate/dump/folder_listing.h"

namespace binrelay {

// A folder of Dumpling or mydumper. Names come from the definitions inside its files, since the
// tools spell file names in three ways, one of them ambiguous.
Result<Dump> ReadDumpFolder(FolderListing files);

}  // namespace binrelay
