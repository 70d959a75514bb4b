// The target computes generated columns itself, and must get what the source got.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/apply/small_dump.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long statements span several literals.
namespace binrelay::harness {
namespace {

using testing::HasSubstr;

// Clocks go forward on 2024-03-31 and back on 2024-10-27, both at 01:00 UTC.
constexpr const char* kSeasonalZone = "Test/Seasons";

void AddSeasonalZone(const Endpoint& server) {
  Client client(server);
  RunAll(client,
         {"SET sql_log_bin = 0", "REPLACE INTO mysql.time_zone VALUES (9000, 'N')",
          fmt::format("REPLACE INTO mysql.time_zone_name VALUES ('{}', 9000)", kSeasonalZone),
          "REPLACE INTO mysql.time_zone_transition_type VALUES (9000, 0, 3600, 0, 'W'), (9000, 1, "
          "7200, 1, 'S')",
          "REPLACE INTO mysql.time_zone_transition VALUES (9000, 1711846800, 1), (9000, "
          "1729990800, 0)"});
}

struct ZonedServers : Servers {
  ZonedServers(Series from, Series to) : Servers{Server(from), TargetServer(to)} {
    AddSeasonalZone(source.root());
    AddSeasonalZone(target.root());
  }
};

template <Series kFrom, Series kTo>
struct ZonedPair : ZonedServers {
  static constexpr Series kSource = kFrom, kTarget = kTo;
  ZonedPair() : ZonedServers(kFrom, kTo) {}
};

template <class Pair>
class GeneratedTest : public SharedTest<Pair> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(Pair::kSource);
    REQUIRE_SERIES(Pair::kTarget);
    SKIP_ON_TIDB("it sets global variables");
    servers().Reset();
    SetZone("+08:00");
  }

  static Servers& servers() { return SharedTest<Pair>::world(); }
  static void OnSource(const std::vector<std::string>& sql) { RunAll(servers().source.sql(), sql); }
  static std::string OnTarget(const std::string& sql) { return servers().target.sql().Value(sql); }
  static void SetZone(const std::string& zone) {
    const std::string set =
        fmt::format("SET GLOBAL time_zone = '{0}', SESSION time_zone = '{0}'", zone);
    servers().source.Execute(set);
    servers().target.Execute(set);
  }

  static MigrationOptions Snapshot(const std::string& toml = "") {
    return {.flags = {"--snapshot", "--workers", "2"},
            .source_url = servers().source.root().Url(),
            .source_toml = toml};
  }
  static Outcome Diff() {
    return RunBinrelay({"diff", "--source", servers().source.root().Url(), "--target",
                        servers().target.root().Url(), "--name", servers().target.checkpoint()});
  }

  static void ExpectEqualByBinlogAndBySnapshot() {
    for (const MigrationOptions& options : {MigrationOptions(), Snapshot()}) {
      SCOPED_TRACE(options.flags.empty() ? "by binlog" : "by snapshot");
      servers().target.Clear();
      Migration migration(servers(), options);
      EXPECT_TRUE(migration.Converges());
      EXPECT_THAT(Diff().out, HasSubstr("differences: 0"));
    }
  }

  static void CreateTables() {
    const std::string columns =
        "at TIMESTAMP(3) NULL, n INT, day DATE AS (DATE(at)) STORED, minutes INT AS (HOUR(at) * 60 "
        "+ MINUTE(at)) STORED";
    OnSource({"CREATE TABLE t (id INT PRIMARY KEY, " + columns + ")",
              "CREATE TABLE bare (id INT, " + columns + ")",
              "CREATE TABLE by_time (id INT, " + columns + ", UNIQUE (at))"});
  }
  static void OnEachTable(const std::string& format) {
    for (const char* table : {"t", "bare", "by_time"}) {
      OnSource({fmt::format(fmt::runtime(format), table)});
    }
  }

