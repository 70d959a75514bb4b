#pragma once

// Which DDL stands in the way of an undo.

#include "apply/history/undo/plan.h"
#include "apply/history/undo/stored_history.h"

namespace binrelay {

// For DDL that the filter takes. It fails for any that changes or removes a table, since the user
// has asked to undo it. Other kinds are only warned of.
Status CheckMatchingDdl(const Statement& statement, const SourceTransaction& transaction,
                        UndoPlan& plan);

// Fails if a table of the plan has DDL in the range, other than its creation, or if DDL after the
// range may have changed the columns that its rows had.
Status CheckDdlOnTables(const StoredHistory& history, UndoPlan& plan);

}  // namespace binrelay
