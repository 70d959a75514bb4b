// What ties the harness to GoogleTest.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "tests/harness/mysql/contents.h"
#include "tests/harness/mysql/series.h"

// Leaves the test, or its SetUp(), if `series` is missing: a skip for a user, a failure in CI.
#define REQUIRE_SERIES(series)                                                           \
  do {                                                                                   \
    if (::binrelay::harness::IsInstalled(series)) break;                                 \
    if (::binrelay::harness::InCi()) FAIL() << (series) << " is not installed";          \
    GTEST_SKIP() << (series) << " is not installed; scripts/setup says what that needs"; \
  } while (false)

// Runs a suite derived from SeriesTest once for each series.
#define INSTANTIATE_FOR_ALL_SERIES(suite)                                                 \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::ValuesIn(::binrelay::harness::kAllSeries), \
                           ::testing::PrintToStringParamName())

namespace binrelay::harness {

class Server;

// For tests that start their own servers of the default series.
class ServerTest : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_SERIES(DefaultSeries()); }
};

// For tests that start their own servers of the series GetParam().
class SeriesTest : public testing::TestWithParam<Series> {
 protected:
  void SetUp() override { REQUIRE_SERIES(GetParam()); }
};

// For a suite whose tests share the servers in one `World`. Each test must pass alone and in any
// order, so it writes to tables of its own and leaves everything running.
template <class World>
class SharedTest : public ServerTest {
 public:
  static void TearDownTestSuite() { Slot().reset(); }

 protected:
  static World& world() {
    if (!Slot()) Slot() = std::make_unique<World>();
    return *Slot();
  }

 private:
  static std::unique_ptr<World>& Slot() {
    static std::unique_ptr<World> world;
    return world;
  }
};

// Whether two servers have the same tables and rows. Having no tables at all is a failure.
testing::AssertionResult SameContents(const Server& expected, const Server& actual);
testing::AssertionResult SameContents(Contents wanted, Contents found);

// Whether two files have the same bytes.
testing::AssertionResult SameFile(const std::string& expected, const std::string& actual);

}  // namespace binrelay::harness