  static void WriteInManyZones() {
    CreateTables();
    int id = 0;
    for (const char* zone : {"+08:00", "-03:30", "+00:00", "+05:45", "+13:00", kSeasonalZone}) {
      OnSource({fmt::format("SET time_zone = '{}'", zone)});
      OnEachTable(
          fmt::format("INSERT INTO {{}} (id, at) VALUES ({}, '2024-03-02 01:00:00.5'), ({}, "
                      "'2024-07-02 23:59')",
                      id + 1, id + 2));
      OnEachTable(fmt::format("UPDATE {{}} SET n = 1 WHERE id = {}", id));
      id += 2;
    }
    OnEachTable("UPDATE {} SET at = at + INTERVAL 23 HOUR WHERE id = 3");
    OnEachTable("DELETE FROM {} WHERE id = 5");
    OnSource({"SET sql_mode = ''"});
    OnEachTable("INSERT INTO {} (id, at) VALUES (98, 0), (99, NULL)");
  }

  // 02:30 comes twice that night. A statement can name the second only through the clock.
  static void WriteInTheRepeatedHour() {
    SetZone(kSeasonalZone);
    CreateTables();
    OnSource(
        {"CREATE TABLE span (at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP PRIMARY KEY, till "
         "TIMESTAMP NULL, hours INT AS (TIMESTAMPDIFF(HOUR, at, till)) STORED)",
         "INSERT INTO span (at, till) VALUES ('2024-01-01 12:00', '2024-07-01 12:00')"});
    for (const char* table : {"t", "bare", "by_time"}) {
      OnSource({fmt::format("ALTER TABLE {} MODIFY at TIMESTAMP(3) NULL DEFAULT NOW(3)", table)});
    }
    for (const int id : {1, 2}) {
      OnSource({fmt::format("SET timestamp = {}", 1729989000 + 3600 * (id - 1)),
                "INSERT INTO span (till) VALUES ('2024-12-01 12:00')"});
      OnEachTable(fmt::format("INSERT INTO {{}} (id) VALUES ({})", id));
    }
    OnEachTable("UPDATE {} SET n = id");
    OnSource({"SET timestamp = 1729992660"});
    OnEachTable("INSERT INTO {} (id) VALUES (3)");
    OnEachTable("DELETE FROM {} WHERE id = 3");
    OnSource({"UPDATE span SET till = '2024-12-02 12:00' WHERE UNIX_TIMESTAMP(at) = 1729992600"});
  }
};

using GeneratedColumnsTest = GeneratedTest<ZonedPair<Series::kMySql84, Series::kMySql84>>;

TEST_F(GeneratedColumnsTest, ADayIsTheSourcesAndDiffSeesWhenItIsNot) {
  CreateTables();
  OnEachTable("INSERT INTO {} (id, at) VALUES (1, '2024-03-02 01:00'), (2, '2024-03-02 09:00')");
  OnEachTable("UPDATE {} SET at = '2024-03-05 02:00' WHERE id = 2");
  {
    Migration migration(servers());
    EXPECT_TRUE(migration.Converges());
    EXPECT_TRUE(migration.NeverFellBack());
  }
  ExpectEqualByBinlogAndBySnapshot();
  EXPECT_EQ(OnTarget("SELECT day FROM brt.t WHERE id = 1"), "2024-03-02");

  Client in_utc(servers().target.root());
  RunAll(in_utc, {"SET time_zone = '+00:00'", "UPDATE brt.t SET day = DEFAULT WHERE id = 1"});
  EXPECT_THAT(Diff().out,
              HasSubstr("day is '2024-03-02' on the source and '2024-03-01' on the target"));
}

TEST_F(GeneratedColumnsTest, SessionsMayUseManyZones) {
  WriteInManyZones();
  ExpectEqualByBinlogAndBySnapshot();
}

TEST_F(GeneratedColumnsTest, MinimalImagesKeepWhatTheSourceKept) {
  OnSource({"SET binlog_row_image = 'MINIMAL'"});
  WriteInManyZones();
  EXPECT_TRUE(Migration(servers()).Converges());
}

TEST_F(GeneratedColumnsTest, TheRepeatedHourKeepsItsTwoInstants) {
  WriteInTheRepeatedHour();
  ExpectEqualByBinlogAndBySnapshot();
  EXPECT_EQ(
      OnTarget("SELECT GROUP_CONCAT(UNIX_TIMESTAMP(at), ' ', minutes ORDER BY id) FROM brt.t"),
      "1729989000.000 150,1729992600.000 150");
}

