#pragma once

#include <functional>
#include <string_view>

#include "apply/history/undo/plan.h"

namespace binrelay {

// Writes the plan for the mysql program. The script is one transaction, so one that is cut short
// changes nothing. It fails before its COMMIT if a table does not fit or a row came out otherwise
// than it was written. It prints each conflict, and after its COMMIT fails if there were any.
Status WriteUndoScript(UndoPlan& plan, const std::function<Status(std::string_view)>& write);

}  // namespace binrelay
