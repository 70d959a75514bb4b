#include "tests/sim/seeds.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/text.h"

namespace binrelay::test {
namespace {

constexpr int kMostFailures = 20;

std::optional<std::uint64_t> Setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? std::nullopt : ParseUnsigned(text);
}

}  // namespace

void RunSeeds(Simulation simulate, std::uint64_t default_count,
              std::span<const char* const> rare_paths) {
  const std::optional<std::uint64_t> chosen = Setting("BINRELAY_SEED");
  const std::uint64_t first = chosen.value_or(1);
  const std::uint64_t count = Setting("BINRELAY_SEEDS").value_or(chosen ? 1 : default_count);
  std::map<std::string, std::uint64_t> seeds_reaching;
  int failures = 0;
  for (std::uint64_t seed = first; seed < first + count && failures < kMostFailures; ++seed) {
    fmt::print(stderr, "seed {}\r", seed);  // Still there after a crash.
    const Outcome outcome = simulate(seed, count == 1);
    for (const auto& [what, times] : outcome.counts) ++seeds_reaching[what];
    if (outcome.failure.empty()) continue;
    ++failures;
    ADD_FAILURE() << "BINRELAY_SEED=" << seed << ": " << outcome.failure;
  }
  if (count < default_count || failures > 0) return;
  for (const auto& [what, seeds] : seeds_reaching) fmt::print("{:8} seeds: {}\n", seeds, what);
  for (const char* path : rare_paths) EXPECT_TRUE(seeds_reaching.contains(path)) << path;
}

void ExpectSeedsDecide(Simulation simulate) {
  std::uint64_t previous = 0;
  for (std::uint64_t seed = 1; seed <= 25; ++seed) {
    const std::uint64_t digest = simulate(seed, false).digest;
    EXPECT_EQ(simulate(seed, false).digest, digest) << "seed " << seed;
    EXPECT_NE(std::exchange(previous, digest), digest);
  }
}

}  // namespace binrelay::test
