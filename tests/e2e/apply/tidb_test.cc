// The applier against a MySQL that passes for TiDB, and fails as TiDB does.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/e2e/apply/fake_tidb.h"
#include "tests/e2e/apply/rig.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using enum TiDbFault::Effect;

constexpr std::array kModes = {"ordered", "causal"};
// The first looks its holder up in the cluster, and the second has a lease.
constexpr std::array kReleases = {"v5.3.0", "v8.5.0"};

// An applier that writes to the target through a fake.
struct Stage {
  Stage(Server& source, TargetServer& target, FakeTiDb::Options options = {},
        const std::string& mode = "ordered", const Arguments& flags = {})
      : tidb(target.root(), std::move(options)),
        migration(source, target, {.mode = mode, .flags = flags, .target_url = tidb.Url()}) {}

  void AwaitError(const std::string& text) {
    migration.WaitForStatus("says " + text, [&](const RelayStatus& status) {
      return status.applier.error.find(text) != std::string::npos;
    });
  }

  FakeTiDb tidb;
  Migration migration;
};

// One suite, so that its two servers start once.
class FakeTiDbTest : public ApplyTest {
 protected:
  void SetUp() override {
    SKIP_ON_TIDB("the fake needs a MySQL behind it");
    ApplyTest::SetUp();
  }

  // Anything that is applied twice shows in `log`, which has no key.
  static void CreateTables() {
    world().Reset();
    OnSource({"CREATE TABLE log (n INT, note TEXT)", "CREATE TABLE t (id INT PRIMARY KEY, v INT)",
              "INSERT INTO t VALUES (0, 0), (1, 0), (2, 0), (3, 0)"});
  }

  static void WriteTransactions() {
    for (int id = 0; id < 4; ++id) {
      OnSource({"BEGIN", fmt::format("UPDATE t SET v = v + 1 WHERE id = {}", id),
                "INSERT INTO log VALUES (1, 'again')", "COMMIT"});
    }
  }

  static void WriteLargeTransaction() {
    OnSource(
        {"INSERT INTO log WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r "
         "WHERE n < 300) SELECT n % 7, REPEAT('x', 1000) FROM r"});
  }

  static void RunCase(const std::string& name) {
    CheckedOutput(RunMysql(source().series(), source().root(),
                           ReadFile(SourcePath("tests/cases/" + name + ".sql")),
                           {"--comments", "--default-character-set=utf8mb4"}));
  }

  // In UTF-8, whatever the columns have.
  static void ExpectSameText(Server& from, const std::string& select) {
    Client wanted(from.root());
    Client found(target().root());
    for (Client* client : {&wanted, &found}) client->Execute("SET NAMES utf8mb4");
    EXPECT_FALSE(wanted.Query(select).empty());
    EXPECT_EQ(found.Query(select), wanted.Query(select));
  }
};

TEST_F(FakeTiDbTest, AppliesOnceThroughErrorsAndDroppedCommits) {
  const std::vector<TiDbFault> faults = {{"INSERT INTO `brt`.`log`", kError, 1213},
                                         {"INSERT INTO `brt`.`t`", kError, 9005},
                                         {"UPDATE `binrelay`.`checkpoint`", kError, 8027},
                                         {"BEGIN PESSIMISTIC", kError, 9001},
                                         {"COMMIT", kError, 9007},
                                         {"COMMIT", kError, 8028},
                                         {"COMMIT", kError, 1105, "Information schema is changed"},
                                         {"COMMIT", kErrorAfter, 9002},
                                         {"COMMIT", kErrorAfter, 1105, "of no known kind"},
                                         {"COMMIT", kCutBefore},
                                         {"COMMIT", kCutAfter},
                                         {"COMMIT", kCutAndDelay}};
  for (const std::string mode : kModes) {
    for (const std::string release : kReleases) {
      CreateTables();
      Stage stage(source(), target(), {release}, mode, {"--workers", "3"});
      EXPECT_EQ(stage.migration.WaitUntilApplied().server, "TiDB " + release);
      for (const TiDbFault& fault : faults) {
        SCOPED_TRACE(fmt::format("{} {}: fault {}", mode, release, &fault - faults.data()));
        stage.tidb.Inject(fault);
        WriteTransactions();
        stage.migration.WaitUntilApplied();
        ASSERT_EQ(stage.tidb.pending_faults(), 0U);
      }
      EXPECT_TRUE(stage.migration.Converges()) << mode << " " << release;
    }
  }
}

