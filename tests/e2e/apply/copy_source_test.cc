// What a snapshot needs of its source, and what it makes of the source's definitions.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <thread>
#include <vector>

#include "tests/e2e/apply/copy_rig.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class CopySourceTest : public CopyTest {
 protected:
  // As on a managed service: without RELOAD.
  Endpoint Reader(const std::string& more_rights) {
    OnSource({"DROP USER IF EXISTS reader", "CREATE USER reader IDENTIFIED BY 'secret'",
              "GRANT SELECT, SHOW VIEW, REPLICATION SLAVE, REPLICATION CLIENT" + more_rights +
                  " ON *.* TO reader"});
    return {.port = source().port(), .user = "reader", .password = "secret"};
  }
  Outcome Check(const Endpoint& account) {
    return RunBinrelay(
        {"check", "--source", account.Url(), "--target", target().root().Url(), "--snapshot"});
  }
};

TEST_F(CopySourceTest, TableLocksStandInForTheGlobalOneAndWaitForOpenWrites) {
  for (const Series series : {Series::kMySql57, Series::kMySql84, Series::kMariaDb}) {
    REQUIRE_SERIES(series);
    TearDown();
    Use(series, DefaultSeries());
    CreateNumbers("t", 10);
    const Endpoint reader = Reader(", LOCK TABLES");
    EXPECT_EQ(Check(reader).status, 0);
    Client writer(source().root());
    RunAll(writer, {"BEGIN", "UPDATE brt.t SET v = 1"});
    Serve({"--snapshot"}, {.source_url = reader.Url()});
    WaitUntil("the copy waits for the lock", [this] {
      return relay().HttpGet("/status").find(R"("error_code":"source_lock_busy")") !=
             std::string::npos;
    });
    writer.Execute("COMMIT");
    EXPECT_TRUE(EndsEqual());
  }
}

TEST_F(CopySourceTest, ATableThatAlwaysHasAnOpenWriteIsLockedInItsTurn) {
  CreateNumbers("t", 10);
  const Endpoint reader = Reader(", LOCK TABLES");
  std::vector<std::jthread> writers;
  writers.reserve(6);
  for (int id = 0; id < 6; ++id) {
    writers.emplace_back([this, id](const std::stop_token& stop) {
      for (Client writer(source().root()); !stop.stop_requested();) {
        RunAll(writer, {"BEGIN", fmt::format("UPDATE brt.t SET v = v + 1 WHERE id = {}", id),
                        fmt::format("DO SLEEP(0.1{})", id), "COMMIT"});
      }
    });
  }
  Serve({"--snapshot"}, {.source_url = reader.Url()});
  WaitUntilOnTarget("SELECT COUNT(*) FROM brt.t", "10");
  writers.clear();
  EXPECT_TRUE(EndsEqual());
}

TEST_F(CopySourceTest, AKeyThatSortsOtherwiseThanItComparesDividesNoTable) {
  REQUIRE_SERIES(Series::kMariaDb);
  Use(Series::kMariaDb, DefaultSeries());
  OnSource({"CREATE TABLE t (k CHAR(8) COLLATE utf8mb4_nopad_bin PRIMARY KEY)",
            "INSERT INTO t SELECT CONCAT(CHAR(97 + n DIV 4), ELT(1 + n % 4, '', '\\t', '\\n', "
            "'x')) FROM (" +
                SelectNumbers(2) + ") numbers WHERE n < 16"});
  Serve({"--snapshot", "--copy-rate", "8"}).WaitUntilApplied();
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t"), "16");
}

TEST_F(CopySourceTest, WithoutAnyLockBothCheckAndTheApplierNameTheGrant) {
  CreateNumbers("t", 10);
  OnSource({"CREATE TABLE m (a INT) ENGINE = MyISAM", "INSERT INTO m VALUES (1)"});
  const Endpoint reader = Reader(", RELOAD");
  const Outcome checked = Check(reader);
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, AllOf(HasSubstr("GRANT LOCK TABLES ON"), HasSubstr("its writers wait")));
  EXPECT_THAT(Serve({"--snapshot"}, {.source_url = reader.Url()}).WaitUntilStopped(),
              HasSubstr("Grant LOCK TABLES"));
  OnSource({"GRANT LOCK TABLES ON *.* TO reader"});
  relay().Decide({"resume"});
  EXPECT_TRUE(EndsEqual());
}

