// Where the applier starts, and how its checkpoint outlives the store and the source.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/mysql/replica.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

// The table has no key, so a row that is applied twice shows.
constexpr const char* kCreateLog = "CREATE TABLE brt.log (n INT)";

void Log(Server& server, int number) {
  server.Execute(fmt::format("INSERT INTO brt.log VALUES ({})", number));
}

void LoseDataFolder(Migration& migration) {
  migration.Kill();
  CheckedOutput(RunCommand({{"rm", "-r", migration.data_dir()}}));
}

class ApplyHistoryTest : public ApplyTest {
 protected:
  static std::string Logged() {
    return target().sql().Value("SELECT GROUP_CONCAT(n ORDER BY n) FROM brt.log");
  }

  // As if loaded from a dump.
  static void LoadEmptyLog() {
    target().Clear();
    OnTarget({"CREATE DATABASE brt", kCreateLog});
  }
};

TEST_F(ApplyHistoryTest, EachFormOfStartBeginsAtItsTransactionAndCountsOnlyOnce) {
  OnSource({kCreateLog});
  Log(source(), 1);
  source().Rotate();
  Log(source(), 2);
  const BinlogStatus place = source().Status();
  Log(source(), 3);
  const std::vector<std::pair<std::string, std::string>> starts = {
      {fmt::format("{}:{}", place.file, place.position), "3,4,5"},
      {place.gtid_set, "3,4,4,5,5"},
      {"latest", "4,5"}};
  for (const auto& [start, logged] : starts) {
    LoadEmptyLog();
    Migration migration(world(), {.flags = {"--start", start}});
    migration.WaitUntilApplied();
    Log(source(), 4);
    migration.WaitUntilApplied();
    LoseDataFolder(migration);
    Log(source(), 5);
    source().Rotate();
    migration.Start();
    migration.WaitUntilApplied();
    EXPECT_EQ(Logged(), logged) << start;
  }
}

TEST_F(ApplyHistoryTest, LatestMissesNothingThatFollowsTheRelaysArrival) {
  OnSource({kCreateLog});
  Log(source(), 1);
  LoadEmptyLog();
  Migration migration(world(), {.flags = {"--start", "latest"}});
  migration.WaitForState("following");
  Log(source(), 2);
  migration.WaitUntilApplied();
  EXPECT_EQ(Logged(), "2");
}

TEST_F(ApplyHistoryTest, AStartWithHolesInItsGtidSetGetsExactlyTheRest) {
  REQUIRE_SERIES(Series::kMySql84);
  OnSource({kCreateLog});
  for (int number = 3; number <= 6; ++number) Log(source(), number);
  LoadEmptyLog();
  const std::string had = source().sql().Value("SELECT @@server_uuid") + ":1-3:5";
  Migration migration(world(), {.flags = {"--start", had}});
  migration.WaitUntilApplied();
  EXPECT_EQ(Logged(), "4,6");
}

TEST_F(ApplyHistoryTest, ACheckpointBeforeAllThatIsStoredOrOfAnotherHistoryStopsIt) {
  OnSource({kCreateLog});
  Migration migration(world());
  migration.WaitUntilApplied();
  LoseDataFolder(migration);
  Log(source(), 1);
  source().Rotate();
  Log(source(), 2);
  source().PurgeBefore(source().Status().file);
  migration.Start();
  EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("not stored"));

  LoseDataFolder(migration);
  OnSource({HasNewWording(source().series()) ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER"});
  for (int number = 3; number < 9; ++number) Log(source(), number);
  migration.Start();
  EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("the checkpoint"));
  EXPECT_EQ(Logged(), "NULL");
}

TEST_F(ApplyHistoryTest, AGapStopsItUntilItIsSkipped) {
  OnSource({kCreateLog});
  Migration migration(world());
  Log(source(), 1);
  migration.WaitUntilApplied();
  migration.Stop();
  Log(source(), 2);
  source().Rotate();
  source().PurgeBefore(source().Status().file);
  Log(source(), 3);
  migration.Start();
  migration.WaitForState("stopped");
  CheckedOutput(migration.Run("accept-history", {"--start", "earliest"}));
  EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("gap"));
  EXPECT_EQ(Logged(), "1");

  migration.Decide({"skip"});
  migration.WaitUntilApplied();
  migration.Kill();
  Log(source(), 4);
  migration.Start();
  migration.WaitUntilApplied();
  EXPECT_EQ(Logged(), "1,3,4");
}

