// Sources and targets that read the same DDL differently.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <regex>

#include "tests/e2e/apply/pairs.h"
#include "tests/harness/os/files.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long statements span several literals.
namespace binrelay::harness {
namespace {

using enum Series;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class UnlikeTest : public PairTest {
 protected:
  Outcome Check(const Arguments& flags = {}) {
    return RunBinrelay(Concat(
        {"check", "--source", source().root().Url(), "--target", target().root().Url()}, flags));
  }
};

TEST_F(UnlikeTest, TheCasesEndEqualByBinlogAndBySnapshot) {
  const std::map<std::string, Series> series = {
      {"5.7", kMySql57}, {"8.0", kMySql80}, {"8.4", kMySql84}, {"maria", kMariaDb}};
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(SourcePath("tests/cases/unlike"))) {
    const std::string script = ReadFile(file.path());
    std::smatch servers;
    ASSERT_TRUE(std::regex_search(script, servers, std::regex("Servers: (\\S+) -> (\\S+)")))
        << file.path();
    for (const Arguments& flags : {Arguments(), Arguments{"--snapshot"}}) {
      if (!flags.empty() && script.find("ENGINE=") != std::string::npos)
        continue;  // It has no snapshots.
      SCOPED_TRACE(file.path().stem().string() + (flags.empty() ? "" : " by snapshot"));
      USE_PAIR(series.at(servers[1]), series.at(servers[2]));
      CheckedOutput(RunMysql(source().series(), source().root(), script, {"--comments"}));
      migration(flags);
      EXPECT_TRUE(Converges("c_" + file.path().stem().string()));
    }
    ++count;
  }
  EXPECT_GE(count, 7);
}

TEST_F(UnlikeTest, WhatTheSourceIgnoredHasNoEffect) {
  USE_PAIR(kMySql57, kMySql96);
  OnSource(
      {"CREATE TABLE parent (id INT PRIMARY KEY)",
       "CREATE TABLE child (id INT PRIMARY KEY, p INT REFERENCES parent (id) ON DELETE CASCADE, n "
       "INT CHECK (n > 0))",
       "ALTER TABLE child ADD CONSTRAINT never CHECK (id < 0), ADD q INT REFERENCES parent (id)",
       "CREATE TABLE old (id INT PRIMARY KEY, p INT) ENGINE = MyISAM",
       "ALTER TABLE old ADD FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE",
       "ALTER TABLE old ENGINE = InnoDB", "ALTER TABLE old ADD KEY (p, id)",
       "ALTER TABLE old DROP KEY p",
       "CREATE TABLE grouped (g INT, n INT AUTO_INCREMENT, PRIMARY KEY (g, n)) ENGINE = MyISAM",
       "INSERT INTO grouped (g) VALUES (1), (1), (2)", "INSERT INTO parent VALUES (1)",
       "INSERT INTO child VALUES (1, 1, -1, 5), (2, 9, 0, 5)",
       "INSERT INTO old VALUES (1, 1), (2, 9)", "DELETE FROM parent"});
  EXPECT_TRUE(Converges());
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.child"), "2");
}

TEST_F(UnlikeTest, TheSourcesDefaultEngineCounts) {
  USE_PAIR(kMySql84, kMySql84);
  Server old(kMySql84, {"--default-storage-engine=MyISAM"});
  ResetSource(old);
  RunAll(old.sql(), {"CREATE TABLE a (id INT PRIMARY KEY)",
                     "CREATE TABLE b (id INT PRIMARY KEY, a INT, FOREIGN KEY (a) REFERENCES a (id) "
                     "ON DELETE CASCADE)",
                     "INSERT INTO a VALUES (1)", "INSERT INTO b VALUES (1, 1)", "DELETE FROM a"});
  EXPECT_TRUE(Migration(old, target()).Converges());
}

TEST_F(UnlikeTest, NamesThatTheSourceMadeUpAreFoundLaterAlsoAfterAKill) {
  for (const auto& [from, to] : {std::pair(kMariaDb, kMySql84), {kMySql84, kMariaDb}}) {
    USE_PAIR(from, to);
    OnSource({"CREATE TABLE p (id INT PRIMARY KEY)",
              "CREATE TABLE c (id INT PRIMARY KEY, p INT, n INT, CHECK (n > 0), FOREIGN KEY (p) "
              "REFERENCES p (id) ON DELETE CASCADE)",
              "CREATE TABLE twin LIKE c", "RENAME TABLE c TO d", "INSERT INTO p VALUES (1)",
              "INSERT INTO d VALUES (1, 1, 1)"});
    EXPECT_TRUE(Converges());
    EXPECT_THAT(DefinitionOnTarget("d"), HasSubstr("CHECK"));
    migration().Kill();
    migration().Start();
    OnSource({"ALTER TABLE d DROP FOREIGN KEY d_ibfk_1, DROP KEY p",
              from == kMariaDb ? "ALTER TABLE d DROP CONSTRAINT CONSTRAINT_1"
                               : "ALTER TABLE d DROP CHECK d_chk_1",
              "DELETE FROM p", "INSERT INTO d VALUES (2, 7, -1)"});
    EXPECT_TRUE(Converges());
  }
}

TEST_F(UnlikeTest, MariaDbsFormsAndTypesArrive) {
  for (const Series to : {kMySql84, kMySql57}) {
    USE_PAIR(kMariaDb, to);
    OnSource(
        {"CREATE TABLE t (id INT PRIMARY KEY, u UUID, ip INET6, s VARCHAR(9) COLLATE "
         "utf8mb4_uca1400_ai_ci, long_one TEXT UNIQUE, "
         "z TEXT COMPRESSED, v VARCHAR(9) COLLATE utf8mb4_uca1400_swedish_ai_ci UNIQUE, at "
         "DATETIME(6)) PAGE_COMPRESSED = 0",
         "INSERT INTO t VALUES (1, '123e4567-e89b-12d3-a456-426614174000', '2001:db8::1', 'É', "
         "'a', 'zz', 'a', '2024-01-01 10:00:00.9'), "
         "(2, NULL, '::ffff:10.0.0.1', 'e', 'b', NULL, 'å', NULL)",
         "ALTER TABLE t ADD body TEXT NOT NULL DEFAULT 'none', ADD fresh UUID NOT NULL, ADD twice "
         "INT DEFAULT (id * 2)",
         "ALTER TABLE t ADD IF NOT EXISTS body INT, DROP IF EXISTS absent, ADD INDEX IF NOT EXISTS "
         "i (s), ADD INDEX IF NOT EXISTS v (id)",
         "CREATE OR REPLACE INDEX i ON t (s, id)", "DROP INDEX IF EXISTS absent ON t",
         "ALTER TABLE t WAIT 60 RENAME COLUMN s TO `rank`",
         "CREATE VIEW IF NOT EXISTS w AS SELECT rank, 1 AS groups FROM t",
         "CREATE VIEW IF NOT EXISTS w AS SELECT 1 AS other", "CREATE TABLE e (id INT PRIMARY KEY)",
         "ALTER ONLINE TABLE e ADD n INT", "ALTER TABLE e ADD u UUID DEFAULT uuid()",
         "INSERT INTO e (id) VALUES (1)", "CREATE OR REPLACE TABLE x SELECT id, u FROM t",
         "TRUNCATE x WAIT 60", "SET STATEMENT max_statement_time = 9 FOR CREATE TABLE y (a INT)",
         "UPDATE t SET ip = '::1' WHERE id = 1"});
    EXPECT_TRUE(Converges()) << to;
    EXPECT_EQ(OnTarget("SELECT u FROM brt.t WHERE id = 1"), "123e4567-e89b-12d3-a456-426614174000");
    EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t WHERE `rank` = 'e'"), "2");

    OnSource(
        {"ALTER TABLE t MODIFY at DATETIME"});  // MariaDB cuts the fraction off, which 5.7 cannot.
    if (to == kMySql57) {
      EXPECT_THAT(migration().WaitUntilStopped(), HasSubstr("would convert the column at"));
    } else {
      EXPECT_TRUE(Converges());
    }
  }
}

TEST_F(UnlikeTest, MySql8sFormsArriveOnOlderServers) {
  for (const Series to : {kMySql57, kMariaDb}) {
    USE_PAIR(kMySql84, to);
    OnSource(
        {"CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9) UNIQUE, cs VARCHAR(9) COLLATE "
         "utf8mb4_0900_as_cs UNIQUE, j JSON, "
         "name VARCHAR(9) AS (j->>'$.name'), hidden INT INVISIBLE, u BINARY(16) DEFAULT "
         "(UUID_TO_BIN(UUID())), at DATETIME(1), "
         "CHECK (id > 0), KEY f ((id + 1)), KEY d (s DESC) INVISIBLE)",
         R"(INSERT INTO t (id, s, cs, j, at) VALUES (1, 'a', 'a', '{"name":"x"}', '2024-01-01 10:00:00.9'), (2, 'b', 'A', NULL, NULL))",
         "ALTER TABLE t RENAME COLUMN s TO offset, DROP KEY f, ALTER INDEX d VISIBLE, ALTER CHECK "
         "t_chk_1 NOT ENFORCED",
         "ALTER TABLE t ADD list JSON DEFAULT (JSON_ARRAY(1)), ADD doc JSON NOT NULL, ADD day DATE "
         "DEFAULT (CURRENT_DATE), MODIFY at DATETIME",
         "CREATE VIEW v AS SELECT offset COLLATE utf8mb4_0900_bin AS o, t.j->>'$.name' AS n FROM t",
         "INSERT INTO t (id, offset, doc) VALUES (-1, 'c', '1')"});
    EXPECT_TRUE(Converges()) << to;
    EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t WHERE `offset` = 'A'"), "1");
  }
}

TEST_F(UnlikeTest, OldDefaultsAndWordsKeepTheirMeaning) {
  USE_PAIR(kMySql57, kMySql84);
  OnSource(
      {"SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,NO_AUTO_CREATE_USER', "
       "explicit_defaults_for_timestamp = OFF",
       R"(CREATE TABLE "rank" (id INT UNSIGNED PRIMARY KEY, system TEXT DEFAULT '', a TIMESTAMP, b TIMESTAMP, s CHAR(2) DEFAULT '\', )"
       R"(lead INT AS (id || 0)) CHARSET utf8mb4)",
       "INSERT INTO rank (id) VALUES (3000000000)",
       "ALTER TABLE rank ADD groups TIMESTAMP, ADD window INT DEFAULT 3 FIRST",
       "CREATE VIEW empty AS SELECT window, rank.system, MAX(id) over FROM rank GROUP BY window "
       "DESC, system",
       "SET NAMES latin1",
       "ALTER TABLE rank ADD `gr\xfc\xdf` VARBINARY(2) DEFAULT '\xe9', ADD e ENUM('\xe9') NOT "
       "NULL"});
  EXPECT_TRUE(Converges());
  EXPECT_THAT(DefinitionOnTarget("`rank`"),
              AllOf(HasSubstr("COLLATE=utf8mb4_general_ci"),
                    HasSubstr("`a` timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE")));
}

TEST_F(UnlikeTest, TheModelKnowsSignsAndCharacterSetsThatTheRowsLack) {
  USE_PAIR(kMySql57, kMySql84);
  OnSource({"CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, s VARCHAR(9) CHARSET latin1)"});
  migration().WaitUntilApplied();
  target().Execute("ALTER TABLE brt.t MODIFY id BIGINT, MODIFY s VARCHAR(9) CHARSET utf8mb4");
  OnSource({"INSERT INTO t VALUES (3000000000, 'Ã©')", "ALTER TABLE t ADD n INT",
            "INSERT INTO t VALUES (4000000000, 'é', 1)"});
  EXPECT_TRUE(Converges());
}

TEST_F(UnlikeTest, ATableFromBeforeTheHistoryIsTakenFromTheTarget) {
  USE_PAIR(kMySql57, kMySql84);
  const std::string create =
      "CREATE TABLE brt.t (id INT PRIMARY KEY, a INT, KEY (a)) CHARSET latin1";
  RunAll(target().sql(), {"CREATE DATABASE brt CHARSET latin1", create});
  OnSource({"ALTER DATABASE brt CHARSET latin1", create, "RESET MASTER",
            "ALTER TABLE t ADD rank VARCHAR(3), ADD CHECK (a > 0), ADD KEY (a, id)",
            "ALTER TABLE t DROP KEY a_2", "CREATE TABLE u (s TEXT)",
            "INSERT INTO t VALUES (1, -1, 'é')", "INSERT INTO u VALUES ('é')"});
  EXPECT_TRUE(Converges());
}

TEST_F(UnlikeTest, AColumnIsDroppedThoughTheTargetLacksItsIndexes) {
  USE_PAIR(kMySql57, kMySql84);
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, KEY one (a), KEY two (a, b))"});
  ASSERT_TRUE(Converges());
  target().Execute("ALTER TABLE brt.t DROP KEY one, DROP KEY two");
  OnSource({"ALTER TABLE t DROP a", "INSERT INTO t VALUES (1, 2)"});
  EXPECT_TRUE(Converges());
}

