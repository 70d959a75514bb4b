// What stops the applier, what it then says, and how an operator gets it going again.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

void ExpectStop(Migration& migration, const std::vector<std::string>& words) {
  const std::string error = migration.WaitUntilStopped();
  for (const std::string& word : words) EXPECT_THAT(error, HasSubstr(word));
}

std::string PlaceOf(const BinlogStatus& place) {
  return fmt::format("{}:{} ", place.file, place.position);
}

std::string RowsIn(TargetServer& target, const std::string& table) {
  return target.sql().Value("SELECT COUNT(*) FROM brt." + table);
}

// Doubles the rows of a table (n, pad), in the transaction that is open if there is one.
void DoubleRows(Client& client, const std::string& table, int times) {
  for (int i = 0; i < times; ++i) {
    client.Execute(fmt::format("INSERT INTO {0} SELECT n + {1}, pad FROM {0}", table, 1 << i));
  }
}

using ApplyRowStopsTest = ModeTest;
INSTANTIATE_FOR_BOTH_MODES(ApplyRowStopsTest);

TEST_P(ApplyRowStopsTest, AMissingOrDuplicateRowIsNamedWithItsTableKeyAndPlace) {
  struct Case {
    std::string on_target, on_source, key, remedy;
  };
  const std::string lose = "DELETE FROM brt.t WHERE id = 7";
  const std::string restore = "INSERT INTO brt.t VALUES (7, 7, 0)";
  const std::string add = "INSERT INTO brt.t VALUES (8, 8, 0)";
  const std::string remove = "DELETE FROM brt.t WHERE id = 8";
  const std::vector<Case> cases = {
      {lose, "UPDATE t SET n = n + 1", "key `id`=7", restore},
      {"UPDATE brt.t SET id = 70 WHERE id = 7", "UPDATE t SET n = n + 1", "key `id`=7",
       "UPDATE brt.t SET id = 7 WHERE id = 70"},
      {lose, "DELETE FROM t WHERE id >= 6", "key `id`=7", restore},
      {add, "INSERT INTO t VALUES (9, 9, 0), (8, 8, 0)", "key `id`=8", remove},
      {"DELETE FROM brt.bare", "DELETE FROM bare", "`n` = 5", "INSERT INTO brt.bare VALUES (5)"}};
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE, n INT)", "CREATE TABLE log (n INT)",
            "CREATE TABLE bare (n INT)", "INSERT INTO bare VALUES (5)",
            "INSERT INTO t VALUES (5, 5, 0), (6, 6, 0), (7, 7, 0)"});
  Migration migration(world(), {.mode = GetParam()});
  migration.WaitUntilApplied();
  for (const Case& each : cases) {
    SCOPED_TRACE(each.on_source);
    migration.Stop();
    OnTarget({each.on_target});
    OnSource({"INSERT INTO log VALUES (1)"});
    const BinlogStatus culprit = source().Status();
    OnSource({each.on_source, "INSERT INTO log VALUES (2)"});
    migration.Start();
    ExpectStop(migration, {"table brt.", each.key, PlaceOf(culprit), "binrelay apply resume"});
    EXPECT_EQ(migration.Status().applier.applied, culprit);
    OnTarget({each.remedy});
    migration.Decide({"resume"});
    ASSERT_TRUE(migration.Converges());
  }
}

TEST_P(ApplyRowStopsTest, ASkippedTransactionStaysSkipped) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY)"});
  Migration migration(world(), {.mode = GetParam()});
  migration.WaitUntilApplied();
  OnTarget({"INSERT INTO brt.t VALUES (1), (2)"});
  OnSource({"INSERT INTO t VALUES (1), (2)", "INSERT INTO t VALUES (3)"});
  ExpectStop(migration, {"Duplicate"});
  const RelayStatus::Applier stopped = migration.Status().applier;
  WaitUntil("the lag grows",
            [&] { return migration.Status().applier.lag_seconds > stopped.lag_seconds.value(); });
  EXPECT_EQ(RunBinrelay({"apply", "replace", "DO 1", "--data-dir", migration.data_dir()}).status,
            1);

  migration.Decide({"skip"});
  EXPECT_EQ(migration.WaitUntilApplied().skipped["by operator"], 1U);
  migration.Kill();
  migration.Start();
  EXPECT_TRUE(migration.Converges());
  EXPECT_EQ(RunBinrelay({"apply", "skip", "--data-dir", migration.data_dir()}).status, 1);
}

