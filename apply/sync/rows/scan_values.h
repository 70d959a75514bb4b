#pragma once

// Values in the two forms that SingleScan needs.

#include <string>

#include "apply/dialect/values/column_binding.h"
#include "protocol/rows/rows_event.h"

namespace binrelay {

// SQL that prints the column's value as AppendHashTerm() does. Empty if there is none.
std::string HashTermSql(const BoundColumn& column);
// For a field that has a value.
Status AppendHashTerm(const BoundColumn& column, const Field& field, std::string& out);

// NULL, or a string literal in the same character set for all of the column's values. Empty if no
// such string stands for the value. The field is neither absent nor a list of edits.
Result<std::string> AsStringLiteral(const BoundColumn& column, const Field& field);
// What to assign to the column, given SQL for such a string.
std::string FromString(const BoundColumn& column, const std::string& sql);

}  // namespace binrelay
