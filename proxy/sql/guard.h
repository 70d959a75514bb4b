#pragma once

#include <string_view>

#include "base/status.h"
#include "protocol/sql/lexer.h"

namespace binrelay {

// Refuses statements that would change the source's replication, binlogs, connections or settings:
// whoever types them at the relay means the relay. This prevents accidents. It is no substitute for
// limiting the rights of the source account, since a stored procedure can hide anything.
Status CheckForwardable(std::string_view sql, const SqlDialect& dialect);

}  // namespace binrelay
