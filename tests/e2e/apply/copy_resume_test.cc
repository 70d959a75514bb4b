// A snapshot that is cut short, or that meets DDL, keeps its work.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <chrono>

#include "tests/e2e/apply/copy_rig.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class CopyResumeTest : public CopyTest {
 protected:
  static Arguments Slowly() { return {"--snapshot", "--copy-rate", "400"}; }

  // The source never changes that row, so the mark stays unless it is copied again.
  void MarkOnTarget(const std::string& table) {
    WaitUntilOnTarget("SELECT COUNT(*) FROM brt." + table + " WHERE id = 0", "1");
    target().Execute("UPDATE brt." + table + " SET v = -1 WHERE id = 0");
  }
  void ExpectMarkAndRemoveIt(const std::string& table) {
    relay().WaitUntilApplied();
    EXPECT_EQ(OnTarget("SELECT v FROM brt." + table + " WHERE id = 0"), "-1") << table;
    target().Execute("UPDATE brt." + table + " SET v = 0 WHERE id = 0");
  }
};

TEST_F(CopyResumeTest, RowsThatChangeWhileTheRelayIsDownAreBroughtUpToDate) {
  CreateNumbers("a_done", 10);
  CreateNumbers("big", 5000);
  OnSource({"CREATE TABLE a_keyless SELECT * FROM a_done WHERE FALSE",
            "INSERT INTO a_keyless SELECT * FROM a_done", "ALTER TABLE big ADD u INT UNIQUE",
            "UPDATE big SET u = id"});
  Serve(Slowly());
  WaitUntilPartlyCopied("big", 300);
  for (const char* table : {"a_done", "a_keyless", "big"}) MarkOnTarget(table);
  relay().Kill();
  OnSource({"UPDATE big SET v = 1 WHERE id % 7 = 1", "DELETE FROM big WHERE id % 7 = 2",
            "UPDATE big SET id = 9000 WHERE id = 3", "UPDATE big SET id = -5 WHERE id = 4000",
            "UPDATE big SET u = NULL WHERE id = 4", "UPDATE big SET u = 4 WHERE id = 4998",
            "DELETE FROM a_keyless WHERE id = 5", "UPDATE a_done SET v = 2 WHERE id = 5"});
  relay().Start();
  Restart({"--snapshot"});
  for (const char* table : {"a_done", "a_keyless", "big"}) ExpectMarkAndRemoveIt(table);
  EXPECT_TRUE(EndsEqual());
  EXPECT_EQ(
      OnTarget(
          "SELECT MAX(format) + (SELECT COUNT(*) FROM binrelay.copies) FROM binrelay.checkpoint"),
      "1");
}

TEST_F(CopyResumeTest, ItOutlastsAKillOfEitherServer) {
  SKIP_ON_TIDB("it cannot be killed here");
  CreateNumbers("big", 10'000);
  Serve({"--snapshot", "--copy-rate", "1000"});
  WaitUntilPartlyCopied("big", 100);
  MarkOnTarget("big");
  for (Server* server : {&source(), &target().server()}) {
    server->Kill();
    server->Start();
    source().Execute("UPDATE brt.big SET v = v + 1 WHERE id % 100 = 1");
    WaitUntilPartlyCopied("big", std::stoull(OnTarget("SELECT COUNT(*) FROM brt.big")));
  }
  Restart({"--snapshot"});
  ExpectMarkAndRemoveIt("big");
  EXPECT_TRUE(EndsEqual());
}

TEST_F(CopyResumeTest, AnyKeyDividesATable) {
  const std::vector<std::pair<std::string, std::string>> keys = {
      {"VARCHAR(20) CHARSET latin1", "CONCAT(ELT(1 + n % 3, 'ü', 'U', '_'), n)"},
      {"VARCHAR(20) CHARSET utf8mb4",
       "CONCAT(ELT(1 + n % 3, '😀', CHAR(97, 39 USING ascii), 'B\\\\'), n)"},
      {"VARBINARY(16)", "UNHEX(MD5(n))"},
      {"DECIMAL(30,20)", "n / 7 - 20"},
      {"FLOAT", "n / 7e9"},
      {"DATETIME(3)", "'2024-01-01' + INTERVAL n * 1001000 MICROSECOND"},
      {"TIME", "SEC_TO_TIME(n * 1000 - 90000)"},
      {"BIGINT UNSIGNED", "18446744073709551615 - n"},
      {"BIT(40)", "n << 30"},
      {"ENUM('z', 'a', 'm')", "1 + n % 3"}};
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto& [type, value] = keys[i];
    OnSource({fmt::format("CREATE TABLE t{} (k {}, n INT, v INT, PRIMARY KEY (k, n {}))", i, type,
                          i % 2 == 0 ? "" : "DESC"),
              fmt::format("INSERT INTO t{} SELECT {}, n, 0 FROM ({}) numbers WHERE n < 300", i,
                          value, SelectNumbers(3))});
  }
  Serve({"--snapshot", "--copy-rate", "300"});
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::string table = fmt::format("t{}", i);
    WaitUntil(table + " is begun", [&] {
      std::string rows = "0";
      ErrorOf([&] { rows = OnTarget("SELECT COUNT(*) FROM brt." + table); });
      return rows != "0";
    });
    relay().Kill();
    OnSource({fmt::format("UPDATE {} SET v = 1 WHERE n % 5 = 0", table)});
    relay().Start();
  }
  EXPECT_TRUE(EndsEqual());
  EXPECT_THAT(relay().Log(), Not(HasSubstr("starts over")));
}

