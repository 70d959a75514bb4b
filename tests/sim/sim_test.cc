#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "base/text.h"
#include "tests/sim/world.h"

namespace binrelay::test {
namespace {

constexpr std::uint64_t kDefaultSeeds = 800;
constexpr int kMostFailures = 20;

// What the default seeds must reach. Some are pieces of the relay's own messages.
constexpr std::array kRarePaths = {
    // What befalls the relay.
    "MySQL", "MariaDB", "cut", "silent cut", "stall", "crash amid writes", "failed boot",
    "boot without the unsynced tail", "lost index", "acknowledgement", "dump ends at a torn event",
    "rerun with equal sizes", "failback", "rescue",
    // What it makes of that.
    "cannot store binlogs", "it has sent nothing", "needs a permissive gtid_mode",
    "is another file than the stored one", "differs from the stored one", "the file was purged",
    "it lacks the transactions", "it replicates from this relay", "has taken over",
    "told to accept a new history", "relay has a gap", "relay has failed over", "chained has a gap",
    "chained has failed over",
    // Its consumers.
    "consumer has everything", "consumer ahead of the relay", "consumer with holes",
    "resume inside a transaction", "GTID consumer drops half a transaction", "missing transactions",
    "Cannot replicate anonymous", "There is a gap", "It was a failover",
    "The GTID set is ambiguous", "is ambiguous: the relay's source has changed"};

std::optional<std::uint64_t> Setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? std::nullopt : ParseUnsigned(text);
}

// BINRELAY_SEED alone replays that seed and prints its trace. BINRELAY_SEEDS is a count.
TEST(SimulationTest, KeepsTheInvariants) {
  const std::optional<std::uint64_t> chosen = Setting("BINRELAY_SEED");
  const std::uint64_t first = chosen.value_or(1);
  const std::uint64_t count = Setting("BINRELAY_SEEDS").value_or(chosen ? 1 : kDefaultSeeds);
  std::map<std::string, std::uint64_t> seeds_reaching;
  int failures = 0;
  for (std::uint64_t seed = first; seed < first + count && failures < kMostFailures; ++seed) {
    fmt::print(stderr, "seed {}\r", seed);  // Still there after a crash.
    const Outcome outcome = World::Run(seed, count == 1);
    for (const auto& [what, times] : outcome.counts) ++seeds_reaching[what];
    if (outcome.failure.empty()) continue;
    ++failures;
    ADD_FAILURE() << "BINRELAY_SEED=" << seed << ": " << outcome.failure;
  }
  if (count < kDefaultSeeds || failures > 0) return;
  for (const auto& [what, seeds] : seeds_reaching) fmt::print("{:8} seeds: {}\n", seeds, what);
  for (const char* path : kRarePaths) EXPECT_TRUE(seeds_reaching.contains(path)) << path;
}

TEST(SimulationTest, ASeedDecidesEverything) {
  std::uint64_t previous = 0;
  for (std::uint64_t seed = 1; seed <= 25; ++seed) {
    const std::uint64_t digest = World::Run(seed, false).digest;
    EXPECT_EQ(World::Run(seed, false).digest, digest) << "seed " << seed;
    EXPECT_NE(std::exchange(previous, digest), digest);
  }
}

}  // namespace
}  // namespace binrelay::test