TEST_F(GeneratedColumnsTest, ManyRowsKeepTheirValuesThroughAStagingTable) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, h INT AS (HOUR(at)) STORED)",
            "INSERT INTO t (id, at) SELECT n, '2024-03-01' + INTERVAL n HOUR FROM (" +
                SelectNumbers(3) + ") numbers",
            "SET time_zone = '-05:00'", "UPDATE t SET h = DEFAULT WHERE id % 97 = 0",
            "CREATE TABLE constant (answer INT AS (42))", "INSERT INTO constant VALUES (), ()"});
  EXPECT_TRUE(
      Migration(servers(), Snapshot("[[route]]\nfrom = 'br*.*'\nto = 'brt.*'")).Converges());
}

// A query that the index covers shows its entries, and computes nothing.
TEST_F(GeneratedColumnsTest, IndexesOfVirtualColumnsAreThoseOfTheSourcesZone) {
  for (const char* zone : {"+08:00", kSeasonalZone}) {
    servers().Reset();
    SetZone(zone);
    OnSource(
        {"CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, h INT AS (HOUR(at)), KEY (h), "
         "KEY days ((DAYOFMONTH(at))))",
         "INSERT INTO t (id, at) VALUES (1, '2024-03-02 00:30'), (2, '2024-03-02 02:00'), (3, "
         "'2024-07-02 03:00')",
         "UPDATE t SET at = '2024-07-02 00:30' WHERE id = 2", "DELETE FROM t WHERE id = 3",
         "SET binlog_row_image = 'MINIMAL'",
         "INSERT INTO t (id, at) VALUES (4, '2024-07-03 04:00'), (5, '2024-07-03 05:00')",
         "UPDATE t SET at = '2024-12-02 06:00' WHERE id = 4", "DELETE FROM t WHERE id = 5"});
    for (const MigrationOptions& options : {MigrationOptions(), Snapshot()}) {
      SCOPED_TRACE(fmt::format("{}, {} flags", zone, options.flags.size()));
      servers().target.Clear();
      Migration(servers(), options).WaitUntilApplied();
      EXPECT_EQ(OnTarget("SELECT GROUP_CONCAT(id, '=', h ORDER BY id) FROM brt.t FORCE INDEX (h) "
                         "WHERE h >= 0"),
                "1=0,2=0,4=6");
      EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t FORCE INDEX (days) WHERE DAYOFMONTH(at) = 2"),
                "3");
      EXPECT_EQ(servers().target.sql().Query("CHECK TABLE brt.t").at(0).at("Msg_text"), "OK");
    }
  }
}

TEST_F(GeneratedColumnsTest, ACascadeKeepsSuchAnIndexWhole) {
  for (const char* zone : {"+08:00", kSeasonalZone}) {
    SCOPED_TRACE(zone);
    servers().Reset();
    SetZone(zone);
    OnSource({"CREATE TABLE top (id INT PRIMARY KEY, at TIMESTAMP NULL)",
              "CREATE TABLE middle (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES top (id) ON "
              "DELETE CASCADE)",
              "CREATE TABLE Leaf (id INT PRIMARY KEY, at TIMESTAMP NULL, h INT AS (HOUR(at)), KEY "
              "(h), FOREIGN KEY (id) REFERENCES middle (id) ON DELETE CASCADE)",
              "INSERT INTO top VALUES (1, '2024-03-02 01:00'), (2, '2024-07-02 01:00')",
              "INSERT INTO middle VALUES (1), (2)", "INSERT INTO Leaf (id, at) SELECT * FROM top",
              "DELETE FROM top WHERE id = 1"});
    EXPECT_TRUE(Migration(servers()).Converges());
    EXPECT_EQ(
        OnTarget("SELECT GROUP_CONCAT(id, '=', h) FROM brt.Leaf FORCE INDEX (h) WHERE h >= 0"),
        "2=1");
    EXPECT_THAT(servers().target.server().Log(),
                testing::Not(HasSubstr("was not found on update")));
  }
}

