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
// range may have left a table under its name that does not take its rows unchanged.
Status CheckDdlOnTables(const StoredHistory& history, UndoPlan& plan);

// Warns of ENUMs and SETs whose members only the target has told. Rows have just their numbers, so
// nothing would show that DDL which the history lacks has moved them.
Status WarnOfUncheckedMembers(const StoredHistory& history, UndoPlan& plan);

}  // namespace binrelay