TEST_F(CopySourceTest, CheckReadsTheRetentionOfRds) {
  OnSource({"CREATE TABLE mysql.rds_configuration (name VARCHAR(100), value VARCHAR(100))",
            "INSERT INTO mysql.rds_configuration VALUES ('binlog retention hours', NULL)"});
  EXPECT_THAT(Check(source().root()).out,
              AllOf(HasSubstr("within minutes"), HasSubstr("CALL mysql.rds_set_configuration(")));
  OnSource({"UPDATE mysql.rds_configuration SET value = 48"});
  EXPECT_THAT(Check(source().root()).out, Not(HasSubstr("RDS")));
  OnSource({"DROP TABLE mysql.rds_configuration"});
}

TEST_F(CopySourceTest, DefaultsAndMembersThatTheServerShowsWronglyAreExact) {
  const std::string columns =
      "(id INT PRIMARY KEY, f FLOAT DEFAULT 1.2345678, g FLOAT NOT NULL DEFAULT -1.0000001e30, s "
      "VARCHAR(9) NOT NULL DEFAULT '😀é?', b VARBINARY(4) NOT NULL DEFAULT 0xff00fe, e ENUM('a', "
      "'😀') NOT NULL DEFAULT '😀', m SET('x😀', 'y', 'z😁')) CHARSET utf8mb4";
  for (const Series series : {Series::kMySql57, Series::kMySql84, Series::kMariaDb}) {
    REQUIRE_SERIES(series);
    TearDown();
    Use(series, DefaultSeries());
    OnSource({"CREATE TABLE with_rows " + columns, "CREATE TABLE without " + columns,
              "INSERT INTO with_rows (id, m) VALUES (1, 7)"});
    Serve({"--snapshot"}).WaitUntilApplied();
    EXPECT_THAT(relay().Log(),
                AllOf(HasSubstr("member of brt.without.m, and no row has that member"),
                      Not(HasSubstr("member of brt.with_rows"))));
    for (const char* table : {"with_rows", "without"}) {
      // TiDB can have no default that is not UTF-8.
      const std::string insert = fmt::format("INSERT INTO brt.{} (id, b) VALUES (2, {})", table,
                                             TargetIsTidb() ? "0xff00fe" : "DEFAULT");
      OnSource({"SET sql_log_bin = 0", insert, "SET sql_log_bin = 1"});
      target().Execute(insert);
    }
    EXPECT_TRUE(EndsEqual());
    EXPECT_EQ(OnTarget("SELECT f * 1e0 FROM brt.without"), "1.2345677614212036");
  }
}

TEST_F(CopySourceTest, ViewsComeBeforeRowsAndOneThatFailsIsLeftOut) {
  CreateNumbers("big", 5000);
  OnSource({"CREATE TABLE gone (a INT)", "CREATE VIEW bad AS SELECT a FROM gone",
            "CREATE VIEW on_bad AS SELECT a FROM bad", "DROP TABLE gone",
            "CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n",
            "CREATE VIEW doubled AS SELECT twice(id) AS n FROM big WHERE id = 4",
            "CREATE VIEW plain AS SELECT id FROM big"});
  const Outcome checked = Check(source().root());
  EXPECT_EQ(checked.status, 0) << checked.out;
  EXPECT_THAT(checked.out, HasSubstr("The snapshot will skip this view"));
  Serve({"--snapshot", "--copy-rate", "400"});
  WaitUntilPartlyCopied("big", 0);
  EXPECT_NE(OnTarget("SELECT COUNT(*) FROM brt.plain"), "0");
  EXPECT_THAT(relay().Log(), AllOf(HasSubstr("leaving out the view brt.bad"),
                                   HasSubstr("leaving out the view brt.on_bad")));
  Restart({"--snapshot"});
  relay().WaitUntilApplied();
  if (!TargetIsTidb()) {
    EXPECT_EQ(OnTarget("SELECT n FROM brt.doubled"), "8");
  }

  OnSource({"CREATE TABLE gone (a INT)", "ALTER VIEW bad AS SELECT a + 1 AS a FROM gone",
            "RENAME TABLE on_bad TO other", "CREATE VIEW third AS SELECT a FROM other",
            "DROP VIEW third, other, bad, plain"});
  EXPECT_TRUE(EndsEqual());
  EXPECT_NE(ErrorOf([this] { OnTarget("SELECT 1 FROM brt.plain"); }).number(), 0U);
}

TEST_F(CopySourceTest, AViewThatComesLaterBringsItsFunction) {
  SKIP_ON_TIDB("it has no stored functions");
  OnSource({"CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n",
            "CREATE VIEW doubled AS SELECT twice(4) AS n"});
  Serve({}).WaitUntilApplied();
  EXPECT_EQ(OnTarget("SELECT n FROM brt.doubled"), "8");
}

}  // namespace
}  // namespace binrelay::harness
