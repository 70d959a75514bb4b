#pragma once

#include <vector>

#include "apply/dialect/plan/plan.h"
#include "apply/dialect/plan/traits.h"

namespace binrelay {

// Where an ALTER has the server fill in, convert, number or remove rows, the binlog lacks the
// result. These find the rows for which the target might get another. They hold before its first
// step.
std::vector<RowGuard> GuardsFor(const PlanRequest& request, const schema::TableChange& change,
                                const DdlTraits& target);

}  // namespace binrelay
