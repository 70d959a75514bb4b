#pragma once

#include "apply/dialect/plan/alter.h"
#include "apply/dialect/plan/plan.h"
#include "apply/dialect/plan/traits.h"

namespace binrelay {

// Between servers of one flavor and series the statement runs as it was written, unless something
// in its table is translated. Otherwise the steps are made from the change, with every name,
// collation and default spelled out. Fails where rows would differ or could not be held.
Result<DdlPlan> PlanStatement(const PlanRequest& request, const DdlTraits& target,
                              AlterPlanner plan_alter);

}  // namespace binrelay
