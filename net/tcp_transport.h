#pragma once

#include <memory>

#include "net/loop.h"
#include "net/transport.h"

namespace binrelay {

// Looks the host up off the loop, and tries each of its addresses in turn.
std::unique_ptr<Transport> ConnectTcp(Loop& loop, const Address& address);

// Takes ownership of a connected socket.
std::unique_ptr<Transport> AdoptTcp(Loop& loop, int socket);

}  // namespace binrelay
