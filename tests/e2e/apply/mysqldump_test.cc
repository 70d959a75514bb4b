// binrelay load, on what the real mysqldump and mariadb-dump write.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/e2e/apply/dump_formats.h"
#include "tests/e2e/apply/pairs.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

class MysqldumpTest : public PairTest {
 protected:
  // The trigger and the procedure hold what would be rows if their bodies were read as statements.
  void CreateApplication() {
    source().Execute(
        "CREATE TABLE t (id INT PRIMARY KEY, l VARCHAR(20) CHARACTER SET latin1, s TEXT CHARACTER "
        "SET utf8mb4, e ENUM('payé','dû') CHARACTER SET latin1, b BLOB, bits BIT(9), at "
        "TIMESTAMP(3) NULL, d DECIMAL(30,10), twice INT AS (id * 2) STORED, next INT AS (id + 1) "
        "VIRTUAL)");
    source().Execute(
        "INSERT INTO t (id, l, s, e, b, bits, at, d) SELECT n, 'crème', CONCAT('😀'';\\\\\\n-- ', "
        "n), 1 + n % 2, UNHEX(MD5(n)), n, NOW(3), n / 7 FROM (" +
        SelectNumbers(2) + ") numbers");
    OnSource({"CREATE TABLE `odd; é` (`values` INT, s TEXT)",
              "INSERT INTO `odd; é` VALUES (1, ''), (1, ''), (NULL, NULL)",
              "CREATE VIEW z_inner AS SELECT id, s, 'é;' AS c FROM t WHERE id < 50",
              "CREATE VIEW a_outer AS SELECT s, c FROM z_inner WHERE id > 10",
              "CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM t"});
    source().Execute(
        "CREATE TRIGGER audit AFTER UPDATE ON t FOR EACH ROW BEGIN\nDO 1;\nINSERT INTO `odd; é` "
        "VALUES (7, 'it''s');\nEND");
    source().Execute("SET SESSION sql_mode = 'NO_BACKSLASH_ESCAPES'");
    source().Execute(
        "CREATE PROCEDURE p() BEGIN\nDO 'a\\', '\nDELIMITER ;\n';\nINSERT INTO t (id) VALUES "
        "(-1);\nEND");
    source().Execute("SET SESSION sql_mode = DEFAULT");
  }

  std::string Dump(const Arguments& arguments) {
    return CheckedOutput(
        RunMysqldump(source().series(), source().root(),
                     Concat({"--single-transaction", "--routines", "--events"}, arguments)));
  }

  Outcome Load(const std::string& text, const Arguments& flags = {}) {
    WriteFile(path(), text);
    return RunBinrelay(Concat(LoadCommand(path(), target()), flags));
  }

  // The applier must go on from exactly the dump's place.
  void ExpectLoadsAndFollows(const std::string& text) {
    OnSource({"INSERT INTO `odd; é` VALUES (2, 'later')", "UPDATE t SET d = 0 WHERE id = 3"});
    CheckedOutput(Load(text));
    EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.`odd; é`"), "3");
    EXPECT_EQ(
        OnTarget("SELECT COUNT(*) FROM information_schema.triggers WHERE trigger_schema = 'brt'"),
        "0");
    migration().WaitUntilApplied();
    EXPECT_TRUE(SameValues(source().root(), target().root()));
  }

  static std::string Piped(const Arguments& filter, const std::string& text) {
    return CheckedOutput(RunCommand({.arguments = filter, .input = text}));
  }
  std::string path() const { return folder_ / "dump.sql"; }

 private:
  TempDir folder_;
};

TEST_F(MysqldumpTest, OneDatabaseWithoutUse) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  CreateApplication();
  OnSource({"CREATE TABLE hidden (a INT, h INT INVISIBLE, j JSON, p POINT)",
            "INSERT INTO hidden (a, h, j, p) VALUES (1, 5, '{\"é\": [1]}', POINT(1, 2))",
            "CREATE TABLE computed (n INT AS (7) STORED)", "INSERT INTO computed VALUES (), ()"});
  ExpectLoadsAndFollows(Dump({"--source-data=2", "brt"}));
  EXPECT_EQ(OnTarget("SELECT h FROM brt.hidden"), "5");
}

TEST_F(MysqldumpTest, AllDatabasesOf57WithZstd) {
  USE_PAIR(Series::kMySql57, Series::kMySql84);
  CreateApplication();
  OnSource(
      {"CREATE DATABASE brt2", "CREATE TABLE brt2.t (a INT)", "INSERT INTO brt2.t VALUES (4)"});
  ExpectLoadsAndFollows(Piped(
      {"zstd"}, Dump({"--master-data=1", "--hex-blob", "--skip-extended-insert",
                      "--complete-insert", "--default-character-set=utf8mb4", "--all-databases"})));
  EXPECT_EQ(OnTarget("SELECT a FROM brt2.t"), "4");
}

