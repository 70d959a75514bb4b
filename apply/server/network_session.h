#pragma once

#include <memory>

#include "apply/server/session.h"

namespace binrelay {

// A session over the MySQL protocol. While idle it pings, so that the server can time out a dead
// session soon, and with it that session's locks.
Result<std::unique_ptr<ServerSession>> OpenNetworkSession(Waiter& waiter, const Endpoint& endpoint);

}  // namespace binrelay
