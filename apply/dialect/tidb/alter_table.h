#pragma once

#include "apply/dialect/plan/alter.h"

namespace binrelay {

// In a step, the start of a string that stands for the source's clock. A number of digits after the
// point and a closing quote follow. What to put there depends on the time zone.
inline constexpr std::string_view kClockPlaceholder = "DEFAULT 'binrelay:clock:";

// One statement for each change, in an order that gives the table which the source got from all
// of them at once. Before v6.2 TiDB takes no more than one, and later only those that do not build
// on each other.
Result<std::vector<DdlStep>> PlanTiDbAlter(const Alteration& alteration);

}  // namespace binrelay