TEST_F(UnlikeTest, AViewsFunctionIsSpelledOutOrFoundByCheck) {
  USE_PAIR(kMySql84, kMySql57);
  OnSource({"CREATE TABLE t (s CHAR(2) PRIMARY KEY)", "INSERT INTO t VALUES ('a'), ('b')",
            "CREATE VIEW v AS SELECT s FROM t WHERE CONCAT(s, 'x') REGEXP '^a'"});
  migration({"--snapshot"});
  EXPECT_TRUE(Converges());
  OnSource({"CREATE VIEW w AS SELECT IS_UUID(s) AS u FROM t"});
  EXPECT_THAT(Check().out, HasSubstr("brt.w: MySQL 5.7 has no function IS_UUID"));
}

TEST_F(UnlikeTest, ValuesFindTheirColumnsWhereTheTargetWasChangedByHand) {
  for (const Series from : {kMySql57, kMySql84}) {
    USE_PAIR(from, kMySql84);
    OnSource({"CREATE TABLE both_sides (id INT PRIMARY KEY, s VARCHAR(5) DEFAULT 'a')",
              "CREATE TABLE wider (id INT PRIMARY KEY)", "CREATE TABLE gone (a INT)"});
    ASSERT_TRUE(Converges());
    RunAll(target().sql(),
           {"ALTER TABLE brt.both_sides ADD f INT, MODIFY s VARCHAR(200) DEFAULT 'a'",
            "ALTER TABLE brt.wider ADD extra INT DEFAULT 7", "DROP TABLE brt.gone"});
    OnSource({"SET sql_log_bin = 0", "ALTER TABLE both_sides ADD f INT", "DROP TABLE gone",
              "SET sql_log_bin = 1", "ALTER TABLE both_sides ADD g INT, ALTER s DROP DEFAULT",
              "INSERT INTO both_sides VALUES (1, 'b', 44, 55)", "ALTER TABLE wider ADD c INT",
              "INSERT INTO wider VALUES (1, 222)", "CREATE TABLE IF NOT EXISTS gone (b INT)",
              "INSERT INTO gone VALUES (3)"});
    migration().WaitUntilApplied();
    EXPECT_EQ(
        OnTarget(
            "SELECT CONCAT_WS(' ', f, g, extra, c, b) FROM brt.both_sides, brt.wider, brt.gone"),
        "44 55 7 222 3");
    EXPECT_THAT(DefinitionOnTarget("both_sides"), HasSubstr("varchar(200)"));
  }
}

