#pragma once

#include "apply/migrate/dump/dump.h"

namespace binrelay {

// Reads a file of mysqldump or mariadb-dump to its end, since only that shows whether it is whole,
// and may hold its position. Its rows stay in the file, as sections for workers to read again.
Result<Dump> ReadMysqldumpFile(FileSystem& fs, const std::string& path);

}  // namespace binrelay
