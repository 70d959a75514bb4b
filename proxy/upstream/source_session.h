#pragma once

#include <memory>

#include "net/connection.h"

namespace binrelay {

// Opens one of the relay's own connections to its source. It pins every session variable through
// which the server's global settings or init_connect could change a result, cut it short, or end
// the connection. Pass-through sessions belong to their clients, and do not come from here.
Task<Result<std::unique_ptr<Connection>>> OpenSourceSession(Runtime runtime, Endpoint endpoint);

}  // namespace binrelay
