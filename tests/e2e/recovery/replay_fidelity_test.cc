// `replay` on awkward histories, and when things go wrong.

#include <gmock/gmock.h>

#include <csignal>

#include "tests/e2e/recovery/recovery_rig.h"
#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

struct SourceAndSpare {
  Server primary;
  Replica spare{DefaultSeries(), {"--max-allowed-packet=1M"}};
  Relay relay{primary.endpoint()};
};

// Each test leaves the spare with all that the primary has.
class ReplayFidelityTest : public SharedTest<SourceAndSpare> {
 protected:
  void SetUp() override { REQUIRE_SERIES(Series::kMySql84); }

  static Arguments ReplayCommand(const Arguments& arguments = {}) {
    world().relay.WaitUntilCaughtUp(world().primary);
    return Concat({RelayProgram(), "replay", "--data-dir", world().relay.data_dir(), "--target",
                   world().spare.root().Url()},
                  arguments);
  }
  static Outcome Apply(const Arguments& arguments = {}) {
    return RunCommand({ReplayCommand(arguments)});
  }
  static void ExpectCatchesUp() {
    CheckedOutput(Apply());
    EXPECT_TRUE(SameContents(world().primary, world().spare));
    EXPECT_EQ(world().spare.Status().gtid_set, world().primary.Status().gtid_set);
  }
  static int Rows(const std::string& table) {
    return std::stoi(world().spare.sql().Value("SELECT COUNT(*) FROM " + table));
  }
};

TEST_F(ReplayFidelityTest, RowsLargerThanAPacketAndStatementsOfManyEvents) {
  Server& primary = world().primary;
  const std::string table = CreateTable(primary, "large");
  InsertRows(primary, table, 40, 1000);
  for (int i = 0; i < 6; ++i) primary.Execute("INSERT INTO " + table + " SELECT * FROM " + table);
  primary.Execute("CREATE TABLE test.huge SELECT REPEAT('x', 3000000) AS text");
  ExpectCatchesUp();
  EXPECT_EQ(world().spare.sql().Value("SELECT @@GLOBAL.max_allowed_packet"), "1048576");
}

TEST_F(ReplayFidelityTest, GoesOnExactlyOnceAfterAKill) {
  const std::string table = CreateTable(world().primary, "killed");
  ExpectCatchesUp();
  InsertRows(world().primary, table, 1500);
  {
    Process replay({ReplayCommand()});
    WaitUntil("some rows are there", [&] { return Rows(table) > 0; });
    replay.Signal(SIGKILL);
  }
  ExpectCatchesUp();
}

TEST_F(ReplayFidelityTest, NothingRunsAfterATransactionThatFails) {
  Server& primary = world().primary;
  const std::string table = CreateTable(primary, "after_failure");
  primary.Execute("CREATE TABLE test.keyed (id INT PRIMARY KEY)");
  ExpectCatchesUp();
  Client stranger(world().spare.root());
  stranger.Execute("SET sql_log_bin = 0");
  stranger.Execute("INSERT INTO test.keyed VALUES (1)");
  InsertRows(primary, table, 3);
  const std::string gtid = GtidOf(primary, "INSERT INTO test.keyed VALUES (1)");
  InsertRows(primary, table, 200, 1000);

  const Outcome outcome = Apply();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("--skip " + gtid));
  EXPECT_EQ(Rows(table), 3);
  CheckedOutput(Apply({"--skip", gtid}));
  ExpectCatchesUp();
}

TEST_F(ReplayFidelityTest, SkipsAnXaTransactionOnlyWhole) {
  Server& primary = world().primary;
  const std::string table = CreateTable(primary, "xa");
  InsertRows(primary, table, 1);
  const std::string before = primary.Status().gtid_set;
  CheckedOutput(RunMysql(primary.series(), primary.root(),
                         "XA START 'x'; DELETE FROM " + table + "; XA END 'x'; XA PREPARE 'x'"));
  const std::string prepare =
      primary.sql().Value("SELECT GTID_SUBTRACT(@@GLOBAL.gtid_executed, '" + before + "')");
  const std::string commit = GtidOf(primary, "XA COMMIT 'x'");
  for (const std::string& half : {prepare, commit}) {
    EXPECT_THAT(Apply({"--skip", half}).err, HasSubstr("one half of the XA transaction"));
  }
  CheckedOutput(Apply({"--skip", prepare + "," + commit}));
  EXPECT_EQ(Rows(table), 1);
  primary.Execute("TRUNCATE " + table);
  ExpectCatchesUp();
}

