// The source switches gtid_mode off and on again.

#include <gmock/gmock.h>

#include <array>

#include "tests/e2e/resume/checks.h"
#include "tests/e2e/resume/stage.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

constexpr std::array kRoundTrip = {"ON_PERMISSIVE",  "OFF_PERMISSIVE", "OFF",
                                   "OFF_PERMISSIVE", "ON_PERMISSIVE",  "ON"};

void WaitUntilModeIs(const Relay& relay, const std::string& mode) {
  Client client(relay.endpoint());
  WaitUntil("the relay says " + mode,
            [&] { return client.Value("SELECT @@GLOBAL.gtid_mode") == mode; });
}

class GtidModeTest : public StageTest {
 protected:
  // It takes both kinds of transaction, from a source in any mode.
  Replica& NewPositionReplica(Relay& relay, Server& primary) {
    Replica& replica = NewServer();
    SetGtidMode(replica, "ON_PERMISSIVE");
    WaitUntilStored(relay, primary);
    replica.FollowByPosition(relay.endpoint());
    return replica;
  }

  static void ExpectArrivedOnce(Relay& relay, Server& primary, Replica& replica) {
    replica.WaitUntilCaughtUp(primary);
    EXPECT_TRUE(SameContents(primary, replica));
    SetGtidMode(primary, "ON_PERMISSIVE");  // Or it would not send the test all of its files.
    EXPECT_TRUE(Mirrors(relay, primary));
    EXPECT_EQ(EpochOf(relay), 1);
  }

  // Behind the relay's back, writes under one mode and then moves on to the other.
  static void SwitchWhileLagging(RoutedRelay& line, const std::string& mode) {
    WaitUntilStored(line.relay, line.primary);
    line.route.Break();
    InsertRows(line.primary, line.table, 2);
    SetGtidMode(line.primary, mode);
    InsertRows(line.primary, line.table, 2);
    line.route.LeadTo(line.primary.port());
  }
};
INSTANTIATE_FOR_MYSQL(GtidModeTest);

TEST_P(GtidModeTest, ACaughtUpRelayRidesThroughAndShowsEachMode) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  Replica& replica = NewPositionReplica(relay, primary);
  Relay chained(relay.endpoint());
  for (const char* mode : kRoundTrip) {
    SetGtidMode(primary, mode);
    InsertRows(primary, table, 2);
    WaitUntilStored(chained, primary);
    WaitUntilModeIs(relay, mode);
    // It may learn of a mode only at its next look, which is too slow to await at every step.
    if (std::string_view(mode) == "OFF") WaitUntilModeIs(chained, mode);
  }
  EXPECT_THAT(relay.Log(), testing::Not(HasSubstr("connecting")));
  ExpectArrivedOnce(relay, primary, replica);
  EXPECT_TRUE(Mirrors(chained, primary));
}

TEST_P(GtidModeTest, ACaughtUpRelayMayBeRestartedAtEachStep) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  Replica& replica = NewPositionReplica(relay, primary);
  for (const auto end : {&Relay::Stop, &Relay::Kill}) {
    for (const char* mode : kRoundTrip) {
      relay.WaitUntilCaughtUp(primary);
      (relay.*end)();
      SetGtidMode(primary, mode);
      relay.Start();
      InsertRows(primary, table, 2);
      WaitUntilModeIs(relay, mode);
    }
  }
  ExpectArrivedOnce(relay, primary, replica);
}

// The source now refuses the last stored transaction, which the relay must compare.
TEST_P(GtidModeTest, ACaughtUpRelayMayBeDownForAWholeSwitch) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  Replica& replica = NewPositionReplica(relay, primary);
  for (const char* mode : {"OFF", "ON"}) {
    relay.WaitUntilCaughtUp(primary);
    relay.Stop();
    SetGtidMode(primary, mode);
    InsertRows(primary, table, 2);
    relay.Start();
  }
  ExpectArrivedOnce(relay, primary, replica);
}

TEST_P(GtidModeTest, ALaggingRelaySaysWhatItNeedsAndRecoversUnaided) {
  RoutedRelay line{NewServer()};
  auto& [primary, table, route, relay] = line;
  Replica& replica = NewPositionReplica(relay, primary);
  for (const std::string mode : {"OFF", "ON"}) {
    SwitchWhileLagging(line, mode);
    const RelayStatus status = WaitForError(relay, "connecting", "@@GLOBAL.GTID_MODE = " + mode);
    EXPECT_THAT(status.error, HasSubstr(mode == "OFF" ? "Cannot replicate GTID-transaction"
                                                      : "Cannot replicate anonymous transaction"));
    EXPECT_THAT(status.error, HasSubstr("needs a permissive gtid_mode"));
    WaitUntilModeIs(relay, mode);
    SetGtidMode(primary, mode + "_PERMISSIVE");
    WaitUntilStored(relay, primary);
    SetGtidMode(primary, mode);
  }
  ExpectArrivedOnce(relay, primary, replica);
}

