#include <gtest/gtest.h>

#include <array>
#include <cstdint>

#include "tests/sim/seeds.h"
#include "tests/sim/world.h"

namespace binrelay::test {
namespace {

constexpr std::uint64_t kDefaultSeeds = 800;

// What the default seeds must reach. Some are pieces of the relay's own messages.
constexpr std::array kRarePaths = {
    // What befalls the relay.
    "MySQL", "MariaDB", "cut", "silent cut", "stall", "crash amid writes", "failed boot",
    "boot without the unsynced tail", "lost index", "acknowledgement", "dump ends at a torn event",
    "rerun with equal sizes", "failback", "rescue",
    // What it makes of that.
    "cannot store binlogs", "it has sent nothing", "needs a permissive gtid_mode",
    "is not the same file as the stored one", "differs from the stored one", "the file was purged",
    "it lacks the transactions", "it replicates from this relay", "has taken over",
    "told to accept a new history", "relay has a gap", "relay has failed over", "chained has a gap",
    "chained has failed over",
    // Its consumers.
    "consumer has everything", "consumer ahead of the relay", "consumer with holes",
    "resume inside a transaction", "GTID consumer drops half a transaction", "missing transactions",
    "Cannot replicate anonymous", "There is a gap", "It was a failover",
    "The GTID set is ambiguous", "is ambiguous: the relay's source has changed"};

TEST(SimulationTest, KeepsTheInvariants) { RunSeeds(World::Run, kDefaultSeeds, kRarePaths); }

TEST(SimulationTest, ASeedDecidesEverything) { ExpectSeedsDecide(World::Run); }

}  // namespace
}  // namespace binrelay::test