TEST_F(FakeTiDbTest, StopsAtALastingError) {
  CreateTables();
  Stage stage(source(), target(), {.release = "v7.5.1", .hides_version = true});
  EXPECT_EQ(stage.migration.WaitUntilApplied().server, "TiDB v7.5.1");
  stage.tidb.Inject({"ADD COLUMN `b`", kError, 1105, "unsupported add column"});
  OnSource({"ALTER TABLE t ADD a INT, ADD b INT"});
  EXPECT_THAT(stage.migration.WaitUntilStopped(), HasSubstr("unsupported add column"));
  stage.migration.Decide({"replace", "ALTER TABLE brt.t ADD b INT"});
  EXPECT_TRUE(stage.migration.Converges());

  stage.tidb.LimitTransactions(1, 8025);
  WriteTransactions();
  EXPECT_THAT(stage.migration.WaitUntilStopped(), HasSubstr("8025"));
}

TEST_F(FakeTiDbTest, ASecondApplierWaitsForTheFirst) {
  for (const std::string release : kReleases) {
    CreateTables();
    Stage stage(source(), target(), {release});
    stage.migration.WaitUntilApplied();
    Migration second(source(), target(), {.target_url = stage.tidb.Url()});
    second.WaitForStatus("is kept out", [](const RelayStatus& status) {
      return status.applier.error.find("another session holds") != std::string::npos;
    });
    stage.migration.Kill();
    WriteTransactions();
    EXPECT_TRUE(second.Converges()) << release;
  }
}

TEST_F(FakeTiDbTest, AStandbyOnAnotherServerWaitsUntilTheHolderIsDead) {
  for (const bool has_status_port : {true, false}) {
    CreateTables();
    Stage stage(source(), target(), {.has_many_servers = true, .has_status_port = has_status_port});
    stage.migration.WaitUntilApplied();
    const auto lease = [](const std::string& column) {
      return target().sql().Value("SELECT " + column + " FROM binrelay.lease");
    };
    const std::string token = lease("token");
    EXPECT_EQ(lease("ddl_until > renewed_until"), "1");

    // The holder renews it while DDL keeps its own session busy.
    Client blocker(target().root());
    RunAll(blocker, {"BEGIN", "SELECT * FROM brt.log"});
    OnSource({"ALTER TABLE log ADD KEY (n)"});
    WaitUntil("the ALTER waits", [] {
      return !target()
                  .sql()
                  .Query(
                      "SELECT 1 FROM information_schema.processlist WHERE state LIKE '%metadata "
                      "lock'")
                  .empty();
    });
    OnTarget({"UPDATE binrelay.lease SET renewed_until = 1, ddl_until = 0"});
    Migration second(source(), target(), {.target_url = stage.tidb.Url()});
    second.WaitForStatus("is kept out", [](const RelayStatus& status) {
      return status.applier.error.find("another session holds") != std::string::npos;
    });
    WaitUntil("the lease is renewed", [&] { return lease("renewed_until") != "1"; });
    EXPECT_EQ(lease("token"), token);
    blocker.Execute("COMMIT");
    stage.migration.WaitUntilApplied();

    stage.migration.Kill();
    OnTarget({"UPDATE binrelay.lease SET renewed_until = 1 WHERE token = '" + token + "'"});
    WriteTransactions();
    EXPECT_TRUE(second.Converges()) << has_status_port;
    second.Stop();
    EXPECT_EQ(lease("renewed_until"), "0");
  }
}

