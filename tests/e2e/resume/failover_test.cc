// Another member of the same GTID history takes over from the primary.

#include <gmock/gmock.h>

#include "tests/e2e/resume/checks.h"
#include "tests/e2e/resume/stage.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

constexpr const char* kAmbiguous = "is ambiguous";

std::string AddressOf(const Server& server) { return "127.0.0.1:" + std::to_string(server.port()); }

void MakeStandby(Replica& standby, const Endpoint& source) {
  standby.Execute("SET GLOBAL read_only = ON");
  standby.FollowByGtid(source);
}

// A primary and its standby, whose files have the same names but not the same transactions.
struct Pair {
  // The relay has the addresses of `failover`, beside its route.
  Pair(Replica& first, Replica& second, const std::vector<const Server*>& failover = {})
      : primary(first), standby(second), relay({.source = route.url(), .flags = Flags(failover)}) {
    MakeStandby(standby, primary.endpoint());
    Write(primary, 2);
    standby.WaitUntilCaughtUp(primary);
    standby.Rotate();
    Write(primary, 1);
    primary.Rotate();
    Write(primary, 2);
    standby.WaitUntilCaughtUp(primary);
    old_end = relay.WaitUntilCaughtUp(primary).stored;
  }

  static Arguments Flags(const std::vector<const Server*>& failover) {
    Arguments flags;
    for (const Server* member : failover) flags = Concat(flags, {"--failover", AddressOf(*member)});
    return flags;
  }

  void Write(Server& server, std::size_t rows) {
    for (const BinlogStatus& place : InsertRows(server, table, rows)) places.push_back(place);
  }

  void FailOverAtTheSameAddress() {
    Promote(standby);
    route.LeadTo(standby.port());
    Write(standby, 3);
    relay.WaitUntilCaughtUp(standby);
  }

  // From wherever it starts, a new GTID consumer gets what it would get from `source` itself.
  void ExpectEachTransactionOnce(Relay& from, Server& source, int epoch = 2) {
    from.WaitUntilCaughtUp(source);
    EXPECT_EQ(EpochOf(from), epoch);
    for (const BinlogStatus& place : places) {
      EXPECT_EQ(GtidsAfter(from.endpoint(), place), GtidsAfter(source.endpoint(), place)) << place;
    }
    EXPECT_EQ(from.Run("verify").status, 0);
  }

  Replica& primary;
  Replica& standby;
  std::string table = CreateTable(primary, "t");
  Route route{primary.port()};
  Relay relay;
  std::vector<BinlogStatus> places = {BinlogStatus()};
  BinlogStatus old_end;
};

class SameAddressFailoverTest : public StageTest {};
INSTANTIATE_FOR_BOTH_FLAVORS(SameAddressFailoverTest);

TEST_P(SameAddressFailoverTest, AttachedNewAndChainedConsumersGetEveryTransactionOnce) {
  Replica& primary = NewServer();
  Pair pair(primary, NewServer());
  Relay chained(pair.relay.endpoint());
  Relay lagging(pair.relay.endpoint());
  WaitUntilStored(chained, primary);
  WaitUntilStored(lagging, primary);
  lagging.Stop();
  Replica& replica = NewServer();
  replica.FollowByGtid(pair.relay.endpoint());
  replica.WaitUntilCaughtUp(primary);
  Dump attached(chained.endpoint(), DumpRequest::After(pair.places[1]).Blocking(/*id=*/11));
  attached.Next();

  pair.Write(primary, 1);
  WaitUntilStored(pair.relay, primary);

  // The relay gets only part of the old primary's last transaction.
  pair.route.Retarget(pair.standby.port());
  pair.route.Stall();
  InsertLargeTransaction(primary.sql(), pair.table, 60);
  pair.standby.WaitUntilCaughtUp(primary);
  Promote(pair.standby);
  pair.route.CutAfter(Direction::kToClient, 1'500'000);
  pair.route.Resume();
  pair.Write(pair.standby, 3);

  replica.WaitUntilCaughtUp(pair.standby);
  EXPECT_TRUE(SameContents(pair.standby, replica));
  const Gtids wanted = GtidsAfter(pair.standby.endpoint(), pair.places[1]);
  EXPECT_EQ(NextGtids(attached, wanted.size()), wanted);
  pair.ExpectEachTransactionOnce(chained, pair.standby);

  pair.relay.WaitUntilCaughtUp(pair.standby);
  pair.relay.Kill();
  pair.Write(pair.standby, 1);
  pair.relay.Start();
  lagging.Start();
  Relay late(pair.relay.endpoint());
  for (Relay* each : {&pair.relay, &lagging, &late}) {
    pair.ExpectEachTransactionOnce(*each, pair.standby);
  }
}