TEST_F(MysqldumpTest, MariaDbWithGzipAndASequence) {
  USE_PAIR(Series::kMariaDb, Series::kMariaDb);
  CreateApplication();
  OnSource({"CREATE SEQUENCE ids NOCACHE", "DO NEXTVAL(ids), NEXTVAL(ids)"});
  ExpectLoadsAndFollows(Piped({"gzip"}, Dump({"--master-data=1", "--gtid", "--databases", "brt"})));
  EXPECT_EQ(OnTarget("SELECT NEXTVAL(brt.ids)"), "3");
}

TEST_F(MysqldumpTest, AGtidSetAloneIsAPosition) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  CreateApplication();
  const std::string as_percona_adds =
      "/*!50717 SELECT COUNT(*) INTO @n FROM information_schema.tables */;\n"
      "/*!50717 PREPARE s FROM @text */;\n/*!50717 EXECUTE s */;\n";
  ExpectLoadsAndFollows(as_percona_adds + Dump({"--set-gtid-purged=COMMENTED", "--skip-comments",
                                                "--databases", "brt"}));
}

// In Shift JIS, the second byte of 表 is a backslash.
TEST_F(MysqldumpTest, HeedsTheCharacterSetAndTheTimeZone) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  OnSource({"CREATE TABLE `漢` (s TEXT, b BLOB, at TIMESTAMP)",
            "INSERT INTO `漢` VALUES ('表', X'955c9527', FROM_UNIXTIME(90000))",
            "SET GLOBAL time_zone = '+05:00'"});
  const std::string text = Dump(
      {"--source-data", "--default-character-set=sjis", "--skip-tz-utc", "--databases", "brt"});
  OnSource({"SET GLOBAL time_zone = DEFAULT"});
  CheckedOutput(Load(text, {"--time-zone", "+05:00"}));
  EXPECT_EQ(OnTarget("SELECT CONCAT_WS(' ', s, HEX(b), UNIX_TIMESTAMP(at)) FROM brt.`漢`"),
            "表 955C9527 90000");
}

TEST_F(MysqldumpTest, TakesAnsiQuotesAndWarnsOfMissingTableOptions) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  OnSource({"CREATE TABLE `a\"b` (s TEXT)", "INSERT INTO `a\"b` VALUES ('\"x\"')"});
  const Outcome outcome = Load(Dump({"--source-data", "--compatible=ansi", "--databases", "brt"}));
  EXPECT_THAT(outcome.err, HasSubstr("no table options for brt.a\"b"));
  EXPECT_EQ(OnTarget("SELECT s FROM brt.`a\"b`"), "\"x\"");
}

TEST_F(MysqldumpTest, RefusesWhatIsNotWholeBeforeItWritesAnything) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  CreateApplication();
  const std::string text = Dump({"--source-data=2", "brt"});
  const std::string packed = Piped({"gzip"}, text);
  const std::string cut = text.substr(0, text.find("UNLOCK TABLES"));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {cut, "no '-- Dump completed' line"},
      {cut + text, "no '-- Dump completed' line"},
      {text.substr(0, text.find("crème")), "truncated inside a statement"},
      {packed.substr(0, packed.size() - 4), "truncated"},
      {"BZh91AY&SY", "compressed with bzip2"},
      {cut + "DELETE FROM t;\n" + text.substr(cut.size()), "load refuses it: DELETE FROM t"},
      {Dump({"--set-gtid-purged=OFF", "brt"}), "no binlog position"},
      {Dump({"--source-data", "--skip-comments", "brt"}), "does not name its database"}};
  for (const auto& [dump, error] : cases) {
    const Outcome outcome = Load(dump);
    EXPECT_EQ(outcome.status, 1) << error;
    EXPECT_THAT(outcome.err, HasSubstr(error));
  }
  EXPECT_TRUE(target().sql().Query("SHOW DATABASES LIKE 'b%'").empty());
}

// The table is larger than a section, and has no key that would stop a repeated row.
TEST_F(MysqldumpTest, ResumesAfterAKillEvenIfTheFileIsCompressedMeanwhile) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  OnSource({"CREATE TABLE t (n INT, s TEXT)",
            "INSERT INTO t SELECT n, REPEAT('x', 2500) FROM (" + SelectNumbers(4) + ") numbers"});
  const std::string text = Dump({"--source-data", "--databases", "brt"});
  WriteFile(path(), text);
  Process load(
      {Concat({RelayProgram()}, Concat(LoadCommand(path(), target()), {"--workers", "1"}))});
  WaitUntil("rows come", [&] {
    return !target()
                .sql()
                .Query("SELECT 1 FROM information_schema.tables WHERE table_schema = 'brt'")
                .empty() &&
           OnTarget("SELECT COUNT(*) FROM brt.t") != "0";
  });
  load.Signal(SIGKILL);
  ASSERT_EQ(load.Wait(), 128 + SIGKILL);
  CheckedOutput(Load(Piped({"zstd"}, text)));
  EXPECT_EQ(OnTarget("SELECT CONCAT(COUNT(*), ' ', COUNT(DISTINCT n)) FROM brt.t"), "10000 10000");
}

}  // namespace
}  // namespace binrelay::harness