TEST_P(ApplyRowStopsTest, ATransactionTooLargeForTheTargetStopsItUnlessItMayBeSplit) {
  SKIP_ON_TIDB("it has no binlog cache");
  OnSource({"CREATE TABLE log (n INT, pad TEXT)", "BEGIN",
            "INSERT INTO log VALUES (0, REPEAT('x', 1000))"});
  DoubleRows(source().sql(), "log", 12);
  OnSource({"COMMIT", "INSERT INTO log VALUES (-1, '')"});
  OnTarget({"SET GLOBAL max_binlog_cache_size = 512 * 1024"});
  Migration migration(world(), {.mode = GetParam()});
  ExpectStop(migration, {"too large", "split_transactions"});
  EXPECT_EQ(RowsIn(target(), "log"), "0");

  migration.Stop();
  migration.options().flags.emplace_back("--split-transactions");
  migration.Start();
  WaitUntil("a part has committed", [] { return RowsIn(target(), "log") != "0"; });
  migration.Kill();
  migration.Start();
  EXPECT_TRUE(migration.Converges());
  OnTarget({"SET GLOBAL max_binlog_cache_size = DEFAULT"});
}

TEST_P(ApplyRowStopsTest, ATransactionOfManyRoundsCommitsWholeOrNotAtAll) {
  OnSource({"CREATE TABLE t (n INT PRIMARY KEY, pad TEXT)"});
  Migration migration(world(), {.mode = GetParam()});
  migration.WaitUntilApplied();
  OnTarget({"INSERT INTO brt.t VALUES (4000, '')"});
  OnSource({"BEGIN", "INSERT INTO t VALUES (0, REPEAT('x', 1000))"});
  DoubleRows(source().sql(), "t", 12);
  OnSource({"COMMIT"});
  ExpectStop(migration, {"key `n`=4000"});
  EXPECT_EQ(RowsIn(target(), "t"), "1");
  OnTarget({"DELETE FROM brt.t"});
  migration.Decide({"resume"});
  EXPECT_TRUE(migration.Converges());
}

using ApplyStopsTest = ApplyTest;

TEST_F(ApplyStopsTest, DdlThatFailsIsShownAndCanBeResumedReplacedOrSkipped) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)"});
  Migration migration(world());
  const auto collide = [&](const std::string& column) {
    migration.WaitUntilApplied();
    OnTarget({"ALTER TABLE brt.t ADD " + column + " INT DEFAULT 1"});
    const std::string ddl = "ALTER TABLE t ADD " + column + " INT DEFAULT 1";
    OnSource({ddl, "UPDATE t SET " + column + " = 2"});
    ExpectStop(migration, {ddl, "Duplicate column", "binrelay apply replace"});
  };
  collide("a");
  OnTarget({"ALTER TABLE brt.t DROP a"});
  migration.Decide({"resume"});
  collide("b");
  migration.Decide({"replace", "ALTER TABLE nothing FORCE"});
  ExpectStop(migration, {"ALTER TABLE nothing FORCE"});
  migration.Decide({"replace", "ALTER TABLE t COMMENT 'é'"});
  collide("c");
  migration.Decide({"skip"});
  EXPECT_TRUE(migration.Converges());
  EXPECT_THAT(target().sql().Query("SHOW CREATE TABLE brt.t").at(0).at("Create Table"),
              HasSubstr("é"));
}

TEST_F(ApplyStopsTest, AChangeLoggedAsAStatementStopsItUntilItIsReplaced) {
  OnSource({"CREATE TABLE log (n INT)", "SET binlog_format = STATEMENT",
            "INSERT INTO log VALUES (1)", "SET binlog_format = ROW", "INSERT INTO log VALUES (2)"});
  Migration migration(world());
  ExpectStop(migration, {"INSERT INTO log VALUES (1)", "binlog_format = ROW"});
  migration.Decide({"replace", "INSERT INTO log VALUES (1)"});
  EXPECT_TRUE(migration.Converges());
}

