#pragma once

#include "apply/migrate/dump/dump.h"
#include "apply/migrate/dump/folder_listing.h"

namespace binrelay {

// A folder of MySQL Shell's dumpInstance(), dumpSchemas() or dumpTables(). Its JSON files list the
// schemas, their tables and the chunks of each, under the names that their files have.
Result<Dump> ReadShellFolder(FolderListing files);

}  // namespace binrelay