TEST_F(ReplayFidelityTest, WarnsWhereALaterUpdateMayBringSkippedValuesBack) {
  Server& primary = world().primary;
  for (const std::string table : {"test.again", "test.once", "test.other"}) {
    primary.Execute("CREATE TABLE " + table + " (id INT PRIMARY KEY, price INT, stock INT)");
    primary.Execute("INSERT INTO " + table + " VALUES (1, 10, 5)");
  }
  const std::string skip =
      GtidOf(primary, "UPDATE test.again a, test.once o SET a.price = 0, o.price = 0");
  primary.Execute("UPDATE test.other SET stock = 4");
  primary.Execute("INSERT INTO test.once VALUES (2, 10, 5)");
  primary.Rotate();
  primary.Execute("SET binlog_transaction_compression = ON");
  primary.Execute("UPDATE test.again SET stock = 4");
  primary.Execute("SET binlog_transaction_compression = OFF");

  const Outcome outcome = Apply({"--skip", skip});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("the skipped transaction " + skip + " updated test.again"));
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("test.o")));
  EXPECT_EQ(world().spare.sql().Value("SELECT price FROM test.again"), "0");
  primary.Execute("DROP TABLE test.once");
  ExpectCatchesUp();
}

TEST_F(ReplayFidelityTest, StopsAtATime) {
  const std::string table = CreateTable(world().primary, "timed");
  InsertRows(world().primary, table, 2);
  const std::string time = world().primary.sql().Value("SELECT UTC_TIMESTAMP(6)");
  InsertRows(world().primary, table, 2);
  EXPECT_EQ(Apply({"--until", time}).err, "");
  EXPECT_EQ(Rows(table), 2);
  ExpectCatchesUp();
}

TEST_F(ReplayFidelityTest, AReplicaWithTheSourcesServerIdIsRefused) {
  CreateTable(world().primary, "same_id");
  world().relay.WaitUntilCaughtUp(world().primary);
  Replica& spare = world().spare;
  const ReplayListener listener({"--data-dir", world().relay.data_dir()});
  spare.Execute("SET GLOBAL server_id = " + std::to_string(world().primary.port()));
  spare.FollowByGtid(listener.endpoint());
  EXPECT_THAT(spare.WaitForIoError().message, HasSubstr("would ignore those events"));
  spare.StopReplication();
  spare.Execute("SET GLOBAL server_id = " + std::to_string(spare.port()));
  ExpectCatchesUp();
}

TEST_F(ReplayFidelityTest, AReplicaByPositionKeepsItsPlaceOverEmptiedTransactions) {
  Server& primary = world().primary;
  const std::string table = CreateTable(primary, "emptied");
  InsertRows(primary, table, 20, 1000);
  ExpectCatchesUp();
  const BinlogStatus start = primary.Status();
  const std::string skip = GtidOf(primary, "INSERT INTO " + table + " SELECT * FROM " + table) +
                           "," + GtidOf(primary, "TRUNCATE " + table);
  const BinlogStatus end = InsertRows(primary, table, 2).back();
  world().relay.WaitUntilCaughtUp(primary);
  Replica& spare = world().spare;
  const ReplayListener listener({"--data-dir", world().relay.data_dir(), "--skip", skip});
  spare.FollowByPosition(listener.endpoint(), start);
  spare.WaitUntilApplied(end);
  EXPECT_EQ(spare.ReplicaStatus().at("Read_Source_Log_Pos"), std::to_string(end.position));
  EXPECT_EQ(Rows(table), 22);
  spare.StopReplication();
  primary.Execute("TRUNCATE " + table);
  ExpectCatchesUp();
}

