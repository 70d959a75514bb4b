#pragma once

// Fields as SQL that gives a target the very same value.

#include "apply/dialect/values/column_binding.h"
#include "protocol/rows/rows_event.h"

namespace binrelay {

// Text goes as itself where the connection's utf8mb4 reads it alike, and otherwise as hex digits
// under the name of its character set.
Status AppendText(Bytes bytes, const std::string& charset, ValueTraits traits, std::string& out);

// The literal of a TIMESTAMP in `zone`, as SQL that gives the same instant in the session's zone.
std::string InSessionZone(const std::string& timestamp, const std::string& zone);

// For a field that is not absent. Edits of a document become an expression on their column.
Status AppendLiteral(const BoundColumn& column, const Field& field, std::string& out);

// A condition that holds for this value alone, whatever the column's collation calls equal.
Status AppendExactMatch(const BoundColumn& column, const Field& field, std::string& out);

// Whether the target takes two values of a column for the same, and so skips an update from the
// one to the other. Neither is absent or a list of edits.
bool LookAlike(const BoundColumn& column, const Field& a, const Field& b);
// Equal for such values.
std::uint64_t DigestOfLook(const BoundColumn& column, const Field& field);

// Whether `column = literal` finds the value, so that the column can be part of a row's key.
bool IsComparable(const BoundColumn& column);

}  // namespace binrelay