TEST_F(FakeTiDbTest, WaitsForAJobThatOutlivesItsConnection) {
  CreateTables();
  Stage stage(source(), target());
  stage.migration.WaitUntilApplied();
  for (const bool succeeds : {true, false}) {
    const std::string column = succeeds ? "done" : "cancelled";
    stage.tidb.Inject({"ADD COLUMN", kQueueJob});
    OnSource({"ALTER TABLE log ADD " + column + " INT", "INSERT INTO log (n) VALUES (1)"});
    stage.AwaitError("which is queueing");
    stage.migration.Kill();
    stage.tidb.AddOtherJobs(40);
    stage.tidb.EndJob(succeeds);
    stage.migration.Start();
    EXPECT_TRUE(stage.migration.Converges());
    EXPECT_EQ(stage.tidb.CountJobs("ADD COLUMN `" + column), 1);
  }
}

TEST_F(FakeTiDbTest, RunsEachStepOnceWhereverTheConnectionBreaks) {
  for (const TiDbFault::Effect effect : {kCutBefore, kCutAfter, kErrorAfter}) {
    CreateTables();
    Stage stage(source(), target(), {"v5.3.0"});
    stage.migration.WaitUntilApplied();
    const std::vector<std::pair<std::string, std::string>> statements = {
        {"ALTER TABLE t CHANGE id v INT, CHANGE v id INT", "RENAME COLUMN `v`"},
        {"CREATE DATABASE IF NOT EXISTS brt", "IF NOT EXISTS `brt`"},
        {"CREATE TABLE u SELECT * FROM t", "CREATE TABLE `brt`.`u`"},
        {"RENAME TABLE log TO spare, u TO log, spare TO u", "TO `brt`.`log`"},
        {"TRUNCATE u", "TRUNCATE"},
        {"DROP TABLE log, u", "DROP TABLE `brt`.`log`"}};
    for (const auto& [sql, trigger] : statements) {
      SCOPED_TRACE(sql);
      stage.tidb.Inject({trigger, effect, 9005});
      OnSource({sql, "UPDATE t SET id = id + 10 ORDER BY id DESC"});
      ASSERT_TRUE(stage.migration.Converges());
      ASSERT_EQ(stage.tidb.pending_faults(), 0U);
      EXPECT_EQ(stage.tidb.CountJobs(trigger), sql.starts_with("CREATE DATABASE") ? 0 : 1);
    }
  }
}

