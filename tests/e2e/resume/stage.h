// The servers and links on which the tests of resuming play, and what the tests do to them.
#pragma once

#include <cstddef>
#include <future>
#include <string>

#include "tests/e2e/writes.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/replica.h"

#define INSTANTIATE_FOR_BOTH_FLAVORS(suite)                                                \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values(Series::kMySql84, Series::kMariaDb), \
                           ::testing::PrintToStringParamName())
#define INSTANTIATE_FOR_MYSQL(suite)                                     \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values(Series::kMySql84), \
                           ::testing::PrintToStringParamName())

namespace binrelay::harness {

// Starting a server costs more than most tests, so a suite's tests borrow theirs from one pool.
class StageTest : public SeriesTest {
 public:
  static void TearDownTestSuite();

 protected:
  // A writable server with GTIDs, no data and an empty binlog. The test must leave it running.
  Replica& NewServer();
  static bool IsMariaDb() { return GetParam() == Series::kMariaDb; }
  void TearDown() override;

 private:
  std::size_t borrowed_ = 0;
};

// An address that a test can break, or lead to another server.
class Route : public CuttingProxy {
 public:
  explicit Route(int target_port) : CuttingProxy(target_port) {}

  // Without TLS, so that a count of bytes means the protocol's own.
  std::string url() const { return endpoint().Url("ssl-mode=DISABLED"); }
  // Both cut the open connections.
  void LeadTo(int target_port);
  void Break() { LeadTo(nowhere_.number()); }

 private:
  Port nowhere_;
};

// A primary with one table, and a relay that follows it over a route.
struct RoutedRelay {
  Server& primary;
  std::string table = CreateTable(primary, "t");
  Route route{primary.port()};
  Relay relay{RelayOptions{.source = route.url()}};
};

void ResetBinlogs(Server& server);
// Takes MySQL there through the modes in between.
void SetGtidMode(Server& server, const std::string& mode);
// Makes a replica a primary: it forgets its source and accepts writes.
void Promote(Replica& replica);

// Commits one transaction of `rows` statements, each a row of 36 KB.
void InsertLargeTransaction(Client& client, const std::string& table, int rows);
// Commits transactions from another thread: most small, some larger than a frame, in two files.
std::future<void> StartLoad(const Server& primary, const std::string& table, int transactions);

}  // namespace binrelay::harness