class FailoverTest : public StageTest {};
INSTANTIATE_FOR_BOTH_FLAVORS(FailoverTest);

TEST_P(FailoverTest, AFailoverAddressIsFollowedOnceItIsWritable) {
  Replica primary(GetParam());
  Replica& standby = NewServer();
  Pair pair(primary, standby, {&standby});
  Replica& replica = NewServer();
  replica.FollowByGtid(pair.relay.endpoint());
  pair.route.Break();
  pair.Write(primary, 2);  // The standby has more than the relay.
  standby.WaitUntilCaughtUp(primary);
  primary.Kill();
  const RelayStatus waiting =
      WaitForError(pair.relay, "connecting", AddressOf(standby) + ": it is read-only");
  EXPECT_EQ(waiting.stored, pair.old_end);

  Promote(standby);
  pair.Write(standby, 3);
  pair.ExpectEachTransactionOnce(pair.relay, standby);
  EXPECT_EQ(FieldOf(pair.relay.HttpGet("/status"), "address"), AddressOf(standby));
  replica.WaitUntilCaughtUp(standby);
  EXPECT_TRUE(SameContents(standby, replica));
}

TEST_P(FailoverTest, ARestartedRelayPassesNothingThroughToTheOldPrimary) {
  Replica& primary = NewServer();
  Replica& standby = NewServer();
  CuttingProxy to_standby(standby.port());
  MakeStandby(standby, primary.endpoint());
  const std::string table = CreateTable(primary, "t");
  Relay relay({.source = primary.endpoint().Url(),
               .flags = {"--failover", "127.0.0.1:" + std::to_string(to_standby.port())}});
  standby.WaitUntilCaughtUp(primary);
  relay.WaitUntilCaughtUp(primary);
  primary.Execute("SET GLOBAL read_only = ON");
  Promote(standby);
  InsertRows(standby, table, 1);
  relay.WaitUntilCaughtUp(standby);

  relay.Stop();
  to_standby.Stall();
  relay.Start();
  EXPECT_EQ(ErrorOf([&] { Client(relay.endpoint()).Query("SELECT * FROM " + table); }).number(),
            1429U);
}

TEST_P(FailoverTest, OfSeveralWritableMembersNoneIsFollowed) {
  Replica& primary = NewServer();
  Replica& standby = NewServer();
  Replica& rival = NewServer();
  MakeStandby(rival, primary.endpoint());
  Pair pair(primary, standby, {&rival, &standby});
  rival.WaitUntilCaughtUp(primary);
  Promote(standby);
  Promote(rival);
  pair.route.Break();
  pair.Write(standby, 2);
  const RelayStatus waiting = WaitForError(
      pair.relay, "connecting", AddressOf(standby) + ": it is not the only writable member");
  EXPECT_EQ(waiting.stored, pair.old_end);

  rival.Execute("SET GLOBAL read_only = ON");
  pair.ExpectEachTransactionOnce(pair.relay, standby);

  // The old primary comes back writable, and does not win the relay back.
  pair.route.LeadTo(primary.port());
  pair.relay.Stop();
  pair.relay.Start();
  pair.Write(standby, 1);
  pair.ExpectEachTransactionOnce(pair.relay, standby);
}

TEST_P(FailoverTest, APlannedSwitchoverAndBackIsFollowedWithBothServersUp) {
  Replica& primary = NewServer();
  Replica& standby = NewServer();
  Pair pair(primary, standby, {&standby});
  Relay chained(pair.relay.endpoint());
  Replica& replica = NewServer();
  WaitUntilStored(chained, primary);
  replica.FollowByGtid(chained.endpoint());

  int epoch = 1;
  for (const auto& [from, to] : {std::pair(&primary, &standby), std::pair(&standby, &primary)}) {
    to->WaitUntilCaughtUp(*from);
    Promote(*to);
    if (IsMariaDb()) from->Execute("SET GLOBAL gtid_slave_pos = @@gtid_binlog_pos");
    MakeStandby(*from, to->endpoint());
    pair.Write(*to, 2);
    ++epoch;
    pair.relay.WaitForStatus("has moved",
                             [&](const RelayStatus&) { return EpochOf(pair.relay) == epoch; });
    pair.ExpectEachTransactionOnce(pair.relay, *to, epoch);
  }
  pair.ExpectEachTransactionOnce(chained, primary, epoch);
  replica.WaitUntilCaughtUp(primary);
  EXPECT_TRUE(SameContents(primary, replica));
}