TEST_F(FakeTiDbTest, StopsAtATransactionThatIsTooLarge) {
  for (const auto& [mode, error] :
       {std::pair<std::string, std::uint16_t>("ordered", 8004), {"causal", 8175}}) {
    CreateTables();
    Stage stage(source(), target(), {}, mode, {"--workers", "3"});
    stage.tidb.LimitTransactions(100'000, error);
    WriteTransactions();
    WriteLargeTransaction();
    EXPECT_THAT(stage.migration.WaitUntilStopped(), HasSubstr("split_transactions"));
    EXPECT_EQ(target().sql().Value("SELECT COUNT(*) FROM brt.log"), "4");
    stage.tidb.LimitTransactions(0, 0);
    stage.migration.Decide({"resume"});
    EXPECT_TRUE(stage.migration.Converges()) << mode;
  }
}

TEST_F(FakeTiDbTest, SplitsATransactionThatIsTooLargeIfAllowed) {
  for (const auto& [mode, error] :
       {std::pair<std::string, std::uint16_t>("ordered", 8175), {"causal", 8004}}) {
    CreateTables();
    Stage stage(source(), target(), {}, mode, {"--workers", "3", "--split-transactions"});
    stage.migration.WaitUntilApplied();
    stage.tidb.LimitTransactions(100'000, error);
    stage.tidb.Inject({"COMMIT", kCutAfter});
    stage.tidb.Inject({"COMMIT", kCutBefore});
    WriteLargeTransaction();
    WriteTransactions();
    EXPECT_TRUE(stage.migration.Converges()) << mode;
    EXPECT_EQ(stage.tidb.pending_faults(), 0U);
    EXPECT_THAT(stage.migration.Log(), HasSubstr("splitting the transaction"));
  }
}

struct HardCase {
  std::string_view name;
  std::string_view cause;  // Of the stop. If empty, `select` compares what changes character set.
  std::string_view select;
};

constexpr auto kHardCases = std::to_array<HardCase>({
    {"auto_increment_zero", "the AUTO_INCREMENT column `seq`"},
    {"json_opaque_scalars", "would round to a double"},
    {"spatial_srid_values", "which has the type POINT"},
    {"single_byte_charsets", "", "SELECT * FROM c_single_byte_charsets.t ORDER BY k"},
    {"wide_charsets_and_emoji", "", "SELECT * FROM c_wide_charsets_and_emoji.t ORDER BY d, e, k"},
});

TEST_F(FakeTiDbTest, AppliesTheCases) {
  if (source().series() != Series::kMySql84) GTEST_SKIP() << "the cases are for MySQL 8.4";
  Stage stage(source(), target());
  for (const auto& file : std::filesystem::directory_iterator(SourcePath("tests/cases"))) {
    const std::string name = file.path().stem();
    if (file.path().extension() != ".sql") continue;
    if (std::ranges::count(kHardCases, name, &HardCase::name) == 0) RunCase(name);
  }
  EXPECT_TRUE(stage.migration.Converges());
  EXPECT_THAT(stage.migration.Log(), HasSubstr("translated for the target: ALTER VIEW becomes"));
}

TEST_F(FakeTiDbTest, RecodesOrRefusesTheOtherCases) {
  if (source().series() != Series::kMySql84) GTEST_SKIP() << "the cases are for MySQL 8.4";
  for (const HardCase& each : kHardCases) {
    SCOPED_TRACE(each.name);
    world().Reset();
    RunCase(std::string(each.name));
    Stage stage(source(), target());
    if (each.cause.empty()) {
      stage.migration.WaitUntilApplied();
      ExpectSameText(source(), std::string(each.select));
    } else {
      EXPECT_THAT(stage.migration.WaitUntilStopped(), HasSubstr(each.cause));
    }
  }
}

TEST_F(FakeTiDbTest, ReadsTextFromASourceThatLogsNoCharacterSets) {
  REQUIRE_SERIES(Series::kMySql57);
  Server old(Series::kMySql57, {"--character-set-server=latin1"});
  RunAll(old.sql(),
         {"SET NAMES utf8mb4", "CREATE DATABASE brt", "USE brt",
          "CREATE TABLE t (west TEXT, east TEXT CHARSET koi8r COMMENT 'x', wide TEXT CHARSET ucs2)",
          "CREATE TABLE ru (a TEXT, at TIMESTAMP) CHARSET cp1251", "CREATE TABLE twin LIKE t",
          "INSERT INTO twin VALUES ('Ã©', 'жук', 'a'), ('€', 'ёж', 'b')",
          "DELETE FROM twin WHERE wide = 'b'", "INSERT INTO ru (a) VALUES ('жук')"});
  Stage stage(old, target(), {"v5.3.0"});
  stage.migration.WaitUntilApplied();
  ExpectSameText(old, "SELECT * FROM brt.twin, brt.ru");

  RunAll(old.sql(), {"ALTER TABLE ru ADD later TEXT", "UPDATE ru SET later = 'ёж'"});
  stage.migration.WaitUntilApplied();
  ExpectSameText(old, "SELECT * FROM brt.ru");

  RunAll(old.sql(),
         {"ALTER TABLE ru CONVERT TO CHARSET utf8mb4", "INSERT INTO ru (a) VALUES ('ёлка')"});
  stage.migration.WaitUntilApplied();
  ExpectSameText(old, "SELECT * FROM brt.ru");
}

}  // namespace
}  // namespace binrelay::harness
