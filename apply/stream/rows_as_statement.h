#pragma once

// Whose a change is that was logged as a statement, of StatementKind::kRows.

#include "apply/stream/statement.h"

namespace binrelay {

// Whether it names only tables of the server's own schemas, as the heartbeat of Amazon RDS does.
bool IsOnSystemTables(const Statement& statement);

// Whether it is pt-table-checksum's, on the table of its results.
bool IsOfTableChecksum(const Statement& statement);

}  // namespace binrelay
