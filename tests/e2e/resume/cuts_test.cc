// A connection that ends at any byte, on either side of the relay, loses and repeats nothing.

#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>

#include "tests/e2e/resume/checks.h"
#include "tests/e2e/resume/stage.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr int kLargeRows = 90;  // Three frames and a bit.
constexpr std::uint64_t kLargeBytes = kLargeRows * 36'000;

// Primary, relay and replica, with a route on either side of the relay.
struct Line : RoutedRelay {
  Line(Server& source, Replica& consumer, bool by_gtid) : RoutedRelay{source}, replica(consumer) {
    WaitUntilStored(relay, primary);
    by_gtid ? replica.FollowByGtid(downstream.endpoint())
            : replica.FollowByPosition(downstream.endpoint());
    replica.WaitUntilCaughtUp(primary);
  }

  // Cuts `link` after `bytes` of what `write` commits, and waits until that has arrived.
  void CutDuring(Route& link, std::uint64_t bytes, const std::function<void()>& write) {
    const int faults = link.faults();
    link.CutAfter(Direction::kToClient, bytes);
    write();
    WaitUntilStored(relay, primary);
    if (&link == &downstream) replica.WaitUntilCaughtUp(primary);
    EXPECT_EQ(link.faults(), faults + 1) << "no cut after " << bytes << " bytes";
  }

  void CutSmallTransactions(Route& link, std::uint64_t stride) {
    const std::vector<BinlogStatus> sample = InsertRows(primary, table, 1, 8);
    replica.WaitUntilCaughtUp(primary);
    for (std::uint64_t at = 0; at < sample[1].position - sample[0].position; at += stride) {
      CutDuring(link, at, [this] { InsertRows(primary, table, 1, 8); });
    }
  }

  // In its first frame, after one has been sealed, and in its last row.
  void CutLargeTransactions(Route& link) {
    for (const std::uint64_t at : {kLargeBytes / 10, kLargeBytes / 2, kLargeBytes - 1}) {
      CutDuring(link, at, [this] { InsertLargeTransaction(primary.sql(), table, kLargeRows); });
    }
  }

  testing::AssertionResult ArrivedOnce() {
    replica.WaitUntilCaughtUp(primary);
    return SameContents(primary, replica);
  }

  Replica& replica;
  Route downstream{relay.port()};
};

class CutTest : public StageTest {};
INSTANTIATE_FOR_BOTH_FLAVORS(CutTest);

TEST_P(CutTest, UpstreamAtEveryByteOfATransaction) {
  Line line(NewServer(), NewServer(), /*by_gtid=*/true);
  line.CutSmallTransactions(line.route, 1);
  EXPECT_TRUE(line.ArrivedOnce());
  EXPECT_TRUE(Mirrors(line.relay, line.primary));
}

TEST_P(CutTest, UpstreamInsideLargeTransactions) {
  Line line(NewServer(), NewServer(), /*by_gtid=*/false);
  line.CutLargeTransactions(line.route);
  EXPECT_TRUE(line.ArrivedOnce());
  EXPECT_TRUE(Mirrors(line.relay, line.primary));
}

TEST_P(CutTest, UpstreamBetweenTwoFiles) {
  Line line(NewServer(), NewServer(), /*by_gtid=*/false);
  for (std::uint64_t at = 0; at < 400; at += 23) {
    line.CutDuring(line.route, at, [&] {
      line.primary.Execute("FLUSH BINARY LOGS");
      InsertRows(line.primary, line.table, 1);
    });
  }
  EXPECT_TRUE(line.ArrivedOnce());
  EXPECT_TRUE(Mirrors(line.relay, line.primary));
}

TEST_P(CutTest, UpstreamWhileTheRelayLogsInAndAsks) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  WaitUntilStored(relay, primary);
  for (const Direction direction : {Direction::kToServer, Direction::kToClient}) {
    for (const std::uint64_t at : {0U, 3U, 40U, 90U, 150U, 250U, 400U}) {
      const int faults = route.faults();
      route.Stall();
      route.CutAll();
      route.CutAfter(direction, at);
      InsertRows(primary, table, 1);
      route.Resume();
      WaitUntilStored(relay, primary);
      EXPECT_EQ(route.faults(), faults + 1);
    }
  }
  EXPECT_TRUE(Mirrors(relay, primary));
}

TEST_P(CutTest, DownstreamOfAGtidReplica) {
  Line line(NewServer(), NewServer(), /*by_gtid=*/true);
  line.CutSmallTransactions(line.downstream, 13);
  line.CutLargeTransactions(line.downstream);
  EXPECT_TRUE(line.ArrivedOnce());
}

TEST_P(CutTest, APositionReplicaResumesInTheMiddleOfATransaction) {
  Line line(NewServer(), NewServer(), /*by_gtid=*/false);
  line.CutSmallTransactions(line.downstream, 13);
  line.CutLargeTransactions(line.downstream);
  EXPECT_TRUE(line.ArrivedOnce());

  const std::string log = line.relay.Log();
  const std::size_t offset = log.find(':', log.rfind("reads by position from")) + 1;
  const BinlogStatus resumed_at{.position = std::stoull(log.substr(offset))};
  EXPECT_THAT(Boundaries(line.primary),
              Not(Contains(testing::Field(&BinlogStatus::position, resumed_at.position))));
}

