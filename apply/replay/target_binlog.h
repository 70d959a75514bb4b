#pragma once

#include <vector>

#include "apply/server/waiter.h"
#include "protocol/binlog/gtid.h"

namespace binrelay {

// Those of `gtids` that the server's own binlog does not show to be empty transactions, as an
// earlier replay leaves for the ones that it skips.
Result<std::vector<Gtid>> NotLoggedAsEmpty(Waiter& waiter, const Endpoint& server,
                                           std::vector<Gtid> gtids);

}  // namespace binrelay
