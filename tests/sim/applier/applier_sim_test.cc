#include <gtest/gtest.h>

#include <array>
#include <cstdint>

#include "tests/sim/applier/world.h"
#include "tests/sim/seeds.h"

namespace binrelay::test {
namespace {

constexpr std::uint64_t kApplierSeeds = 200;

// What the default seeds must reach.
constexpr std::array kApplierPaths = {
    // The setting.
    "ordered applier", "causal applier", "target 5.7.44", "target 8.0.36", "target 8.4.2",
    "target 10.11.6-MariaDB",
    // The source's history.
    "table with a primary key", "table without a primary key", "tables from before the binlog",
    "source runs CREATE", "source runs RENAME", "source runs TRUNCATE", "source runs DROP",
    "column added", "column dropped", "column renamed", "columns trade names", "tables swap",
    "tables of one shape swap", "transaction larger than a batch",
    // The faults.
    "cut before a statement", "cut during a statement", "lost reply", "cut after a statement",
    "crash before a statement", "crash before a reply", "applier killed", "injected deadlock",
    "injected lock wait timeout", "slow statement",
    // What they lead to.
    "COMMIT takes effect without a reply", "COMMIT takes effect after the applier has reconnected",
    "DDL takes effect without a reply", "DDL takes effect after the applier has reconnected",
    "crash loses commits", "wait for a named lock", "wait for a transaction",
    "takeover waits for a transaction", "one worker commits before another"};

TEST(ApplierSimulationTest, AppliesEverythingOnce) {
  RunSeeds(SimulateApplier, kApplierSeeds, kApplierPaths);
}

TEST(ApplierSimulationTest, ASeedDecidesEverything) { ExpectSeedsDecide(SimulateApplier); }

}  // namespace
}  // namespace binrelay::test
