#pragma once

// What the numbers in the names of Dumpling's and mydumper's data files give away.

#include "apply/migrate/dump/dump.h"

namespace binrelay {

// The digits in a name such as db.t.00012.sql.gz. Empty if it has none.
std::string ChunkNumberOf(const DataFile& file);

// For the tables without a stated count of rows. A gap in their numbers is a fault where the tool
// never leaves one, and otherwise a warning, since a range of keys without rows gets no file.
void NoteGapsInChunks(Dump& dump);

}  // namespace binrelay