TEST_P(CutTest, ASilentLinkIsGivenUpAndAnIdleOneIsKept) {
  Server& primary = NewServer();
  const std::string table = CreateTable(primary, "t");
  Route route(primary.port());
  Relay relay({.source = route.url(), .source_toml = "silence_timeout = '3s'"});
  const BinlogStatus before = WaitUntilStored(relay, primary);

  route.Stall();
  InsertRows(primary, table, 3);
  WaitUntil("the relay gives the link up", [&] {
    return relay.Log().find("it has sent nothing for 3 seconds") != std::string::npos;
  });
  EXPECT_EQ(relay.WaitForState("connecting").stored, before);
  EXPECT_EQ(Drain(relay.endpoint(), {}).gtids.size(), 2U);
  route.Resume();
  EXPECT_TRUE(Mirrors(relay, primary));

  // A consumer's first heartbeat shows that the link has been idle for longer than the timeout.
  const std::string log = relay.Log();
  DumpRequest clock = DumpRequest::At(primary.Status()).Blocking(/*id=*/11);
  clock.heartbeat_ms = 3500;
  for (Dump dump(relay.endpoint(), clock); !dump.Next().value().IsHeartbeat();) continue;
  EXPECT_THAT(relay.Log().substr(log.size()), Not(HasSubstr("connecting")));
}

class AnonymousCutTest : public StageTest {};
INSTANTIATE_FOR_MYSQL(AnonymousCutTest);

TEST_P(AnonymousCutTest, OnEitherSideWithoutGtids) {
  Server& primary = NewServer();
  Replica& replica = NewServer();
  SetGtidMode(primary, "OFF");
  SetGtidMode(replica, "OFF");
  Line line(primary, replica, /*by_gtid=*/false);
  line.CutSmallTransactions(line.route, 3);
  line.CutLargeTransactions(line.route);
  line.CutSmallTransactions(line.downstream, 13);
  line.CutLargeTransactions(line.downstream);
  EXPECT_TRUE(line.ArrivedOnce());
  EXPECT_EQ(line.relay.WaitUntilCaughtUp(primary).stored.gtid_set, "");
  EXPECT_EQ(line.relay.Run("verify").status, 0);
}

bool IsDone(const std::future<void>& load) {
  return load.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

class CutsUnderLoadTest : public StageTest {};
INSTANTIATE_FOR_BOTH_FLAVORS(CutsUnderLoadTest);

TEST_P(CutsUnderLoadTest, OnBothSidesAtOnce) {
  Line line(NewServer(), NewServer(), /*by_gtid=*/true);
  for (std::uint64_t round = 0; round < 4; ++round) {
    line.route.CutAfter(Direction::kToClient, 9'000 + round * 390'001);
    line.downstream.CutAfter(Direction::kToClient, 1'200'000 - round * 390'001);
    StartLoad(line.primary, line.table, 50).get();
    line.replica.WaitUntilCaughtUp(line.primary);
  }
  EXPECT_EQ(line.route.faults(), 4);
  EXPECT_EQ(line.downstream.faults(), 4);
  EXPECT_TRUE(line.ArrivedOnce());
  EXPECT_TRUE(Mirrors(line.relay, line.primary));
}

class StatusUnderLoadTest : public StageTest {};
INSTANTIATE_FOR_BOTH_FLAVORS(StatusUnderLoadTest);

TEST_P(StatusUnderLoadTest, PositionAndGtidSetAlwaysBelongTogether) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  std::vector<BinlogStatus> stored = {relay.WaitUntilCaughtUp(primary).stored};
  std::vector<BinlogStatus> durable = stored;
  std::vector<BinlogStatus> by_sql = stored;
  const auto note = [](std::vector<BinlogStatus>& seen, const BinlogStatus& place) {
    if (place != seen.back()) seen.push_back(place);
  };
  Client client(relay.endpoint());
  while (stored.size() < 100) {
    route.CutAfter(Direction::kToClient, 600'000);
    std::future<void> load = StartLoad(primary, table, 400);
    // Cuts that came before the relay had caught up could keep it from ever finishing a
    // transaction.
    while (!IsDone(load) || stored.back() != primary.Status()) {
      const RelayStatus status = relay.Status();
      note(stored, status.stored);
      note(durable, status.durable);
      if (IsMariaDb()) continue;  // Its statement shows no GTIDs.
      const Client::Row row = client.Query("SHOW BINARY LOG STATUS").at(0);
      note(by_sql, {row.at("File"), std::stoull(row.at("Position")), row.at("Executed_Gtid_Set")});
    }
    load.get();
  }
  EXPECT_TRUE(Mirrors(relay, primary));

  // Each is a place that the primary really had, and none lies before the one seen before it.
  const std::vector<BinlogStatus> truth = Boundaries(primary);
  for (const std::vector<BinlogStatus>& seen : {stored, durable, by_sql}) {
    auto at = truth.begin();
    for (const BinlogStatus& place : seen) {
      at = std::find(at, truth.end(), place);
      ASSERT_NE(at, truth.end()) << place;
    }
  }
}

}  // namespace
}  // namespace binrelay::harness