TEST_F(ApplyHistoryTest, XaIsAppliedAtItsCommitAlsoAcrossARestart) {
  OnSource({kCreateLog});
  Client kept(source().root());
  Client dropped(source().root());
  RunAll(kept, {"XA START 'k'", "INSERT INTO brt.log VALUES (1)", "XA END 'k'", "XA PREPARE 'k'"});
  RunAll(dropped,
         {"XA START 'd'", "INSERT INTO brt.log VALUES (2)", "XA END 'd'", "XA PREPARE 'd'"});
  source().Rotate();
  Log(source(), 3);
  Migration migration(world());
  migration.WaitUntilApplied();
  EXPECT_EQ(Logged(), "3");
  migration.Kill();
  kept.Execute("XA COMMIT 'k'");
  dropped.Execute("XA ROLLBACK 'd'");
  migration.Start();
  EXPECT_TRUE(migration.Converges());
}

TEST_F(ApplyHistoryTest, AnXaCommitWhosePrepareIsNotStoredStopsIt) {
  OnSource({kCreateLog});
  Client client(source().root());
  RunAll(client,
         {"XA START 'k'", "INSERT INTO brt.log VALUES (1)", "XA END 'k'", "XA PREPARE 'k'"});
  source().Rotate();
  LoadEmptyLog();
  Migration migration(world(), {.flags = {"--start", "latest"}});
  migration.WaitUntilApplied();
  client.Execute("XA COMMIT 'k'");
  EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("whose XA PREPARE is not stored"));
  OnTarget({"INSERT INTO brt.log VALUES (1)"});
  migration.Decide({"skip"});
  EXPECT_TRUE(migration.Converges());
}

TEST_F(ApplyHistoryTest, ItNeedsNoGtids) {
  REQUIRE_SERIES(Series::kMySql84);
  const auto pass_through = [](std::initializer_list<std::string> modes) {
    for (const std::string& mode : modes) OnSource({"SET GLOBAL gtid_mode = " + mode});
  };
  OnSource({kCreateLog});
  Migration migration(world(), {.mode = "causal"});
  migration.WaitUntilApplied();
  pass_through({"ON_PERMISSIVE", "OFF_PERMISSIVE", "OFF"});
  for (int number = 0; number < 20; ++number) Log(source(), number);
  migration.WaitUntilApplied();
  migration.Kill();
  for (int number = 0; number < 20; ++number) Log(source(), number);
  migration.Start();
  EXPECT_TRUE(migration.Converges());
  LoseDataFolder(migration);
  Log(source(), 1);
  migration.Start();
  EXPECT_TRUE(migration.Converges());
  pass_through({"OFF_PERMISSIVE", "ON_PERMISSIVE", "ON"});
  Log(source(), 2);
  EXPECT_TRUE(migration.Converges());
}

class ApplyFailoverTest : public SeriesTest {};
INSTANTIATE_TEST_SUITE_P(, ApplyFailoverTest, testing::Values(Series::kMySql84, Series::kMariaDb),
                         testing::PrintToStringParamName());

// The standby's files have the primary's names, but not the same transactions.
TEST_P(ApplyFailoverTest, TheCheckpointOutlivesTheSourceAndThenTheDataFolder) {
  Server primary(GetParam());
  Replica standby(GetParam());
  TargetServer target(GetParam());
  standby.FollowByGtid(primary.endpoint());
  RunAll(primary.sql(), {"CREATE DATABASE brt", kCreateLog});
  standby.WaitUntilCaughtUp(primary);
  standby.Rotate();
  CuttingProxy route(primary.port());
  Migration migration(primary, target, {.mode = "causal", .source_url = route.endpoint().Url()});
  for (int number = 0; number < 10; ++number) Log(primary, number);
  migration.WaitUntilApplied();
  migration.Kill();
  for (int number = 10; number < 20; ++number) Log(primary, number);
  standby.WaitUntilCaughtUp(primary);
  standby.StopReplication();
  standby.Execute(GetParam() == Series::kMariaDb ? "RESET SLAVE ALL" : "RESET REPLICA ALL");
  primary.Kill();
  Log(standby, 20);
  route.Retarget(standby.port());
  migration.SetSource(standby);

  // The same checkpoint, of the old primary, serves a store that has its files and one that has
  // not.
  const std::string ours = " WHERE name = '" + target.checkpoint() + "'";
  RunAll(target.sql(), {"CREATE TEMPORARY TABLE binrelay.saved LIKE binrelay.checkpoint",
                        "INSERT INTO binrelay.saved SELECT * FROM binrelay.checkpoint" + ours});
  migration.Start();
  EXPECT_TRUE(migration.Converges());
  LoseDataFolder(migration);
  RunAll(target.sql(),
         {"DELETE FROM brt.log WHERE n >= 10", "DELETE FROM binrelay.checkpoint" + ours,
          "INSERT INTO binrelay.checkpoint SELECT * FROM binrelay.saved"});
  Log(standby, 21);
  migration.Start();
  EXPECT_TRUE(migration.Converges());
}

}  // namespace
}  // namespace binrelay::harness