TEST_F(CopyResumeTest, AChildKeepsItsRowsThroughAChainOfCascades) {
  CreateNumbers("a", 10);
  OnSource(
      {"CREATE TABLE b (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES a (id) ON DELETE CASCADE)",
       "INSERT INTO b SELECT id FROM a"});
  CreateNumbers("c", 5000);
  OnSource({"ALTER TABLE c ADD b INT, ADD FOREIGN KEY (b) REFERENCES b (id) ON DELETE CASCADE",
            "UPDATE c SET b = id % 10"});
  Serve(Slowly());
  WaitUntilPartlyCopied("c", 300);
  MarkOnTarget("c");
  relay().Kill();
  OnSource({"DELETE FROM a WHERE id = 3", "UPDATE c SET b = 1 WHERE id = 4",
            "DELETE FROM a WHERE id = 4"});
  relay().Start();
  Restart({"--snapshot"});
  ExpectMarkAndRemoveIt("c");
  EXPECT_TRUE(EndsEqual());
}

// The stale payment makes the parent's DELETE fail, so that goes into copy, and cascades no more.
TEST_F(CopyResumeTest, AChildCatchesUpWithTheCascadesThatTheTargetHasMissed) {
  CreateNumbers("a", 10);
  // Without a key, a table keeps one worker to itself, so both children are begun and not complete.
  OnSource({"CREATE TABLE payments (v INT, pad TEXT, FOREIGN KEY (v) REFERENCES a (id))",
            "INSERT INTO payments SELECT n % 10, REPEAT('x', 4000) FROM (" + SelectNumbers(4) +
                ") numbers WHERE n < 2000"});
  CreateNumbers("items", 3000);
  OnSource({"UPDATE items SET v = id % 10",
            "ALTER TABLE items ADD FOREIGN KEY (v) REFERENCES a (id) ON DELETE CASCADE"});
  Serve({"--snapshot", "--copy-rate", "1000"},
        {.source_toml = "[[filter]]\nmatch = '*.*'\nignore = ['truncate table']\n"});
  WaitUntilPartlyCopied("payments", 10);
  WaitUntilPartlyCopied("items", 10);
  relay().Kill();
  const std::string id = OnTarget("SELECT MAX(v) FROM brt.payments");
  OnSource({"DELETE FROM payments WHERE v = " + id, "DELETE FROM a WHERE id = " + id});
  relay().Start();
  EXPECT_TRUE(EndsEqual());
  EXPECT_THAT(relay().Log(), HasSubstr("brt.a waits for the copy"));
}

