#pragma once

// What a logged statement may change, as far as its text says.

#include <vector>

#include "apply/schema/statement.h"
#include "protocol/rows/rows_event.h"

namespace binrelay {

// Tables, or whole databases. Empty if it may be any, as for a call of a stored function.
std::vector<TableName> ScopeOf(const Statement& statement);

// What a statement of StatementKind::kRows may do to rows.
std::vector<RowOp> RowOpsOf(const Statement& statement);

// Whether it is DDL that removes rows, which the binlog then does not show.
bool RemovesRows(const Statement& statement);

// In UTF-8, or as it is if it cannot be converted.
std::string TextOf(const Statement& statement);

}  // namespace binrelay
