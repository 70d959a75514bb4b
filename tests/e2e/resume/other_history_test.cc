// The source's address leads to a history that does not continue the stored one.

#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/e2e/resume/checks.h"
#include "tests/e2e/resume/stage.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

constexpr const char* kGap = "There is a gap";
constexpr const char* kAmbiguous = "is ambiguous";

// A relay that has stored four rows, and what it then served.
struct OldHistory : RoutedRelay {
  explicit OldHistory(Server& source) : RoutedRelay{source} { Extend(); }

  void Extend() {
    places = InsertRows(primary, table, 4);
    end = relay.WaitUntilCaughtUp(primary).stored;
    events = DumpTransactions(relay.endpoint(), {});
    last_two = GtidsAfter(relay.endpoint(), places[2]);
  }

  void ExpectStopped(const std::string& cause) {
    const RelayStatus status = WaitForError(relay, "stopped", cause);
    EXPECT_THAT(status.error, HasSubstr("binrelay accept-history --start"));
    EXPECT_EQ(status.stored, end);
    EXPECT_EQ(DumpTransactions(relay.endpoint(), {}), events);
    EXPECT_EQ(GtidsAfter(relay.endpoint(), places[2]), last_two);
    EXPECT_EQ(relay.Run("verify").status, 0);
  }

  // Also checks that consumers that wait at the old end are told, and that the old files are kept.
  void Accept(Server& source, const std::string& start = "earliest") {
    const TempDir copies;
    CheckedOutput(relay.Run("export", {"--out", copies / "before", end.file}));
    Dump by_gtid(relay.endpoint(), DumpRequest::After(end).Blocking(/*id=*/11));
    Dump by_position(relay.endpoint(), DumpRequest::At(end).Blocking(/*id=*/12));
    by_gtid.Next();
    by_position.Next();

    CheckedOutput(relay.Run("accept-history", {"--start", start}));
    EXPECT_TRUE(IsRefused(Drain(by_gtid), kGap));
    EXPECT_TRUE(IsRefused(Drain(by_position), kGap));
    relay.WaitUntilCaughtUp(source);
    EXPECT_EQ(EpochOf(relay), 2);
    CheckedOutput(relay.Run("export", {"--out", copies / "after", "--epoch", "1", end.file}));
    EXPECT_TRUE(SameFile(copies / ("before/" + end.file), copies / ("after/" + end.file)));
  }

  // Where the new history has the old one's names and GTIDs, only the operator can tell them apart.
  void ExpectAmbiguousUntilAssumed() {
    EXPECT_TRUE(IsRefused(Drain(relay.endpoint(), DumpRequest::After(end)), kAmbiguous));
    EXPECT_TRUE(IsRefused(Drain(relay.endpoint(), DumpRequest::At(end)), "--assume-epoch 2"));
    AssumeNewHistory();
    EXPECT_TRUE(Mirrors(relay, primary));
  }

  void AssumeNewHistory() {
    relay.Stop();
    relay.options().flags = {"--assume-epoch", "2"};
    relay.Start();
  }

  std::vector<BinlogStatus> places;
  BinlogStatus end;
  std::vector<Event> events;
  Gtids last_two;
};

class OtherHistoryTest : public StageTest {
 protected:
  // Makes the relay miss two rows for good. Returns the places of three rows that the source keeps.
  static std::vector<BinlogStatus> PurgeAhead(OldHistory& old) {
    old.route.Break();
    InsertRows(old.primary, old.table, 2);
    old.primary.Rotate();
    old.primary.PurgeBefore(old.primary.Status().file);
    std::vector<BinlogStatus> kept = InsertRows(old.primary, old.table, 3);
    old.route.LeadTo(old.primary.port());
    return kept;
  }

  // The very same statements again: only the transactions' numbers and perhaps the times differ.
  static void ResetToEqualSize(OldHistory& old) {
    Client unlogged(old.primary.root());
    unlogged.Execute("SET sql_log_bin = 0");
    unlogged.Execute("DROP DATABASE test");
    ResetBinlogs(old.primary);
    InsertRows(old.primary, CreateTable(old.primary, "t"), 4);
    ASSERT_EQ(old.primary.Status(), old.end);
  }
};
INSTANTIATE_FOR_BOTH_FLAVORS(OtherHistoryTest);