TEST_F(CopyResumeTest, AShardsChildrenWaitForTheCureOfItsCollision) {
  for (const char* shard : {"brt_1", "brt_2"}) {
    OnSource(
        {fmt::format("CREATE DATABASE {}", shard), fmt::format("USE {}", shard),
         "CREATE TABLE orders (id INT PRIMARY KEY)",
         ("CREATE TABLE items (id INT PRIMARY KEY, o INT, FOREIGN KEY (o) REFERENCES orders (id) "
          "ON UPDATE CASCADE)"),
         "INSERT INTO orders VALUES (1)",
         fmt::format("INSERT INTO items VALUES ({}, 1)", shard[4])});
  }
  Serve({"--snapshot"}, {.source_toml = "[[route]]\nfrom = 'brt_*.*'\nto = 'brt_all.*'\n"});
  EXPECT_THAT(relay().WaitUntilStopped(), HasSubstr("collides"));
  OnSource({"UPDATE brt_2.orders SET id = 2"});
  relay().Decide({"resume"});
  relay().WaitUntilApplied();
  EXPECT_EQ(OnTarget("SELECT GROUP_CONCAT(id, '>', o ORDER BY id) FROM brt_all.items"), "1>1,2>2");
}

TEST_F(CopyResumeTest, DdlCostsOnlyItsTable) {
  const std::vector<std::vector<std::string>> cases = {
      {"ALTER TABLE t CHANGE v w INT, ADD v INT DEFAULT 5"},
      {"ALTER TABLE t MODIFY v BIGINT"},
      {"ALTER TABLE t ENGINE = MyISAM", "INSERT INTO t VALUES (-1, 0)"},
      {"RENAME TABLE t TO spare, z TO t, spare TO z"},
      {"DROP TABLE t", "CREATE TABLE t (other INT)", "INSERT INTO t VALUES (1)"},
      {"TRUNCATE t", "INSERT INTO t VALUES (1, 1)"},
      {"ALTER TABLE z ADD w INT DEFAULT 1", "CREATE TABLE n LIKE z",
       "INSERT INTO n SELECT * FROM z"}};
  for (const std::vector<std::string>& ddl : cases) {
    SCOPED_TRACE(ddl.front());
    TearDown();
    SetUp();
    CreateNumbers("a", 10);
    CreateNumbers("t", 1200);
    CreateNumbers("z", 20);
    Serve({"--snapshot", "--copy-rate", "1500"});
    WaitUntilPartlyCopied("t", 0);
    OnSource(ddl);
    MarkOnTarget("a");
    ExpectMarkAndRemoveIt("a");
    EXPECT_TRUE(EndsEqual());
  }
}

TEST_F(CopyResumeTest, AnExchangedPartitionTakesItsPartnerAlong) {
  CreateNumbers("a", 10);
  CreateNumbers("t", 3000);
  OnSource(
      {"ALTER TABLE t PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (100), "
       "PARTITION high VALUES LESS THAN MAXVALUE)"});
  Serve(Slowly());
  WaitUntilPartlyCopied("t", 200);
  relay().Kill();
  OnSource({"ALTER TABLE t EXCHANGE PARTITION low WITH TABLE a"});
  relay().Start();
  Restart({"--snapshot"});
  EXPECT_TRUE(EndsEqual());
}

TEST_F(CopyResumeTest, TheStatusShowsEachTableAndTheRateHolds) {
  CreateNumbers("`a\"b`", 1);
  CreateNumbers("big", 10'000);
  const auto start = std::chrono::steady_clock::now();
  Serve(Slowly());
  WaitUntilPartlyCopied("big", 600);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::seconds(1));
  EXPECT_THAT(relay().HttpGet("/status"),
              AllOf(HasSubstr(R"("copy":{"phase":"copying","error":null,)"),
                    ContainsRegex(R"("estimated_rows":[0-9]{4,5},"seconds_left":[0-9]+)")));
  EXPECT_EQ(relay().Status().applier.applied.file, "");
  const std::string metrics = relay().HttpGet("/metrics");
  for (const char* line :
       {R"(phase="copying"} 1)", R"(database="brt",table="a\"b"} 1)", "copy_time_left_seconds{"}) {
    EXPECT_THAT(metrics, HasSubstr(line));
  }
  EXPECT_THAT(CheckedOutput(RunBinrelay({"status", "--http", relay().http_address()})),
              ContainsRegex("brt.big: [0-9]+ of about [0-9]+ rows"));
}

}  // namespace
}  // namespace binrelay::harness
