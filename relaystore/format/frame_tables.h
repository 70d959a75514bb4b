#pragma once

#include <optional>
#include <vector>

#include "protocol/rows/table_map.h"

namespace binrelay {

// The tables that a frame's events change, in order of name, so that a search can pass the frame
// over. Nothing means that it may change any.
using FrameTables = std::optional<std::vector<TableName>>;

// Nothing for events with a statement, a compressed transaction, or more tables than an index entry
// should hold. In a transaction of several frames, a table counts for the one with its Table_map.
FrameTables TablesChangedBy(Bytes events, bool checksummed);

// Malformed input fails the reader.
FrameTables ReadFrameTables(ByteReader& in);
void WriteFrameTables(const FrameTables& tables, ByteWriter& out);

}  // namespace binrelay