TEST_F(UnlikeTest, AnOlderMyIsamTableStillIgnoresAForeignKey) {
  USE_PAIR(kMySql57, kMySql84);
  const std::vector<std::string> both = {"CREATE TABLE brt.p (id INT PRIMARY KEY)",
                                         "CREATE TABLE brt.c (id INT PRIMARY KEY, p INT)"};
  target().Execute("CREATE DATABASE brt");
  RunAll(target().sql(), both);
  OnSource(both);
  OnSource({"ALTER TABLE c ENGINE = MyISAM", "RESET MASTER",
            "ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE",
            "INSERT INTO p VALUES (1)", "INSERT INTO c VALUES (1, 1)", "DELETE FROM p"});
  EXPECT_TRUE(Converges());
}

TEST_F(UnlikeTest, CheckFindsAColumnThatTheTargetsTableLacks) {
  USE_PAIR(kMySql57, kMySql84);
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, a INT)"});
  RunAll(target().sql(), {"CREATE DATABASE brt", "CREATE TABLE brt.t (id INT PRIMARY KEY)"});
  EXPECT_THAT(Check({"--snapshot"}).out, HasSubstr("brt.t lacks the column a"));
}

TEST_F(UnlikeTest, TheModelFollowsWhatIsSkippedOrExcluded) {
  USE_PAIR(kMySql57, kMySql84);
  OnSource({"CREATE TABLE template (id INT PRIMARY KEY)", "CREATE TABLE t LIKE template"});
  migration({"--exclude", "brt.template"}).WaitUntilApplied();
  target().Execute("ALTER TABLE brt.t ADD a INT");
  OnSource({"ALTER TABLE t ADD a INT", "ALTER TABLE t CHANGE a rank INT",
            "INSERT INTO t VALUES (1, 2)", "DROP TABLE template"});
  EXPECT_THAT(migration().WaitUntilStopped(), HasSubstr("Duplicate column"));
  migration().Decide({"skip"});
  EXPECT_TRUE(Converges());
}