TEST_F(ApplyStopsTest, AnIncidentStopsItUntilItIsSkipped) {
  REQUIRE_SERIES(Series::kMySql84);
  OnSource({"CREATE TABLE log (n INT)", "CREATE TABLE heap (pad LONGTEXT) ENGINE = MyISAM",
            "SET GLOBAL max_binlog_stmt_cache_size = 4096"});
  // The row cannot be logged, and MyISAM cannot take it back.
  const SqlError error = ErrorOf(
      [] { Client(source().root()).Execute("INSERT INTO brt.heap VALUES (REPEAT('x', 100000))"); });
  ASSERT_NE(error.number(), 0U);
  OnSource({"SET GLOBAL max_binlog_stmt_cache_size = DEFAULT", "TRUNCATE heap",
            "INSERT INTO log VALUES (1)"});
  Migration migration(world());
  ExpectStop(migration, {"incident", "binrelay apply skip"});
  migration.Decide({"skip"});
  EXPECT_TRUE(migration.Converges());
}

TEST_F(ApplyStopsTest, ATriggerOrATableWithoutRollbackIsRefusedWithTheStatementToRun) {
  SKIP_ON_TIDB("it has neither");
  OnSource({"CREATE TABLE a (n INT)", "CREATE TABLE b (n INT)"});
  Migration migration(world());
  migration.WaitUntilApplied();
  OnTarget({"CREATE TRIGGER brt.twice BEFORE INSERT ON brt.a FOR EACH ROW SET NEW.n = 2 * NEW.n",
            "ALTER TABLE brt.b ENGINE = MyISAM"});
  OnSource({"INSERT INTO a VALUES (1)", "INSERT INTO b VALUES (1)"});
  for (const char* remedy :
       {"DROP TRIGGER `brt`.`twice`", "ALTER TABLE `brt`.`b` ENGINE = InnoDB"}) {
    ExpectStop(migration, {remedy});
    OnTarget({remedy});
    migration.Decide({"resume"});
  }
  EXPECT_TRUE(migration.Converges());
}

// The last three need a mode that is not strict, in which a server cuts values to fit.
TEST_F(ApplyStopsTest, AColumnThatCannotHoldTheValueStopsItRatherThanCuts) {
  SKIP_ON_TIDB("not every version can narrow a column");
  struct Case {
    std::string others, wide, narrow, value, image = "FULL";
  };
  const std::vector<Case> cases = {{"n INT", "VARCHAR(9)", "VARCHAR(3)", "'abcdef'"},
                                   {"n INT", "DECIMAL(9,3)", "DECIMAL(9,1)", "1.234"},
                                   {"n INT", "TIME(3)", "TIME", "'1:2:3.4'"},
                                   {"n INT", "INT", "DATE", "20200101"},
                                   {"n INT AS (1)", "VARCHAR(9)", "VARCHAR(3)", "'abcdef'"},
                                   {"n INT AS (1)", "DECIMAL(9,1)", "DECIMAL(3,1)", "12345.6"},
                                   {"n INT", "INT", "TINYINT", "1000", "MINIMAL"}};
  Migration migration(world());
  for (const Case& each : cases) {
    SCOPED_TRACE(each.narrow + " beside " + each.others);
    OnSource({"DROP TABLE IF EXISTS t", fmt::format("CREATE TABLE t (id INT PRIMARY KEY, v {}, {})",
                                                    each.wide, each.others)});
    migration.WaitUntilApplied();
    OnTarget({"ALTER TABLE brt.t MODIFY v " + each.narrow});
    OnSource({"SET binlog_row_image = " + each.image,
              "INSERT INTO t (id, v) VALUES (1, " + each.value + ")"});
    ExpectStop(migration, {"brt.t", "column"});
    OnTarget({"ALTER TABLE brt.t MODIFY v " + each.wide});
    migration.Decide({"resume"});
    ASSERT_TRUE(migration.Converges());
  }
}

TEST_F(ApplyStopsTest, TheTargetMayHaveMoreColumnsButNotFewer) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, n INT)"});
  Migration migration(world());
  migration.WaitUntilApplied();
  OnTarget({"ALTER TABLE brt.t DROP n"});
  OnSource({"INSERT INTO t VALUES (1, 2)", "UPDATE t SET n = 3"});
  ExpectStop(migration, {"has 2 columns on the source"});
  OnTarget({"ALTER TABLE brt.t ADD n INT", "ALTER TABLE brt.t ADD z INT DEFAULT 9"});
  migration.Decide({"resume"});
  migration.WaitUntilApplied();
  migration.Stop();

  OnTarget({"ALTER TABLE brt.t ADD a INT DEFAULT 8 FIRST"});
  OnSource({"SET GLOBAL binlog_row_metadata = FULL", "UPDATE t SET n = 4",
            "SET GLOBAL binlog_row_metadata = DEFAULT"});
  migration.Start();
  migration.WaitUntilApplied();
  EXPECT_EQ(target().sql().Value("SELECT CONCAT(a, id, n, z) FROM brt.t"), "8149");
}

