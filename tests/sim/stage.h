#pragma once

#include <deque>

#include "tests/sim/history.h"
#include "tests/sim/network.h"
#include "tests/sim/trace.h"

namespace binrelay::test {

// The one account, on every source and relay.
inline constexpr std::string_view kUser = "repl";
inline constexpr std::string_view kPassword = "secret";

// What all actors of one run share.
struct Stage {
  Stage(std::uint64_t seed, bool verbose)
      : random(seed),
        trace(clock, verbose),
        network(clock, trace, random.Next()),
        scheduler(clock, random.Next()) {}

  Random random;
  SimClock clock;
  Trace trace;
  SimNetwork network;
  SimScheduler scheduler;         // For the sources and consumers. Each relay has its own.
  std::deque<History> histories;  // All that there have ever been.
};

}  // namespace binrelay::test
