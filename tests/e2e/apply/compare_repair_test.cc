// binrelay diff --schema and --fix, and its progress bar.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/apply/finish_rig.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using enum Series;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

class DiffRepairTest : public FinishRig {
 protected:
  // Returns what diff said before. The script must be harmless when it is run twice.
  std::string Repair(const Arguments& flags = {}) {
    const Outcome before = Run(Concat({"diff", "--fix", dir_ / "fix.sql"}, flags));
    EXPECT_EQ(before.status, 1) << before.err;
    for (int run = 0; run < 2; ++run)
      CheckedOutput(RunMysql(kMySql84, target().root(), ReadFile(dir_ / "fix.sql")));
    return before.out;
  }

  TempDir dir_;
};

TEST_F(DiffRepairTest, SchemaDifferencesCountOnlyWithTheFlag) {
  USE_SOURCE(kMySql57);
  OnSource({"CREATE TABLE parent (id INT PRIMARY KEY)",
            "CREATE TABLE t (id INT PRIMARY KEY, p INT, n INT DEFAULT 1, s VARCHAR(9), "
            "twice INT AS (n * 2), UNIQUE KEY (s), FOREIGN KEY (p) REFERENCES parent (id))",
            "CREATE VIEW v AS SELECT 1"});
  migration().WaitUntilApplied();
  EXPECT_EQ(CheckedOutput(Run({"diff", "--schema"})), "tables: 2; rows: 0; differences: 0\n");
  OnSource({"CREATE PROCEDURE p() SELECT 1"});
  ExecuteOnTarget({"ALTER TABLE brt.t DROP KEY s", "ALTER TABLE brt.t MODIFY s VARCHAR(8)",
                   "ALTER TABLE brt.t ALTER n SET DEFAULT 2", "ALTER TABLE brt.t ADD more INT",
                   "ALTER TABLE brt.t MODIFY twice INT AS (n + 2)",
                   "ALTER TABLE brt.t DROP FOREIGN KEY t_ibfk_1", "DROP VIEW brt.v"});
  EXPECT_THAT(CheckedOutput(Run({"diff"})),
              AllOf(HasSubstr("note: brt.t: the target lacks the index s\n"),
                    EndsWith("differences: 0\n")));
  const Outcome counted = Run({"diff", "--schema"});
  EXPECT_EQ(counted.status, 1);
  for (const char* line :
       {"brt.t: the column n should be int NULL DEFAULT '1', and",
        "the target has int NULL DEFAULT '2'\n", "brt.t: the column s should be varchar(9)",
        "brt.t: the column twice should be", "brt.t: only the target has the column more\n",
        "lacks CONSTRAINT `t_ibfk_1` FOREIGN KEY", "the target lacks the procedure brt.p\n",
        "the target lacks the view brt.v\n", "only the target has the index p\n",
        TargetIsTidb() ? "differences: 8\n" : "differences: 9\n"}) {
    EXPECT_THAT(counted.out, HasSubstr(line));
  }
}

TEST_F(DiffRepairTest, NoFalseAlarmBetweenUnlikeServers) {
  for (const auto& [from, to] : {std::pair(kMySql57, kMySql84), std::pair(kMariaDb, kMySql84),
                                 std::pair(kMySql84, kMariaDb)}) {
    SCOPED_TRACE(NameOf(from) + " to " + NameOf(to));
    REQUIRE_SERIES(from);
    REQUIRE_SERIES(to);
    UseServers(from, to);
    OnSource(
        {R"(CREATE TABLE t (
        id INT(5) UNSIGNED ZEROFILL PRIMARY KEY AUTO_INCREMENT, flag BOOL NOT NULL DEFAULT TRUE,
        f FLOAT DEFAULT 1.2345678, d DOUBLE DEFAULT 1e20, m DECIMAL(6,2) DEFAULT -1.5,
        bits BIT(4) DEFAULT 5, raw VARBINARY(4) DEFAULT X'4142', y YEAR DEFAULT 2001, j JSON,
        e ENUM('é', 'it''s') DEFAULT 'é' COMMENT 'a ''note''', l TEXT CHARSET latin1,
        at TIMESTAMP(3) NOT NULL DEFAULT NOW(3) ON UPDATE NOW(3), day DATE DEFAULT '2020-1-2',
        s VARCHAR(20) CHARSET utf8 DEFAULT '', low VARCHAR(9) AS (LCASE(SUBSTRING(s, 1, 2))),
        odd INT AS (IF(m != 0, MOD(m, 2), LENGTH(CAST(m AS CHAR)))) STORED,
        KEY (s(4), day DESC), FULLTEXT (l), CHECK (m BETWEEN -5 AND 5 OR s IS NULL)))",
         R"(CREATE TABLE parts (id INT, day DATE) ENGINE = InnoDB PARTITION BY RANGE (YEAR(day))
            (PARTITION old VALUES LESS THAN (2000), PARTITION new VALUES LESS THAN MAXVALUE))",
         "CREATE TABLE hashed (id INT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 3",
         "CREATE TABLE plain (a CHAR(2)) ENGINE = MyISAM",
         "CREATE TABLE child (p INT(5) UNSIGNED, FOREIGN KEY (p) REFERENCES t (id))",
         "RENAME TABLE child TO renamed"});
    migration().WaitUntilApplied();
    EXPECT_EQ(Run({"diff", "--schema"}).out, "tables: 5; rows: 0; differences: 0\n");
  }
}