TEST_F(UnlikeTest, AModelThatMissedPartOfTheHistoryIsThrownAway) {
  USE_PAIR(kMySql57, kMySql84);
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, a INT)"});
  migration().WaitUntilApplied();
  migration().Kill();
  // As after a time with a release that keeps no model.
  OnSource({"SET sql_log_bin = 0", "ALTER TABLE t MODIFY a INT DEFAULT 5", "SET sql_log_bin = 1"});
  RunAll(target().sql(), {"ALTER TABLE brt.t MODIFY a INT DEFAULT 5",
                          "UPDATE binrelay.checkpoint SET owner = ~owner"});
  migration().Start();
  OnSource({"ALTER TABLE t MODIFY a INT"});
  migration().WaitUntilApplied();
  EXPECT_THAT(DefinitionOnTarget("t"), HasSubstr("`a` int DEFAULT NULL"));
}

TEST_F(UnlikeTest, NumberingRowsWithoutAKeyStopsUnlessAccepted) {
  USE_PAIR(kMySql84, kMySql84);
  const std::string alter = "ALTER TABLE t ADD id INT AUTO_INCREMENT PRIMARY KEY";
  OnSource({"CREATE TABLE empty_one (v INT)",
            "ALTER TABLE empty_one ADD id INT AUTO_INCREMENT PRIMARY KEY",
            "CREATE TABLE filled (v INT)", "INSERT INTO filled VALUES (5), (6)",
            "ALTER TABLE filled MODIFY v INT AUTO_INCREMENT PRIMARY KEY", "CREATE TABLE t (v INT)",
            "INSERT INTO t VALUES (1), (2)", alter});
  EXPECT_THAT(migration().WaitUntilStopped(),
              AllOf(HasSubstr(alter), HasSubstr("numbers the rows")));
  migration().Decide({"replace", alter});
  EXPECT_TRUE(Converges());

  OnSource({"CREATE TABLE zeros (v INT)", "INSERT INTO zeros VALUES (0), (0)",
            "ALTER TABLE zeros MODIFY v INT AUTO_INCREMENT PRIMARY KEY"});
  EXPECT_THAT(migration().WaitUntilStopped(), HasSubstr("numbers the rows that have no value yet"));
}

