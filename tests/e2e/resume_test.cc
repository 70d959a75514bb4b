// Consumers and the relay itself go on from exactly where they were.

#include <gtest/gtest.h>

#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/replica.h"

namespace binrelay::harness {
namespace {

// Fifty such rows make a file of several frames, with transactions that span two.
constexpr std::size_t kRowBytes = 100'000;

using ResumeTest = SharedTest<PrimaryAndRelay>;

TEST_F(ResumeTest, ADumpFromAnyTransactionStartsWithExactlyThatOne) {
  auto& [primary, relay] = world();
  const std::vector<BinlogStatus> places =
      InsertRows(primary, CreateTable(primary, "anywhere"), 50, kRowBytes);
  relay.WaitUntilCaughtUp(primary);
  for (const BinlogStatus& place : places) {
    SCOPED_TRACE(place);
    const std::vector<Event> rest = DumpTransactions(primary.endpoint(), DumpRequest::At(place));
    ASSERT_EQ(rest.empty(), place == places.back());
    ASSERT_EQ(DumpTransactions(relay.endpoint(), DumpRequest::At(place)), rest);
    ASSERT_EQ(DumpTransactions(relay.endpoint(), DumpRequest::After(place)), rest);
  }
}

TEST_F(ResumeTest, AReplicaThatReconnectsInTheMiddleOfAFileGetsEachRowOnce) {
  auto& [primary, relay] = world();
  const std::string table = CreateTable(primary, "reconnect");
  relay.WaitUntilCaughtUp(primary);
  Replica replica;
  for (const bool by_gtid : {false, true}) {
    by_gtid ? replica.FollowByGtid(relay.endpoint()) : replica.FollowByPosition(relay.endpoint());
    for (int round = 0; round < 2; ++round) {
      replica.WaitUntilCaughtUp(primary);
      replica.StopReplication();
      InsertRows(primary, table, 15, kRowBytes);
      replica.StartReplication();
    }
    replica.WaitUntilCaughtUp(primary);
    EXPECT_TRUE(SameContents(primary, replica));
  }
}

TEST_F(ResumeTest, AWaitingDumpGetsHeartbeatsAndThenTheNextCommit) {
  auto& [primary, relay] = world();
  const std::string table = CreateTable(primary, "waiting");
  const BinlogStatus end = relay.WaitUntilCaughtUp(primary).stored;
  DumpRequest request = DumpRequest::At(end).Blocking(/*id=*/11);
  request.heartbeat_ms = 20;
  Dump dump(relay.endpoint(), request);
  Event event = dump.Next().value();
  while (!event.IsHeartbeat()) event = dump.Next().value();
  EXPECT_EQ(event.end_position(), end.position);

  InsertRows(primary, table, 1);
  EXPECT_EQ(dump.NextGtidEvent().start_position(), end.position);
}

class RestartTest : public ServerTest {};

TEST_F(RestartTest, TheRelayCarriesOnAfterSigtermAndAfterAKill) {
  auto [primary, relay] = PrimaryAndRelay();
  const std::string table = CreateTable(primary, "t");
  relay.WaitUntilCaughtUp(primary);
  Replica replica;
  replica.FollowByPosition(relay.endpoint());
  for (const auto end : {&Relay::Stop, &Relay::Kill}) {
    InsertRows(primary, table, 15, kRowBytes);
    (relay.*end)();
    InsertRows(primary, table, 5);
    primary.Rotate();
    InsertRows(primary, table, 5);
    relay.Start();
    replica.WaitUntilCaughtUp(primary);
    EXPECT_TRUE(SameContents(primary, replica));
  }
  relay.WaitUntilCaughtUp(primary);
  EXPECT_EQ(DumpTransactions(relay.endpoint(), {}), DumpTransactions(primary.endpoint(), {}));
  EXPECT_EQ(relay.Run("verify").status, 0);
}

TEST_F(RestartTest, ARestartedRelayServesWhileThePrimaryIsDown) {
  auto [primary, relay] = PrimaryAndRelay();
  const std::string table = CreateTable(primary, "t");
  InsertRows(primary, table, 15, kRowBytes);
  const BinlogStatus end = relay.WaitUntilCaughtUp(primary).durable;
  relay.Kill();
  primary.Stop();
  relay.Start();

  const RelayStatus status = relay.WaitForStatus(
      "says why it is not following", [](const RelayStatus& now) { return !now.error.empty(); });
  EXPECT_EQ(status.state, "connecting");
  EXPECT_EQ(status.stored, end);
  Replica replica;
  replica.FollowByGtid(relay.endpoint());
  replica.WaitUntilApplied(end);
  EXPECT_EQ(replica.sql().Value("SELECT COUNT(*) FROM " + table), "15");

  primary.Start();
  InsertRows(primary, table, 5);
  replica.WaitUntilCaughtUp(primary);
  EXPECT_TRUE(SameContents(primary, replica));
}

TEST_F(RestartTest, SigtermEndsTheRelayWithStatusZeroWhateverItsClientsAreDoing) {
  auto [primary, relay] = PrimaryAndRelay();
  const std::string table = CreateTable(primary, "t");
  const std::vector<BinlogStatus> places = InsertRows(primary, table, 20, 1 << 20);
  relay.WaitUntilCaughtUp(primary);
  const Socket not_logged_in = Socket::Connect(relay.port());
  Client idle(relay.endpoint());
  Dump not_reading(relay.endpoint(), DumpRequest::At(places.front()).Blocking(/*id=*/11));
  not_reading.NextGtidEvent();
  Dump waiting(relay.endpoint(), DumpRequest::At(places.back()).Blocking(/*id=*/12));
  waiting.Next();

  relay.Stop();
  EXPECT_FALSE(idle.Ping());
  // A replica would take 1236 as final and never come back.
  EXPECT_NE(ErrorOf([&] { waiting.ReadToEnd(); }).number(), 1236U);
  EXPECT_EQ(relay.Run("verify").status, 0);
}

}  // namespace
}  // namespace binrelay::harness