TEST_P(FailoverTest, ACandidateThatLacksTransactionsIsRescuedFromTheRelay) {
  Replica& primary = NewServer();
  Replica& standby = NewServer();
  Pair pair(primary, standby, {&standby});
  Replica& replica = NewServer();
  replica.FollowByGtid(pair.relay.endpoint());
  Promote(standby);
  pair.Write(primary, 2);
  const BinlogStatus end = pair.relay.WaitUntilCaughtUp(primary).stored;
  pair.route.Break();

  const Gtids lacking = GtidsAfter(primary.endpoint(), pair.old_end);
  const std::string missing =
      IsMariaDb() ? lacking[1] : lacking[0] + "-" + lacking[1].substr(lacking[1].find(':') + 1);
  const RelayStatus stopped = WaitForError(pair.relay, "stopped", "'" + missing + "'");
  EXPECT_THAT(stopped.error, HasSubstr("let it replicate them from this relay"));

  standby.FollowByGtid(pair.relay.endpoint());
  standby.WaitUntilApplied(end);
  EXPECT_EQ(WaitForError(pair.relay, "connecting", "it replicates from this relay").stored, end);

  Promote(standby);
  pair.Write(standby, 2);
  pair.ExpectEachTransactionOnce(pair.relay, standby);
  EXPECT_EQ(standby.sql().Value("SELECT COUNT(*) FROM " + pair.table), "9");
  replica.WaitUntilCaughtUp(standby);
  EXPECT_TRUE(SameContents(standby, replica));
}

TEST_P(FailoverTest, ACandidateThatHasPurgedWhatTheRelayLacksIsNotFollowed) {
  Replica& primary = NewServer();
  Pair pair(primary, NewServer());
  pair.route.Break();
  pair.Write(primary, 2);
  pair.standby.WaitUntilCaughtUp(primary);
  Promote(pair.standby);
  pair.standby.Rotate();
  pair.standby.PurgeBefore(pair.standby.Status().file);
  pair.route.LeadTo(pair.standby.port());
  EXPECT_EQ(WaitForError(pair.relay, "stopped", "cannot send what follows").stored, pair.old_end);
}

TEST_P(FailoverTest, APositionThatCouldMeanTwoPlacesIsRefusedUntilAnEpochIsAssumed) {
  Replica& primary = NewServer();
  Pair pair(primary, NewServer());
  Replica& replica = NewServer();
  replica.FollowByPosition(pair.relay.endpoint());
  replica.WaitUntilCaughtUp(primary);
  const BinlogStatus same_moment = pair.standby.Status();
  pair.FailOverAtTheSameAddress();
  EXPECT_THAT(replica.WaitForIoError().message, HasSubstr("It was a failover"));

  // The relay has no copy of the new primary's first file, but a consumer may mean that one too.
  const BinlogStatus first_file{.file = "binlog.000001", .position = 4};
  for (const BinlogStatus& place : {pair.old_end, same_moment, first_file}) {
    const Served served = Drain(pair.relay.endpoint(), DumpRequest::At(place));
    EXPECT_TRUE(IsRefused(served, kAmbiguous)) << place;
    EXPECT_THAT(served.refusal, HasSubstr("--assume-epoch 2"));
  }

  pair.relay.Stop();
  pair.relay.options().flags = {"--assume-epoch", "2"};
  pair.relay.Start();
  replica.FollowByPosition(pair.relay.endpoint(), same_moment);
  replica.WaitUntilCaughtUp(pair.standby);
  EXPECT_TRUE(SameContents(pair.standby, replica));

  // The operator's word does not outlast the next failover.
  Promote(replica);
  pair.route.LeadTo(replica.port());
  pair.Write(replica, 1);
  pair.ExpectEachTransactionOnce(pair.relay, replica, 3);
  EXPECT_TRUE(IsRefused(Drain(pair.relay.endpoint(), DumpRequest::At(same_moment)), kAmbiguous));
}

