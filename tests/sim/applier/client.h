#pragma once

#include <cstdint>
#include <memory>

#include "apply/server/waiter.h"
#include "tests/sim/applier/server.h"

namespace binrelay::test {

// The loop of one applier process: virtual time, and sessions on `server`. Cancelling its waiter is
// kill -9, since nothing is sent after that.
std::unique_ptr<WaitLoop> NewModelLoop(SimClock& clock, ModelServer& server, std::uint64_t seed);

}  // namespace binrelay::test