TEST_F(GeneratedColumnsTest, AnIndexThatASessionOfAnotherZoneHasWrittenStopsTheApplier) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, h INT AS (HOUR(at)), KEY (h))",
            "SET time_zone = '+01:00'", "INSERT INTO t (id, at) VALUES (1, '2024-03-02 01:00')"});
  Migration migration(servers());
  EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("does not compute a generated column (h)"));
  servers().target.Execute("ALTER TABLE brt.t DROP KEY h");
  migration.Decide({"resume"});
  EXPECT_TRUE(migration.Converges());
}

TEST_F(GeneratedColumnsTest, OtherGlobalSettingsAreTheSources) {
  OnSource(
      {"SET GLOBAL lc_time_names = 'de_DE', GLOBAL div_precision_increment = 9, GLOBAL "
       "default_week_format = 3",
       "SET lc_time_names = 'de_DE', div_precision_increment = 9, default_week_format = 3",
       "CREATE TABLE t (id INT PRIMARY KEY, d DATE, name VARCHAR(20) AS (DATE_FORMAT(d, '%M')) "
       "STORED, week INT AS (WEEK(d)) STORED, third VARCHAR(30) AS (id / 3) STORED)",
       "INSERT INTO t (id, d) VALUES (1, '2024-03-02')"});
  ExpectEqualByBinlogAndBySnapshot();
  EXPECT_EQ(OnTarget("SELECT CONCAT_WS(' ', name, week, third) FROM brt.t"), "März 9 0.333333333");
  OnSource(
      {"SET GLOBAL lc_time_names = DEFAULT, GLOBAL div_precision_increment = DEFAULT, GLOBAL "
       "default_week_format = DEFAULT"});
}

TEST_F(GeneratedColumnsTest, AValueThatTheTargetCannotComputeStopsUntilItsColumnIsPlain) {
  OnSource(
      {"CREATE TABLE t (id INT PRIMARY KEY, d DATE, name VARCHAR(20) AS (DATE_FORMAT(d, '%M')) "
       "STORED)",
       "SET lc_time_names = 'fr_FR'", "INSERT INTO t (id, d) VALUES (1, '2024-03-02')"});
  for (const MigrationOptions& options : {MigrationOptions(), Snapshot()}) {
    servers().target.Clear();
    Migration migration(servers(), options);
    EXPECT_THAT(migration.WaitUntilStopped(),
                HasSubstr("does not compute a generated column (name)"));
    servers().target.Execute("ALTER TABLE brt.t MODIFY name VARCHAR(20)");
    migration.Decide({"resume"});
    migration.WaitUntilApplied();
    EXPECT_EQ(OnTarget("SELECT name FROM brt.t"), "mars");
  }
}

TEST_F(GeneratedColumnsTest, AZoneThatTheTargetLacksStopsOnlyWhatNeedsIt) {
  OnSource({"SET sql_log_bin = 0",
            "REPLACE INTO mysql.time_zone_name VALUES ('Test/Unknown', 9000)",
            "SET sql_log_bin = 1", "SET GLOBAL time_zone = 'Test/Unknown'"});
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, day DATE AS (DATE(at)) STORED)",
            "CREATE TABLE indexed (at TIMESTAMP NULL, h INT AS (HOUR(at)), KEY (h))",
            "INSERT INTO t (id, at) VALUES (1, '2024-03-02 01:00')",
            "INSERT INTO indexed (at) VALUES ('2024-03-02 01:00')"});
  Migration migration(servers());
  EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("load the target's time zone tables"));
  EXPECT_EQ(OnTarget("SELECT day FROM brt.t"), "2024-03-02");
}