TEST_P(OtherHistoryTest, AnUnrelatedServerStopsTheRelayUntilTheRightOneIsBack) {
  OldHistory old(NewServer());
  Server& other = NewServer();
  InsertRows(other, CreateTable(other, "t"), 6);
  old.relay.Stop();
  old.route.LeadTo(other.port());
  old.relay.Start();
  old.ExpectStopped("it lacks the transactions '" + old.end.gtid_set + "'");

  InsertRows(old.primary, old.table, 2);
  old.route.LeadTo(old.primary.port());
  EXPECT_TRUE(Mirrors(old.relay, old.primary));
  EXPECT_EQ(EpochOf(old.relay), 1);
}

TEST_P(OtherHistoryTest, AnAcceptedServerAndTheOldOneEachKeepTheirConsumers) {
  OldHistory old(NewServer());
  Server& other = NewServer();
  const std::vector<BinlogStatus> places = InsertRows(other, CreateTable(other, "other"), 6);
  old.route.LeadTo(other.port());
  old.ExpectStopped("it lacks the transactions");
  old.Accept(other);

  const Endpoint relay = old.relay.endpoint();
  EXPECT_TRUE(IsRefused(Drain(relay, DumpRequest::After(old.places[2])), kGap, old.last_two));
  EXPECT_TRUE(IsRefused(Drain(relay, DumpRequest::At(old.places[2])), kAmbiguous));
  EXPECT_TRUE(Mirrors(old.relay, other, DumpRequest::After(places[2])));
  Replica& replica = NewServer();
  replica.FollowByGtid(relay);
  replica.WaitUntilCaughtUp(other);
  EXPECT_TRUE(SameContents(other, replica));
}

TEST_P(OtherHistoryTest, AResetWithEqualSizesWhileTheRelayWasAway) {
  OldHistory old(NewServer());
  old.route.Break();
  ResetToEqualSize(old);
  InsertRows(old.primary, old.table, 2);
  old.route.LeadTo(old.primary.port());
  old.ExpectStopped("its binlogs were reset");
  old.Accept(old.primary);

  // The same GTID now names two transactions.
  const Outcome found = old.relay.Run("locate", {"--gtid", old.last_two[0]});
  EXPECT_EQ(found.status, 2);
  EXPECT_THAT(found.err, HasSubstr("--epoch"));
  EXPECT_THAT(CheckedOutput(old.relay.Run("locate", {"--gtid", old.last_two[0], "--epoch", "2"})),
              HasSubstr("\"epoch\":2"));
  old.ExpectAmbiguousUntilAssumed();
}

// The dump goes on sending heartbeats, and the source's status is what it was.
TEST_P(OtherHistoryTest, AResetWithEqualSizesUnderARunningDump) {
  OldHistory old(NewServer());
  ResetToEqualSize(old);
  old.ExpectStopped("its binlogs were reset");
}

TEST_P(OtherHistoryTest, AResetToAnEmptyBinlogUnderARunningDump) {
  OldHistory old(NewServer());
  old.primary.Rotate();
  old.Extend();
  ResetBinlogs(old.primary);
  old.ExpectStopped("its binlogs were reset");
  old.Accept(old.primary);
  // The new history has yet to use the old GTIDs, but it will.
  EXPECT_TRUE(IsRefused(Drain(old.relay.endpoint(), DumpRequest::After(old.end)), kAmbiguous));
}

TEST_P(OtherHistoryTest, ARestoredBackup) {
  OldHistory old(NewServer());
  const TempDir backup;
  const std::string data = old.primary.PathOf("");
  old.primary.Kill();
  CheckedOutput(RunCommand({{"cp", "-R", "--sparse=always", data, backup / "data"}}));
  old.primary.Start();
  old.Extend();

  old.route.Break();
  old.primary.Kill();
  CheckedOutput(RunCommand({{"mv", data, backup / "replaced"}}));
  CheckedOutput(RunCommand({{"mv", backup / "data", data}}));
  old.primary.Start();
  // Equal rows, within the same second of an equal start, would be the very same bytes.
  InsertRows(old.primary, old.table, 6, /*row_bytes=*/120);
  old.route.LeadTo(old.primary.port());
  old.ExpectStopped("it was restored from a backup");
  old.Accept(old.primary);
  old.ExpectAmbiguousUntilAssumed();
}