TEST_P(FailoverTest, AFileThatTheOldPrimaryOnlyAnnouncedIsAmbiguousToo) {
  Replica& primary = NewServer();
  Pair pair(primary, NewServer());
  pair.standby.Rotate();
  const BinlogStatus announced{.file = pair.standby.Status().file, .position = 4};
  Promote(pair.standby);
  pair.route.Retarget(pair.standby.port());
  pair.route.CutAfter(Direction::kToClient, 100);  // After the Rotate, before the next file's head.
  primary.Rotate();
  pair.Write(pair.standby, 2);
  pair.ExpectEachTransactionOnce(pair.relay, pair.standby);
  EXPECT_TRUE(IsRefused(Drain(pair.relay.endpoint(), DumpRequest::At(announced)), kAmbiguous));
}

TEST_P(FailoverTest, APositionReplicaGoesOnByGtidAndMayLaterUseAPositionAgain) {
  Replica& primary = NewServer();
  Pair pair(primary, NewServer());
  Replica& replica = NewServer();
  replica.FollowByPosition(pair.relay.endpoint());
  replica.WaitUntilCaughtUp(primary);
  pair.FailOverAtTheSameAddress();
  replica.WaitForIoError();
  replica.FollowByGtid(pair.relay.endpoint());
  replica.WaitUntilCaughtUp(pair.standby);
  EXPECT_TRUE(SameContents(pair.standby, replica));

  // Only the new primary has got as far as this file.
  pair.standby.Rotate();
  const BinlogStatus start = InsertRows(pair.standby, pair.table, 2).front();
  EXPECT_TRUE(Mirrors(pair.relay, pair.standby, DumpRequest::At(start)));
}

TEST_P(FailoverTest, LocateAndExportTakeAnEpochWhereNamesCollide) {
  Replica& primary = NewServer();
  Pair pair(primary, NewServer());
  pair.FailOverAtTheSameAddress();
  const std::string file = pair.standby.Rotate();
  ASSERT_EQ(file, pair.old_end.file);
  pair.relay.WaitUntilCaughtUp(pair.standby);
  const TempDir copies;
  for (const Outcome& outcome : {pair.relay.Run("locate", {"--position", file + ":4"}),
                                 pair.relay.Run("export", {"--out", copies / "all"})}) {
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("choose one with --epoch"));
  }

  for (const auto& [epoch, server] : {std::pair("1", &primary), std::pair("2", &pair.standby)}) {
    const std::string first = Drain(server->endpoint(), {.file = file}).gtids.at(0);
    const std::string found =
        CheckedOutput(pair.relay.Run("locate", {"--position", file + ":4", "--epoch", epoch}));
    EXPECT_EQ(FieldOf(found, "gtid"), first);
    EXPECT_EQ(GtidsAfter(server->endpoint(), {.gtid_set = FieldOf(found, "gtid_set")}).at(0),
              first);
    EXPECT_EQ(pair.relay.Run("locate", {"--gtid", first, "--epoch", epoch}).out, found);
    CheckedOutput(pair.relay.Run("export", {"--out", copies / epoch, "--epoch", epoch}));
  }
  EXPECT_TRUE(SameFile(primary.PathOf("binlog.000001"), copies / "1/binlog.000001"));
  EXPECT_TRUE(SameFile(pair.standby.PathOf(file), copies / ("2/" + file)));

  // Both epochs hold this one. Without an epoch, the copy that GTID consumers are sent is found.
  const std::string twice = GtidsAfter(primary.endpoint(), {}).back();
  EXPECT_EQ(FieldOf(pair.relay.Run("locate", {"--gtid", twice}).out, "epoch"), "1");
  EXPECT_EQ(FieldOf(pair.relay.Run("locate", {"--gtid", twice, "--epoch", "2"}).out, "epoch"), "2");
  EXPECT_EQ(
      FieldOf(pair.relay.Run("locate", {"--time", "2001-01-01T00:00:00Z", "--epoch", "2"}).out,
              "epoch"),
      "2");
}

}  // namespace
}  // namespace binrelay::harness