TEST_P(GtidModeTest, TheBacklogCanBeGivenUpAndNoConsumerCrossesTheGap) {
  RoutedRelay line{NewServer()};
  auto& [primary, table, route, relay] = line;
  SetGtidMode(primary, "OFF_PERMISSIVE");
  const BinlogStatus before = WaitUntilStored(relay, primary);
  SwitchWhileLagging(line, "ON");
  WaitForError(relay, "connecting", "accept-history --start earliest");

  CheckedOutput(relay.Run("accept-history", {"--start", "earliest"}));
  const BinlogStatus after = relay.WaitUntilCaughtUp(primary).stored;
  EXPECT_EQ(EpochOf(relay), 2);
  // The primary itself would let this GTID consumer skip the anonymous transactions.
  EXPECT_EQ(GtidsAfter(primary.endpoint(), before).size(), 2U);
  EXPECT_TRUE(IsRefused(Drain(relay.endpoint(), DumpRequest::After(before)), "There is a gap"));
  EXPECT_TRUE(IsRefused(Drain(relay.endpoint(), DumpRequest::At(before)), "There is a gap"));
  InsertRows(primary, table, 2);
  EXPECT_TRUE(Mirrors(relay, primary, DumpRequest::At(after)));
  EXPECT_TRUE(Mirrors(relay, primary, DumpRequest::After(after)));
}

TEST_P(GtidModeTest, AGtidConsumerIsNeverCarriedPastAnonymousTransactions) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  const std::vector<BinlogStatus> places = InsertRows(primary, table, 1);
  const Gtids last = GtidsAfter(primary.endpoint(), places[0]);
  WaitUntilStored(relay, primary);
  Dump attached(relay.endpoint(), DumpRequest::After(places[1]).Blocking(/*id=*/11));
  attached.Next();

  SetGtidMode(primary, "OFF");
  InsertRows(primary, table, 2);
  const std::string anonymous = "Cannot replicate anonymous transaction when AUTO_POSITION = 1";
  EXPECT_TRUE(IsRefused(Drain(attached), anonymous));
  WaitUntilStored(relay, primary);
  WaitUntilModeIs(relay, "OFF");
  EXPECT_TRUE(IsRefused(Drain(relay.endpoint(), DumpRequest::After(places[1])), "GTID_MODE = OFF"));

  SetGtidMode(primary, "ON");
  WaitUntilModeIs(relay, "ON");
  EXPECT_TRUE(IsRefused(Drain(relay.endpoint(), DumpRequest::After(places[1])), anonymous));
  const std::vector<BinlogStatus> later = InsertRows(primary, table, 2);
  WaitUntilStored(relay, primary);
  EXPECT_TRUE(IsRefused(Drain(relay.endpoint(), DumpRequest::After(places[0])), anonymous, last));
  EXPECT_TRUE(IsRefused(Drain(relay.endpoint(), DumpRequest::After(places[1])), anonymous));
  EXPECT_TRUE(Mirrors(relay, primary, DumpRequest::After(later[1])));
}

TEST_P(GtidModeTest, ANewRelayStartsAtTheOldestFileThatTheSourceWillSend) {
  Server& primary = NewServer();
  const std::string table = CreateTable(primary, "t");
  SetGtidMode(primary, "OFF");
  InsertRows(primary, table, 2);
  SetGtidMode(primary, "ON");
  const BinlogStatus start = InsertRows(primary, table, 2).front();
  Relay relay(primary.endpoint());
  EXPECT_TRUE(Mirrors(relay, primary, DumpRequest::At(start)));
  EXPECT_EQ(Drain(relay.endpoint(), {}).gtids, GtidsAfter(primary.endpoint(), start));
}

TEST_P(GtidModeTest, AfterAnonymousTransactionsNoOtherServerCanTakeOver) {
  auto [primary, table, route, relay] = RoutedRelay{NewServer()};
  Replica& standby = NewPositionReplica(relay, primary);
  SetGtidMode(primary, "OFF_PERMISSIVE");
  InsertRows(primary, table, 1);
  standby.WaitUntilCaughtUp(primary);
  Promote(standby);
  SetGtidMode(standby, "ON");
  route.LeadTo(standby.port());
  EXPECT_EQ(WaitForError(relay, "stopped", "without GTIDs").stored, primary.Status());
}

}  // namespace
}  // namespace binrelay::harness