TEST_P(OtherHistoryTest, APrimaryThatLostItsLastTransaction) {
  OldHistory old(NewServer());
  old.route.Break();
  old.primary.Kill();
  const auto kept = static_cast<off_t>(old.places[3].position);
  ASSERT_EQ(truncate(old.primary.PathOf(old.end.file).c_str(), kept), 0);
  old.primary.Start();
  InsertRows(old.primary, old.table, 3);
  old.route.LeadTo(old.primary.port());
  old.ExpectStopped("it lost its last transactions");
  old.Accept(old.primary);
  old.ExpectAmbiguousUntilAssumed();
}

// Names and GTIDs go on, so each consumer's side of the gap is plain to see.
TEST_P(OtherHistoryTest, PurgedBinlogs) {
  OldHistory old(NewServer());
  const std::vector<BinlogStatus> kept = PurgeAhead(old);
  old.ExpectStopped("the file was purged");
  old.Accept(old.primary);

  for (const auto request : {DumpRequest::At, DumpRequest::After}) {
    EXPECT_TRUE(IsRefused(Drain(old.relay.endpoint(), request(old.places[2])), kGap, old.last_two));
    EXPECT_TRUE(Mirrors(old.relay, old.primary, request(kept[0])));
  }
  // The operator's word does not replace the missing transactions.
  old.AssumeNewHistory();
  EXPECT_TRUE(IsRefused(Drain(old.relay.endpoint(), DumpRequest::After(old.end)), "purged"));
}

TEST_P(OtherHistoryTest, AChainedRelayStopsAtTheGapUntilItIsAcceptedThereToo) {
  OldHistory old(NewServer());
  Relay chained(old.relay.endpoint());
  chained.WaitUntilCaughtUp(old.primary);
  const std::vector<BinlogStatus> kept = PurgeAhead(old);
  old.Accept(old.primary, kept[1].gtid_set);
  EXPECT_EQ(WaitForError(chained, "stopped", "was told to accept a new history").stored, old.end);

  chained.Stop();  // The command works on a stopped relay as well.
  CheckedOutput(chained.Run("accept-history", {"--start", "earliest"}));
  chained.Start();
  EXPECT_TRUE(Mirrors(chained, old.primary, DumpRequest::At(kept[0])));
  EXPECT_TRUE(IsRefused(Drain(chained.endpoint(), DumpRequest::After(old.end)), kGap));
}

TEST_P(OtherHistoryTest, AStartThatTheSourceCannotSendLeavesTheRelayStopped) {
  OldHistory old(NewServer());
  const std::vector<BinlogStatus> kept = PurgeAhead(old);
  CheckedOutput(old.relay.Run("accept-history", {"--start", "binlog.000099:4"}));
  old.ExpectStopped("cannot send its binlog from binlog.000099:4, the start that was given");
  old.Accept(old.primary, "latest");
  EXPECT_TRUE(Mirrors(old.relay, old.primary, DumpRequest::At(kept[0])));
}

TEST_P(OtherHistoryTest, AnAcceptanceGivenByMistakeMakesNoGapNowOrLater) {
  OldHistory old(NewServer());
  CheckedOutput(old.relay.Run("accept-history", {"--start", "latest"}));
  old.route.CutAll();
  old.Extend();
  EXPECT_EQ(EpochOf(old.relay), 1);

  PurgeAhead(old);
  old.ExpectStopped("the file was purged");
  const int attempts = old.route.connections();
  old.relay.WaitForStatus("has tried twice more", [&](const RelayStatus&) {
    return old.route.connections() >= attempts + 2;
  });
  old.ExpectStopped("the file was purged");
}

}  // namespace
}  // namespace binrelay::harness