TEST_F(GeneratedColumnsTest, ALoadComputesInTheSourcesZone) {
  std::string rows = "('2024-10-27 00:30:00'),('2024-10-27 01:30:00')";
  for (int i = 0; i < 150; ++i) rows += ",('2024-03-01 17:00:00')";
  const SmallDump dump(
      "brt", "t", "at TIMESTAMP NULL, there DATETIME AS (at) STORED",
      "/*!40103 SET TIME_ZONE='+00:00' */;\nINSERT INTO t (at) VALUES " + rows + ";\n");
  const auto load = [&](const Arguments& flags) {
    servers().target.Clear();
    CheckedOutput(RunBinrelay(
        Concat({"load", "--dump", dump.path(), "--target", servers().target.root().Url()}, flags)));
    return OnTarget(
        "SELECT GROUP_CONCAT(DISTINCT UNIX_TIMESTAMP(at), ' ', there ORDER BY at) FROM brt.t");
  };
  const std::string at_eight =
      "1709312400 2024-03-02 01:00:00,1729989000 2024-10-27 08:30:00,1729992600 2024-10-27 "
      "09:30:00";
  EXPECT_EQ(load({}), at_eight);
  EXPECT_EQ(load({"--time-zone", kSeasonalZone}),
            "1709312400 2024-03-01 18:00:00,1729989000 2024-10-27 02:30:00,1729992600 2024-10-27 "
            "02:30:00");

  const TempDir config;
  WriteFile(config / "c.toml",
            fmt::format("[[source]]\nurl = '{}'\n", servers().source.root().Url()));
  servers().target.Execute("SET GLOBAL time_zone = '-02:00'");
  EXPECT_EQ(load({"--config", config / "c.toml"}), at_eight);
}

TEST_F(GeneratedColumnsTest, ATableMayHaveNoOtherColumns) {
  OnSource({"CREATE TABLE constant (answer INT AS (42))", "INSERT INTO constant VALUES (), (), ()",
            "CREATE TABLE kept (answer INT AS (42) STORED)", "INSERT INTO kept VALUES (), ()",
            "DELETE FROM constant LIMIT 1", "DELETE FROM kept LIMIT 1"});
  ExpectEqualByBinlogAndBySnapshot();
  servers().target.Execute("DELETE FROM brt.constant LIMIT 1");
  EXPECT_THAT(Diff().out, HasSubstr("brt.constant: 2 on the source and 1 on the target"));
}

TEST_F(GeneratedColumnsTest, EveryKindOfStoredValuePassesItsCheck) {
  OnSource(
      {"CREATE TABLE t (id BIT(9) PRIMARY KEY, n INT, f FLOAT AS (n / 3) STORED, d DOUBLE AS (n "
       "/ 7e0) STORED, m DECIMAL(9,2) AS (n / 3) STORED, b BINARY(4) AS (n) STORED, bits BIT(12) "
       "AS (n) STORED, e ENUM('x','y') AS (IF(n > 1, 'y', 'x')) STORED, s SET('x','y') AS "
       "('x,y') STORED, j JSON AS (JSON_OBJECT('n', n / 4, 'é', 1e0)) STORED, l CHAR(9) CHARACTER "
       "SET latin1 AS (CONCAT(CHAR(233 USING latin1), n)) STORED, p POINT AS (POINT(n, 1)) STORED, "
       "y "
       "YEAR AS (2000 + n) STORED, tm TIME(2) AS (SEC_TO_TIME(n / 8)) STORED, dt DATETIME, ts "
       "TIMESTAMP AS (dt) STORED NULL)",
       "INSERT INTO t (id, n, dt) VALUES (1, 1, '2024-03-02 01:00'), (300, 20, NULL), (3, NULL, "
       "NULL)",
       "UPDATE t SET n = n + 1", "UPDATE t SET n = n - 1"});
  ExpectEqualByBinlogAndBySnapshot();
}

using GeneratedColumnsOnMariaDbTest = GeneratedTest<ZonedPair<Series::kMariaDb, Series::kMariaDb>>;
using GeneratedColumnsOn57Test = GeneratedTest<ZonedPair<Series::kMySql57, Series::kMySql57>>;

TEST_F(GeneratedColumnsOnMariaDbTest, SessionsMayUseManyZones) {
  WriteInManyZones();
  ExpectEqualByBinlogAndBySnapshot();
}

TEST_F(GeneratedColumnsOnMariaDbTest, TheRepeatedHourKeepsItsTwoInstants) {
  WriteInTheRepeatedHour();
  ExpectEqualByBinlogAndBySnapshot();
}

TEST_F(GeneratedColumnsOn57Test, SessionsMayUseManyZones) {
  WriteInManyZones();
  ExpectEqualByBinlogAndBySnapshot();
}

}  // namespace
}  // namespace binrelay::harness
// NOLINTEND(bugprone-suspicious-missing-comma)