TEST_F(UnlikeTest, AVolatileDefaultStopsOnlyWhereThereAreRows) {
  USE_PAIR(kMariaDb, kMariaDb);
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY)", "ALTER TABLE t ADD a UUID DEFAULT uuid()",
            "INSERT INTO t (id) VALUES (1)"});
  EXPECT_TRUE(Converges());
  OnSource({"ALTER TABLE t ADD b DOUBLE DEFAULT rand()"});
  EXPECT_THAT(migration().WaitUntilStopped(), HasSubstr("filled by RAND()"));
}

TEST_F(UnlikeTest, AFilterSwallowsOnlyStatementsOfItsOwnKind) {
  USE_PAIR(kMySql84, kMySql84);
  for (const char* change :
       {"INSERT INTO t VALUES (2, 0)", "DELETE FROM t", "REPLACE INTO t VALUES (1, 5)",
        "INSERT INTO t VALUES (2, 0) ON DUPLICATE KEY UPDATE v = 2"}) {
    Use(kMySql84, kMySql84);
    OnSource({"CREATE TABLE t (id INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (1, 0)",
              "SET binlog_format = STATEMENT", "UPDATE t SET v = 1", change});
    Migration filtered(source(), target(),
                       {.source_toml = "[[filter]]\nmatch = '*.*'\nignore = ['update']\n"});
    EXPECT_THAT(filtered.WaitUntilStopped(), HasSubstr(std::string("not as rows: ") + change));
  }
}