TEST_F(ReplayFidelityTest, EveryCase) {
  EXPECT_GT(RunCases(world().primary), 30);
  ExpectCatchesUp();
}

class ReplayLimitsTest : public ServerTest {};

TEST_F(ReplayLimitsTest, CrossesNeitherPurgedBinlogsNorAGap) {
  REQUIRE_SERIES(Series::kMySql57);
  Server primary(Series::kMySql57);
  Replica spare(Series::kMySql57);
  const std::string table = CreateTable(primary, "t");
  const std::string too_old = MakeBackup(primary, {"test"});
  InsertRows(primary, table, 1);
  primary.Rotate();
  primary.PurgeBefore(primary.Status().file);
  Relay relay(primary.endpoint());
  const std::string backup = MakeBackup(primary, {"test"});
  InsertRows(primary, table, 2);
  relay.WaitUntilCaughtUp(primary);
  const auto apply = [&](const Arguments& arguments) {
    return relay.Run("replay", Concat({"--target", spare.root().Url()}, arguments));
  };
  const std::string count = "SELECT COUNT(*) FROM " + table;
  RestoreBackup(too_old, spare);
  EXPECT_THAT(apply({}).err, HasSubstr("purged"));
  EXPECT_EQ(spare.sql().Value(count), "0");

  // The new history uses the same GTIDs again.
  relay.Stop();
  primary.Execute("RESET MASTER");
  InsertRows(primary, table, 9);
  relay.Start();
  relay.WaitForState("stopped");
  CheckedOutput(relay.Run("accept-history", {"--start", "earliest"}));
  relay.WaitUntilCaughtUp(primary);
  RestoreBackup(backup, spare);
  EXPECT_THAT(apply({}).err, HasSubstr("never crosses a gap"));
  EXPECT_EQ(spare.sql().Value(count), "1");
  EXPECT_THAT(apply({"--epoch", "1"}).err, HasSubstr("ends at the gap"));
  EXPECT_EQ(spare.sql().Value(count), "3");
}

TEST_F(ReplayLimitsTest, WithoutGtidsItStartsAtAPosition) {
  REQUIRE_SERIES(Series::kMySql57);
  Server primary(Series::kMySql57, {"--gtid-mode=OFF"});
  Replica spare(Series::kMySql57, {"--gtid-mode=OFF"});
  Relay relay(primary.endpoint());
  const std::string table = CreateTable(primary, "t");
  const std::string backup = MakeBackup(primary, {"test"});
  const std::vector<BinlogStatus> places = InsertRows(primary, table, 5);
  relay.WaitUntilCaughtUp(primary);
  const auto at = [&](std::size_t i) {
    return places[i].file + ":" + std::to_string(places[i].position);
  };
  const std::string count = "SELECT COUNT(*) FROM " + table;
  RestoreBackup(backup, spare);
  const Arguments target = {"--target", spare.root().Url(), "--until", at(2)};
  EXPECT_THAT(relay.Run("replay", target).err, HasSubstr("--start"));
  EXPECT_THAT(relay.Run("replay", Concat(target, {"--start", at(3)})).err,
              HasSubstr("already past"));
  EXPECT_THAT(CheckedOutput(relay.Run("replay", Concat(target, {"--start", at(0)}))),
              HasSubstr("to go further, use --start " + at(2) + ";"));
  EXPECT_EQ(spare.sql().Value(count), "2");

  const ReplayListener listener({"--data-dir", relay.data_dir(), "--until", at(4)});
  spare.FollowByPosition(listener.endpoint(), places[5]);
  EXPECT_THAT(spare.WaitForIoError().message, HasSubstr("already past"));
  spare.FollowByPosition(listener.endpoint(), places[2]);
  spare.WaitUntilApplied(places[4]);
  EXPECT_EQ(spare.sql().Value(count), "4");

  spare.StopReplication();
  spare.Execute("DROP TABLE " + table);
  EXPECT_THAT(relay.Run("replay", {"--target", spare.root().Url(), "--start", at(4)}).err,
              HasSubstr("To go further, use --start " + at(4)));
}

}  // namespace
}  // namespace binrelay::harness