TEST_F(DiffRepairTest, FixMakesTheRowsEqual) {
  USE_SOURCE(kMySql57);
  OnSource(
      {R"(CREATE TABLE bits (id INT PRIMARY KEY AUTO_INCREMENT, f FLOAT, b BLOB,
          l TEXT CHARSET latin1, s TEXT, at TIMESTAMP(6) NULL, j JSON, e ENUM('a', 'b'), w BIT(9),
          twice DOUBLE AS (f * 2) STORED))",
       "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO', time_zone = '+02:00'",
       R"(INSERT INTO bits VALUES (0, 1.2345678, X'000d0a1a5c27ff3b0a', 'crème', 'a\r\n;\\g ''🦉',
          '2020-01-01 01:02:03.000004', '{"k": [1.5, "\\r"]}', 'b', 257, DEFAULT))",
       "CREATE TABLE swapped (id INT PRIMARY KEY, u INT UNIQUE)",
       "INSERT INTO swapped SELECT n, n FROM (" + SelectNumbers(4) + ") numbers WHERE n < 1200",
       "CREATE TABLE cased (k VARCHAR(9) PRIMARY KEY)", "INSERT INTO cased VALUES ('A'), ('b')",
       "CREATE TABLE keyless (a INT, j JSON)",
       "INSERT INTO keyless VALUES (1, '1'), (1, '1'), (1, '2'), (NULL, NULL), (2, '3')",
       "CREATE TABLE parent (id INT PRIMARY KEY, n INT)", "INSERT INTO parent VALUES (1, 1)",
       "CREATE TABLE child (p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE)",
       "INSERT INTO child VALUES (1)"});
  migration().WaitUntilApplied();
  ExecuteOnTarget(
      {"DELETE FROM brt.bits", "UPDATE brt.swapped SET u = -1 - u",
       "UPDATE brt.swapped SET u = 1200 + u", "INSERT INTO brt.swapped VALUES (-1, -1)",
       "UPDATE brt.cased SET k = 'a' WHERE k = 'A'", "DELETE FROM brt.keyless WHERE a = 1 LIMIT 1",
       "INSERT INTO brt.keyless VALUES (NULL, NULL), (1, '9')", "UPDATE brt.parent SET n = 2"});
  EXPECT_THAT(Repair(), EndsWith("differences: 1208\n"));
  EXPECT_EQ(CheckedOutput(Run({"diff"})), "tables: 6; rows: 1210; differences: 0\n");
  EXPECT_TRUE(SameValues(source().root(), target().root()));
  EXPECT_EQ(OnTarget("SELECT HEX(b) FROM brt.bits WHERE id = 0"), "000D0A1A5C27FF3B0A");
}

TEST_F(DiffRepairTest, FixFillsAMergedTableAndSaysWhatItLeavesOut) {
  USE_SERVERS(kMySql57, kMySql84);
  OnSource({"CREATE TABLE part_1 (id INT PRIMARY KEY)", "CREATE TABLE part_2 LIKE part_1",
            "CREATE TABLE watched (a INT)", "CREATE TABLE lost (a INT)",
            "INSERT INTO part_1 VALUES (1), (3)", "INSERT INTO part_2 VALUES (2), (4)",
            "INSERT INTO watched VALUES (1)"});
  WriteFile(dir_ / "routes.toml", "[[route]]\nfrom = 'brt.part_*'\nto = 'brt.whole'\n");
  migration({"--config", dir_ / "routes.toml"}).WaitUntilApplied();
  ExecuteOnTarget({"UPDATE brt.whole SET id = id + 10 WHERE id > 2", "DROP TABLE brt.lost",
                   "DELETE FROM brt.watched",
                   "CREATE TRIGGER brt.g BEFORE INSERT ON brt.watched FOR EACH ROW SET NEW.a = 5"});
  EXPECT_THAT(Repair({"--config", dir_ / "routes.toml"}),
              AllOf(HasSubstr("the fix leaves out brt.lost, since the target lacks the table"),
                    HasSubstr("the fix leaves out brt.watched, since its triggers")));
  EXPECT_EQ(Cells(target().sql(), "SELECT id FROM brt.whole ORDER BY id"), "1;2;3;4;");
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.watched"), "0");
  EXPECT_THAT(Run({"diff", "--fix", dir_ / "no/folder"}).err, HasSubstr("creating "));
}

TEST_F(DiffRepairTest, OnlyATerminalGetsAProgressBar) {
  USE_SOURCE(kMySql57);
  OnSource({"CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1), (2)"});
  migration().WaitUntilApplied();
  EXPECT_EQ(Run({"diff"}).err, "");
  const std::string diff = fmt::format("{} diff --source {} --target {}", RelayProgram(),
                                       source().root().Url(), target().root().Url());
  EXPECT_THAT(CheckedOutput(RunCommand({{"script", "-qec", diff, "/dev/null"}})),
              HasSubstr("100%  2 of about 2 rows\x1b[K\r\x1b[Ktables: 1;"));
}

}  // namespace
}  // namespace binrelay::harness