TEST_F(UnlikeTest, CheckNamesEachDefinitionThatWouldStopInOneLine) {
  USE_PAIR(kMariaDb, kMySql84);
  OnSource({"CREATE TABLE fine (id UUID PRIMARY KEY, n INT, KEY (n))",
            "CREATE TABLE child (id INT PRIMARY KEY, n INT REFERENCES fine (n))",
            "CREATE VIEW good AS SELECT id AS the_only_column FROM fine"});
  const Outcome passed = Check({"--snapshot"});
  EXPECT_EQ(passed.status, 0) << passed.out;
  EXPECT_THAT(passed.out, AllOf(HasSubstr("the UUID column id holds its values as text"),
                                Not(HasSubstr("the_only_column"))));

  OnSource({"CREATE SEQUENCE counter",
            "CREATE TABLE versioned (id INT PRIMARY KEY) WITH SYSTEM VERSIONING",
            "CREATE TABLE gone (a INT)", "CREATE VIEW stale AS SELECT a FROM gone",
            "DROP TABLE gone", "CREATE FUNCTION f() RETURNS INT DETERMINISTIC RETURN 1",
            "CREATE VIEW calls AS SELECT f() AS n",
            "CREATE TABLE aged (id INT PRIMARY KEY, at DATE, days INT AS (DATEDIFF(NOW(), at)))",
            "CREATE TABLE periods (id INT PRIMARY KEY, a DATE, b DATE, PERIOD FOR p (a, b))"});
  const Outcome failed = Check({"--snapshot", "--exclude", "brt.fine"});
  EXPECT_EQ(failed.status, 1);
  for (const char* table : {"counter", "versioned", "aged", "periods", "child"}) {
    EXPECT_THAT(failed.out,
                HasSubstr(fmt::format("fault: MySQL 8.4.2 cannot take brt.{}:", table)));
  }
  // A snapshot brings a view's functions, and goes on without a view that it cannot make.
  EXPECT_THAT(failed.out, AllOf(HasSubstr("advice: MySQL 8.4.2 cannot take brt.stale:"),
                                HasSubstr("advice: MySQL 8.4.2 cannot take brt.good:"),
                                Not(HasSubstr("cannot take brt.calls"))));
}

}  // namespace
}  // namespace binrelay::harness
// NOLINTEND(bugprone-suspicious-missing-comma)
