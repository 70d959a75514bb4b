#pragma once

// The two tests that every simulation has.

#include <cstdint>
#include <span>

#include "tests/sim/trace.h"

namespace binrelay::test {

using Simulation = Outcome (*)(std::uint64_t seed, bool verbose);

// BINRELAY_SEED alone replays that seed and prints its trace. BINRELAY_SEEDS is a count. As many
// seeds as the default must between them have noted each of `rare_paths`.
void RunSeeds(Simulation simulate, std::uint64_t default_count,
              std::span<const char* const> rare_paths);

// The same seed must give the same trace, and the next seed another.
void ExpectSeedsDecide(Simulation simulate);

}  // namespace binrelay::test
