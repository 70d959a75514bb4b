#pragma once

#include <span>
#include <vector>

#include "apply/sync/rows/write.h"

namespace binrelay {

// The few statements that have the effect of these writes in this order: changes of one row become
// their net effect, and like changes share a statement wherever their claims allow. The session
// starts and ends in the default RowMode. The writes are used up.
std::vector<SqlStatement> CoalesceWrites(std::span<Write* const> writes);

}  // namespace binrelay
