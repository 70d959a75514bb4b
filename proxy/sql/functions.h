#pragma once

#include <string_view>
#include <vector>

#include "proxy/sql/context.h"

namespace binrelay {

// The SQL functions that replication clients and drivers call. `name` is in upper case. Any other
// gives NotLocal(). May block.
Result<Value> CallFunction(std::string_view name, const std::vector<Value>& arguments,
                           SqlContext& context);

}  // namespace binrelay
