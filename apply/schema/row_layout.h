#pragma once

#include "apply/schema/table.h"
#include "protocol/rows/table_map.h"

namespace binrelay::schema {

// Whether rows that are logged so can be those of the table.
bool MatchesLayout(const Table& table, const TableMap& layout);

// Adds the signs and character sets that the source has not logged. The two must match. Columns
// past the table's own are ones that the server hides.
void AddMetadata(const Table& table, TableMap& layout);

}  // namespace binrelay::schema
