#pragma once

#include <string>
#include <vector>

#include "apply/migrate/compare/sides.h"

namespace binrelay {

// Where a table of the target is not what the applier would make of its shards, in sentences. A
// table that the target lacks is left to the comparison of rows.
Result<std::vector<std::string>> DiffDefinitions(Sides& sides);

}  // namespace binrelay
