#pragma once

// A table's generated columns as SQL on one row's literals, so that the target can say what they
// would be in some time zone before the row is written. The answer is close but not exact, since a
// literal does not have all of its column's type.

#include <cstddef>
#include <string>
#include <vector>

#include "apply/server/target_table.h"

namespace binrelay {

// SQL for each of a table's columns. It is empty where the value is not known, and the column's
// quoted name where that is what the target's row has now.
using RowLiterals = std::vector<std::string>;

// The columns that an expression names, and those that they are generated from.
std::vector<std::size_t> InputsOf(const std::string& expression, const TargetTable& table);

// For a session in UTC. `zone` is SQL.
struct ExpressionText {
  const TargetTable& table;
  const RowLiterals& row;
  std::string zone;

  std::string Of(const std::string& expression) const;
  // What a generated column would store.
  std::string Of(const TargetColumn& column) const;
};

// A condition that two values of a column are the same, whatever its collation calls equal.
std::string SameValue(const TargetColumn& column, const std::string& value,
                      const std::string& literal);

}  // namespace binrelay
