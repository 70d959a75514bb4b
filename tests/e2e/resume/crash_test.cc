// The relay is killed, its disk fills up, or the primary crashes.

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "tests/e2e/full_disk.h"
#include "tests/e2e/resume/checks.h"
#include "tests/e2e/resume/stage.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

class CrashTest : public StageTest {
 protected:
  // Kills the primary as if while it wrote a transaction, of which `kept` says how much is left.
  // The transaction's table is in memory, so that the crash takes its row as well.
  static void CrashWhileWriting(RoutedRelay& line,
                                const std::function<std::uint32_t(const Event& last)>& kept) {
    Server& primary = line.primary;
    primary.Execute("CREATE TABLE test.scratch (n INT) ENGINE = MEMORY");
    const BinlogStatus start = WaitUntilStored(line.relay, primary);
    line.route.Break();
    primary.Execute("INSERT INTO test.scratch VALUES (1)");
    std::vector<Event> events = DumpTransactions(primary.endpoint(), DumpRequest::At(start));
    std::erase_if(events, [](const Event& event) { return event.type() != kQueryEvent; });
    primary.Kill();
    ASSERT_EQ(truncate(primary.PathOf(start.file).c_str(), kept(events.back())), 0);
    primary.Start();
    primary.Execute("DROP TABLE test.scratch");
    InsertRows(primary, line.table, 3);
    line.route.LeadTo(primary.port());
  }

  static constexpr std::uint8_t kQueryEvent = 2;  // Here the COMMIT.
};
INSTANTIATE_FOR_BOTH_FLAVORS(CrashTest);

TEST_P(CrashTest, AKilledRelayOpensAtAWholeTransactionNoEarlierThanDurable) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  WaitUntilStored(relay, primary);
  Replica& by_gtid = NewServer();
  Replica& by_position = NewServer();
  by_gtid.FollowByGtid(relay.endpoint());
  by_position.FollowByPosition(relay.endpoint());

  std::vector<std::pair<BinlogStatus, BinlogStatus>> durable_and_reopened;
  for (const std::uint64_t bytes : {5'000U, 600'000U, 1'200'000U, 1'320'000U, 2'000'000U}) {
    WaitForConsumers(relay, 2);
    WaitUntilStored(relay, primary);
    const std::uint64_t goal = route.forwarded(Direction::kToClient) + bytes;
    std::future<void> load = StartLoad(primary, table, 150);
    WaitUntil("the load is under way",
              [&] { return route.forwarded(Direction::kToClient) > goal; });
    const BinlogStatus durable = relay.Status().durable;
    relay.Kill();
    EXPECT_EQ(relay.Run("verify").status, 0);
    route.Break();
    relay.Start();
    durable_and_reopened.emplace_back(durable, relay.Status().stored);
    route.LeadTo(primary.port());
    load.get();
  }

  EXPECT_TRUE(Mirrors(relay, primary));
  const std::vector<BinlogStatus> truth = Boundaries(primary);
  for (const auto& [durable, reopened] : durable_and_reopened) {
    const auto from = durable.file.empty() ? truth.begin() : std::ranges::find(truth, durable);
    EXPECT_NE(std::find(from, truth.end(), reopened), truth.end()) << durable << ", " << reopened;
  }
  for (Replica* replica : {&by_gtid, &by_position}) {
    replica->WaitUntilCaughtUp(primary);
    EXPECT_TRUE(SameContents(primary, *replica));
  }
}

// MySQL cuts such a tail off. MariaDB keeps it: it sends the whole events, and fails on a torn one.
TEST_P(CrashTest, APrimaryThatCrashedInsideATransactionIsFollowedIntoItsNextFile) {
  RoutedRelay line{NewServer()};
  auto& [primary, table, route, relay] = line;
  const BinlogStatus start = WaitUntilStored(relay, primary);
  Relay chained(relay.endpoint());
  Replica& by_gtid = NewServer();
  Replica& by_position = NewServer();
  by_gtid.FollowByGtid(relay.endpoint());
  by_position.FollowByPosition(chained.endpoint());

  CrashWhileWriting(line, [](const Event& last) { return last.start_position(); });
  EXPECT_TRUE(Mirrors(relay, primary));
  CrashWhileWriting(line, [](const Event& last) { return last.end_position() - 5; });
  const BinlogStatus last_file{.file = relay.WaitUntilCaughtUp(primary).stored.file, .position = 4};
  EXPECT_TRUE(Mirrors(relay, primary, DumpRequest::At(last_file)));
  EXPECT_TRUE(Mirrors(chained, primary, DumpRequest::At(last_file)));

  EXPECT_EQ(EpochOf(relay), 1);
  EXPECT_EQ(GtidsAfter(chained.endpoint(), start), GtidsAfter(relay.endpoint(), start));
  for (Replica* replica : {&by_gtid, &by_position}) {
    replica->WaitUntilCaughtUp(primary);
    EXPECT_TRUE(SameContents(primary, *replica));
  }
}

