// Unmodified replicas behind the relay end equal to the primary.

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

struct TwoReplicas : PrimaryAndRelay {
  Replica by_gtid;
  Replica by_position;

  TwoReplicas() {
    relay.WaitUntilCaughtUp(primary);
    by_gtid.FollowByGtid(relay.endpoint());
    by_position.FollowByPosition(relay.endpoint());
  }

  void ExpectBothEndEqual() {
    for (Replica* replica : {&by_gtid, &by_position}) {
      SCOPED_TRACE(replica == &by_gtid ? "by GTID" : "by position");
      replica->WaitUntilCaughtUp(primary);
      EXPECT_TRUE(SameContents(primary, *replica));
      EXPECT_EQ(replica->LastIoError().message, "");
    }
  }
};

std::vector<std::size_t> SizesOf(const std::vector<Event>& events) {
  std::vector<std::size_t> sizes(events.size());
  std::ranges::transform(events, sizes.begin(), [](const Event& e) { return e.bytes.size(); });
  return sizes;
}

std::vector<Event> EventsFrom(const Endpoint& source, const BinlogStatus& start) {
  return DumpTransactions(source, DumpRequest::At(start));
}

using ReplicationTest = SharedTest<TwoReplicas>;

TEST_F(ReplicationTest, ReplicasEndEqualAfterSysbench) {
  RunSysbench(world().primary, 2000);
  world().ExpectBothEndEqual();
}

TEST_F(ReplicationTest, ReplicasEndEqualAfterTheShopWorkloadInManyFiles) {
  Server& primary = world().primary;
  const std::size_t files_before = primary.Binlogs().size();
  primary.Execute("SET GLOBAL max_binlog_size = 262144");
  RunShop(primary, 3000);
  primary.Execute("SET GLOBAL max_binlog_size = DEFAULT");
  ASSERT_GT(primary.Binlogs().size(), files_before + 5);
  world().ExpectBothEndEqual();
}

TEST_F(ReplicationTest, StatusShowsHowFarEachReplicaHasBeenServed) {
  Server& primary = world().primary;
  InsertRows(primary, CreateTable(primary, "served"), 3);
  for (const Replica* replica : {&world().by_gtid, &world().by_position}) {
    const auto id = static_cast<std::uint32_t>(replica->port());
    world().relay.WaitForStatus("lists the replica at the end", [&](const RelayStatus& status) {
      const BinlogStatus end = primary.Status();
      return std::ranges::any_of(status.replicas, [&](const RelayStatus::Consumer& consumer) {
        return consumer.server_id == id && consumer.sent == BinlogStatus{end.file, end.position};
      });
    });
  }
  EXPECT_EQ(world().relay.Status().replicas.size(), 2U);
}

// An event travels after one status byte, so one of 0xFFFFFE bytes fills a packet exactly and is
// followed by an empty one.
TEST_F(ReplicationTest, RowsAroundThePacketBoundaryPass) {
  constexpr std::size_t kFullPacket = 0xFFFFFF;
  constexpr std::size_t kProbeBytes = 1 << 20;
  Server& primary = world().primary;
  const std::string table = CreateTable(primary, "large");
  const auto insert = [&](std::size_t bytes) {
    primary.Execute("INSERT INTO " + table + " VALUES (LEFT(REPEAT(RANDOM_BYTES(1021), 40000), " +
                    std::to_string(bytes) + "))");
  };
  const BinlogStatus start = primary.Status();
  insert(kProbeBytes);
  const std::size_t overhead =
      std::ranges::max(SizesOf(EventsFrom(primary.endpoint(), start))) - kProbeBytes;
  const std::vector<std::size_t> sizes = {kFullPacket - 2, kFullPacket - 1, kFullPacket,
                                          2 * kFullPacket - 1};
  for (const std::size_t size : sizes) insert(size - overhead);

  world().ExpectBothEndEqual();
  const std::vector<Event> served = EventsFrom(world().relay.endpoint(), start);
  EXPECT_THAT(SizesOf(served), testing::IsSupersetOf(sizes));
  EXPECT_EQ(served, EventsFrom(primary.endpoint(), start));
  primary.Execute("DROP TABLE " + table);  // Spares the other tests from comparing it.
}

using CasesTest = SharedTest<TwoReplicas>;

TEST_F(CasesTest, ReplicasEndEqualAfterEveryScript) {
  REQUIRE_SERIES(Series::kMySql84);
  ASSERT_GT(RunCases(world().primary), 0);
  world().ExpectBothEndEqual();
}

}  // namespace
}  // namespace binrelay::harness
