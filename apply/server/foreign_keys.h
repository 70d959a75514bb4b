#pragma once

#include <vector>

#include "apply/server/target_table.h"

namespace binrelay {

// As ReadForeignKeys(), for one table. The server opens no other. Empty if there is no such table.
Result<std::vector<ForeignKey>> ReadForeignKeysOf(ServerSession& session, const TableName& child);

}  // namespace binrelay
