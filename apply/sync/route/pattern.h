#pragma once

#include <string>

#include "base/status.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

// Reads "schema.table". A part that holds a dot goes in backticks.
Result<TableName> ParseDottedName(std::string_view text);

// Tables by name, where * stands for any characters and ? for one byte.
struct TablePattern {
  TableName parts;
  bool ignores_case = false;

  static Result<TablePattern> Parse(std::string_view text);

  // A database matches only a pattern for all its tables.
  bool Matches(const TableName& name) const;
  bool MatchesSchema(std::string_view schema) const;
  bool MatchesTable(std::string_view table) const;
  // Higher for a pattern that says more of the table's name, and then of the schema's.
  std::pair<std::size_t, std::size_t> Specificity() const;
};

bool HasWildcard(std::string_view part);

}  // namespace binrelay
