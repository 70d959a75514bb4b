#pragma once

#include <functional>

#include "apply/migrate/dump/dump.h"
#include "apply/migrate/dump/load.h"
#include "apply/server/waiter.h"

namespace binrelay {

// Fails unless the dump has all that it says it has of the wanted tables. Where it states counts of
// rows or sizes, this reads the data files, on the load's number of workers.
Status CheckDumpIsWhole(const Dump& dump, const std::function<bool(const TableName&)>& is_wanted,
                        const LoadOptions& options, Waiter& waiter);

}  // namespace binrelay
