// serve --snapshot.

#include <gmock/gmock.h>

#include <csignal>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

class SnapshotTest : public ApplyTest {
 protected:
  void SetUp() override {
    SKIP_ON_SHARED_TIDB("its ledger would stay behind");
    ApplyTest::SetUp();
  }

  // Without the binlogs, only a snapshot can bring what is there.
  static void PurgeBinlogs() {
    source().Rotate();
    source().PurgeBefore(source().Binlogs().back());
  }

  static MigrationOptions Options() {
    return {.flags = {"--snapshot", "--workers", "2"}, .source_url = source().root().Url()};
  }

  // `lock` holds up the rows of an empty table of the target, so the kill always comes midway.
  static void KillWhileCopying(Migration& migration, Client& lock) {
    WaitUntil("the copy waits for the lock", [] {
      return !target()
                  .sql()
                  .Query(
                      "SELECT 1 FROM information_schema.processlist WHERE state LIKE 'Waiting for "
                      "table%' AND info LIKE 'INSERT%'")
                  .empty();
    });
    EXPECT_THAT(migration.HttpGet("/status"), testing::ContainsRegex("\"copied_rows\":[0-9]"));
    migration.Kill();
    lock.Execute("UNLOCK TABLES");
    migration.Start();
  }

  static Client HoldUpLastTable() {
    OnSource(
        {"CREATE DATABASE zz", "CREATE TABLE zz.last (a INT)", "INSERT INTO zz.last VALUES (1)"});
    Client lock(target().root());
    RunAll(lock,
           {"CREATE DATABASE zz", "CREATE TABLE zz.last (a INT)", "LOCK TABLES zz.last READ"});
    return lock;
  }
};

TEST_F(SnapshotTest, CopiesEveryCaseBitForBit) {
  SKIP_ON_TIDB("it refuses some of the cases");
  REQUIRE_SERIES(Series::kMySql84);
  RunCases(source());
  // It tells the types of the values in a document, and a server gives a document only as text.
  OnSource({"ALTER TABLE c_json_opaque_scalars.t DROP kind"});
  PurgeBinlogs();
  EXPECT_TRUE(Migration(world(), Options()).Converges());
}

TEST_F(SnapshotTest, EndsEqualUnderWritesThoughKilled) {
  SKIP_ON_TIDB("it has no table locks");
  OnSource({"CREATE TABLE big (id INT PRIMARY KEY) SELECT n AS id FROM (" + SelectNumbers(5) +
                ") numbers",
            "INSERT INTO big SELECT id + 100000 FROM big WHERE id < 50000", "ANALYZE TABLE big"});
  PrepareSysbench(source());
  Client lock = HoldUpLastTable();
  PurgeBinlogs();
  Process writer(SysbenchCommand(source(), 0));
  Migration migration(world(), Options());
  KillWhileCopying(migration, lock);
  migration.WaitForStatus("applies", [](const RelayStatus& status) {
    return !status.applier.applied.file.empty() || status.applier.state == "stopped";
  });
  EXPECT_TRUE(writer.IsRunning());
  writer.Signal(SIGKILL);
  writer.Wait();
  OnSource({"DELETE FROM big WHERE id < 10"});
  EXPECT_TRUE(migration.Converges());
}

TEST_F(SnapshotTest, MergesKeylessShardsOnceThoughKilled) {
  SKIP_ON_TIDB("it has no table locks");
  OnSource({"CREATE TABLE t_1 (a INT)", "CREATE TABLE t_2 (a INT)",
            "INSERT INTO t_1 VALUES (1), (1)", "INSERT INTO t_2 VALUES (1), (2)"});
  Client lock = HoldUpLastTable();
  PurgeBinlogs();
  MigrationOptions options = Options();
  options.source_toml = "[[route]]\nfrom = 'brt.t_*'\nto = 'brt.t'\n";
  Migration migration(world(), options);
  KillWhileCopying(migration, lock);
  OnSource({"INSERT INTO t_2 VALUES (3)"});
  migration.WaitUntilApplied();
  EXPECT_EQ(target().sql().Value("SELECT GROUP_CONCAT(a ORDER BY a) FROM brt.t"), "1,1,1,2,3");
}

TEST_F(SnapshotTest, WaitsForAnOnlineSchemaChangeOfAShardAndLeavesOutItsRemains) {
  OnSource({"CREATE TABLE t_1 (a INT)", "CREATE TABLE _t_1_gho (a BIGINT)",
            "INSERT INTO t_1 VALUES (1)", "INSERT INTO _t_1_gho VALUES (1)"});
  MigrationOptions options = Options();
  options.source_toml = "[[route]]\nfrom = 'brt.t_*'\nto = 'brt.t'\n";
  Migration migration(world(), options);
  EXPECT_THAT(migration.WaitUntilStopped(),
              testing::HasSubstr("brt._t_1_gho belongs to an online schema change"));
  OnSource({"RENAME TABLE t_1 TO _t_1_del, _t_1_gho TO t_1"});
  migration.Decide({"resume"});
  migration.WaitUntilApplied();
  EXPECT_EQ(target().sql().Value("SHOW TABLES FROM brt"), "t");
  EXPECT_EQ(target().sql().Value("SELECT a FROM brt.t"), "1");
}

}  // namespace
}  // namespace binrelay::harness
