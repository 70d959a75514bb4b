#pragma once

// Definitions of which a part is unknown, and how a definition meets a Table_map.

#include <optional>
#include <string_view>
#include <vector>

#include "apply/schema/catalogue.h"

namespace binrelay {

// Stands for the default of a database that is older than the history. A table that is created in
// it then has known names and signs, and the columns that inherit this have no known character set.
inline constexpr std::string_view kUnknownCollation = "unknown_general_ci";

// Whether it is known, its character sets included.
bool IsFullyKnown(const schema::TablePointer& table);

// SHOW CREATE TABLE prints '?' for a character outside utf8mb3, such as an emoji. This marks the
// members of ENUMs and SETs that may have lost one, so that they are never given as labels.
void DoubtShownMembers(schema::Table& table);

// Whether the two give every row the same names and values.
bool HaveSameColumns(const schema::Table& a, const schema::Table& b);
// Whether the two find a row by the same columns, and refer to the same parents in the same way.
bool HaveSameKeys(const schema::Table& a, const schema::Table& b);
// The columns of its ClusteredKey(), by number.
std::vector<std::size_t> KeyColumnsOf(const schema::Table& table);

struct FittedTable {
  schema::TablePointer definition;  // A column's collation is empty where it is unknown.
  TableMap typed;                   // As in TableDescription.
  TableMap named;
};

// Nothing if rows that are logged so cannot be the table's.
std::optional<FittedTable> FitTable(const schema::TablePointer& table, const TableMap& logged);

}  // namespace binrelay
