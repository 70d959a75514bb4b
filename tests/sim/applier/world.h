#pragma once

#include <cstdint>

#include "tests/sim/trace.h"

namespace binrelay::test {

// One run: a source's history goes through the real store and the real applier to a model target,
// first among faults and then without.
Outcome SimulateApplier(std::uint64_t seed, bool verbose);

}  // namespace binrelay::test