TEST_F(ApplyStopsTest, ARowLargerThanAPacketStopsItUntilTheLimitIsRaised) {
  SKIP_ON_TIDB("it changes a global variable");
  OnSource({"CREATE TABLE t (pad LONGBLOB)", "INSERT INTO t VALUES (REPEAT('x', 17000000))"});
  OnTarget({"SET GLOBAL max_allowed_packet = 1048576"});
  Migration migration(world());
  ExpectStop(migration, {"brt.t", "max_allowed_packet"});
  OnTarget({"SET GLOBAL max_allowed_packet = 268435456"});
  migration.Decide({"resume"});
  EXPECT_TRUE(migration.Converges());
}

TEST_F(ApplyStopsTest, AReadOnlyTargetIsWaitedFor) {
  SKIP_ON_TIDB("it changes a global variable");
  OnSource({"CREATE TABLE log (n INT)"});
  Migration migration(world());
  for (const char* sql : {"INSERT INTO log VALUES (1)", "ALTER TABLE log ADD m INT"}) {
    migration.WaitUntilApplied();
    OnTarget({"SET GLOBAL super_read_only = ON"});
    OnSource({sql});
    const RelayStatus status = migration.WaitForStatus(
        "has failed", [](const RelayStatus& now) { return now.applier.state != "applying"; });
    OnTarget({"SET GLOBAL read_only = OFF"});
    EXPECT_EQ(status.applier.state, "connecting");
    EXPECT_THAT(status.applier.error, HasSubstr("read-only"));
    EXPECT_TRUE(status.applier.lag_seconds.has_value());
  }
  EXPECT_TRUE(migration.Converges());
}

TEST_F(ApplyStopsTest, AStatementOnASystemTableUnderAnAliasIsPassedOver) {
  OnSource({"CREATE TABLE mysql.beat (n INT)", "INSERT INTO mysql.beat VALUES (1)",
            "SET binlog_format = STATEMENT", "UPDATE mysql.beat AS b SET b.n = 2",
            "SET binlog_format = ROW", "DROP TABLE mysql.beat"});
  EXPECT_EQ(Migration(world()).WaitUntilApplied().skipped["system schema"], 4U);
}

TEST_F(ApplyStopsTest, TheSourceItselfIsRefusedAsTheTarget) {
  Migration migration(world(), {.target_url = source().root().Url()});
  ExpectStop(migration, {"the target is the source itself"});
}

TEST_F(ApplyStopsTest, WhatIsLeftOutIsCountedByKind) {
  OnSource({"CREATE TABLE log (n INT)", "CREATE PROCEDURE p() INSERT INTO log VALUES (1)",
            "CREATE TRIGGER g BEFORE INSERT ON log FOR EACH ROW SET NEW.n = 2", "CALL p()",
            "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO CALL p()", "CREATE USER someone",
            "DROP USER someone", "ANALYZE TABLE log", "CREATE TABLE mysql.extra (n INT)",
            "INSERT INTO mysql.extra VALUES (1), (2)", "DROP TABLE mysql.extra"});
  source().Rotate();
  Migration migration(world());
  EXPECT_TRUE(migration.Converges());
  const std::map<std::string, std::uint64_t> skipped = {{"account", 2},       {"administration", 1},
                                                        {"event", 1},         {"routine", 1},
                                                        {"system schema", 3}, {"trigger", 1}};
  EXPECT_EQ(migration.Status().applier.skipped, skipped);
  EXPECT_NE(migration.Status().applier.server, "");
  WaitUntil("there is no lag", [&] { return migration.Status().applier.lag_seconds == 0.0; });
  EXPECT_THAT(RunBinrelay({"status", "--http", migration.http_address()}).out,
              HasSubstr("trigger: 1"));
}

}  // namespace
}  // namespace binrelay::harness