constexpr rlim_t kRoom = 100'000;

TEST_P(CrashTest, AFullDiskStopsIngestButNotServingUntilThereIsRoom) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  const BinlogStatus before = relay.WaitUntilCaughtUp(primary).durable;
  LimitFileSize(relay.process().pid(), kRoom);
  InsertRows(primary, table, 1, 2 * kRoom);
  const RelayStatus full = WaitForError(relay, "stopped", "cannot store binlogs");
  EXPECT_THAT(full.error, HasSubstr(relay.data_dir()));
  EXPECT_THAT(full.error, HasSubstr("File too large"));
  EXPECT_EQ(full.durable, before);

  InsertRows(primary, table, 30, kRoom);
  primary.Rotate();
  InsertRows(primary, table, 3);
  Replica& replica = NewServer();
  replica.FollowByGtid(relay.endpoint());
  replica.WaitUntilApplied(full.stored);
  EXPECT_EQ(relay.Status().stored, full.stored);
  EXPECT_EQ(relay.Run("verify").status, 0);

  LimitFileSize(relay.process().pid(), RLIM_INFINITY);
  EXPECT_TRUE(Mirrors(relay, primary));
  replica.WaitUntilCaughtUp(primary);
  EXPECT_TRUE(SameContents(primary, replica));
}

TEST_P(CrashTest, ARelayThatStartsOnAFullDiskServes) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  InsertRows(primary, table, 2, kRoom);
  const BinlogStatus end = relay.WaitUntilCaughtUp(primary).durable;
  const std::vector<Event> stored = DumpTransactions(primary.endpoint(), {});
  relay.Kill();
  InsertRows(primary, table, 3);

  LimitFileSize(getpid(), kRoom);  // For the relay to inherit.
  relay.Start();
  LimitFileSize(getpid(), RLIM_INFINITY);
  EXPECT_EQ(WaitForError(relay, "stopped", "cannot store binlogs").stored, end);
  EXPECT_EQ(DumpTransactions(relay.endpoint(), {}), stored);

  LimitFileSize(relay.process().pid(), RLIM_INFINITY);
  EXPECT_TRUE(Mirrors(relay, primary));
}

TEST_P(CrashTest, AFullDiskStopsAcknowledgements) {
  const std::string prefix = IsMariaDb() ? "rpl_semi_sync_master_" : "rpl_semi_sync_source_";
  Server primary(GetParam(),
                 IsMariaDb() ? Arguments() : Arguments{"--plugin-load-add=semisync_source.so"});
  const auto counter = [&](const std::string& name) {
    return primary.sql().Query("SHOW GLOBAL STATUS LIKE '" + prefix + name + "'").at(0).at("Value");
  };
  const std::string table = CreateTable(primary, "t");
  primary.Execute("SET GLOBAL " + prefix + "timeout = 100000");
  primary.Execute("SET GLOBAL " + prefix + "enabled = ON");
  Relay relay({.source = primary.endpoint().Url(), .flags = {"--semi-sync"}});
  relay.WaitUntilCaughtUp(primary);
  InsertRows(primary, table, 1);
  ASSERT_EQ(counter("yes_tx"), "1");

  LimitFileSize(relay.process().pid(), kRoom);
  std::future<void> commit = std::async(std::launch::async, [&] {
    Client client(primary.root());
    InsertLargeTransaction(client, table, 5);
  });
  WaitForError(relay, "stopped", "cannot store binlogs");
  // It is stored and served by now. The heartbeat gives the relay time to try the disk again.
  DumpRequest clock = DumpRequest::At(relay.Status().stored).Blocking(/*id=*/11);
  clock.heartbeat_ms = 1500;
  for (Dump dump(relay.endpoint(), clock); !dump.Next().value().IsHeartbeat();) continue;
  EXPECT_EQ(counter("wait_sessions"), "1");
  EXPECT_EQ(counter("yes_tx"), "1");

  LimitFileSize(relay.process().pid(), RLIM_INFINITY);
  commit.get();
  EXPECT_EQ(counter("yes_tx"), "2");
  EXPECT_EQ(counter("no_tx"), "0");
  EXPECT_TRUE(Mirrors(relay, primary));
}

}  // namespace
}  // namespace binrelay::harness
