// A load or a first snapshot builds a large table's non-unique indexes after its rows.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/apply/copy_rig.h"
#include "tests/e2e/apply/dump_formats.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kIndexesOf =
    "SELECT GROUP_CONCAT(DISTINCT INDEX_NAME ORDER BY BINARY INDEX_NAME) FROM "
    "information_schema.STATISTICS WHERE TABLE_SCHEMA = 'brt' AND TABLE_NAME = '{}'";

class DeferredIndexesTest : public CopyTest {
 protected:
  void SetUp() override {
    SKIP_ON_TIDB("it keeps its indexes");
    CopyTest::SetUp();
  }

  // by_code is needed by the foreign key, and `early` must stay before it.
  void CreateTables() {
    CreateNumbers("big", 40'000);
    OnSource(
        {"CREATE TABLE codes (code INT PRIMARY KEY)",
         R"(ALTER TABLE big ADD code INT, ADD s VARCHAR(20) DEFAULT 'é', ADD u INT, ADD UNIQUE KEY by_u (u),
                 ADD KEY early (u, v), ADD KEY by_code (code), ADD KEY by_v (v) USING BTREE,
                 ADD KEY `odd``, ü` (s(3), id DESC) COMMENT 'it''s a \\ and a\nline',
                 ADD FOREIGN KEY (code) REFERENCES codes (code))",
         "ANALYZE TABLE big"});
  }

  std::string IndexesOf(const std::string& table) {
    return OnTarget(fmt::format(kIndexesOf, table));
  }

  void ExpectSameDefinition(const std::string& table) {
    const std::string show = "SHOW CREATE TABLE brt." + table;
    EXPECT_EQ(target().sql().Query(show), source().sql().Query(show));
    EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM binrelay.imported WHERE item LIKE 'indexes %'"), "0");
  }

  static Arguments Slowly() { return {"--snapshot", "--copy-rate", "2000"}; }
};

TEST_F(DeferredIndexesTest, ASnapshotPutsThemBackExactly) {
  for (const Series series : {DefaultSeries(), Series::kMySql57, Series::kMariaDb}) {
    SCOPED_TRACE(testing::PrintToString(series));
    TearDown();
    USE_PAIR(series, series);
    CreateTables();
    Serve({"--snapshot"});
    EXPECT_TRUE(EndsEqual());
    EXPECT_THAT(relay().Log(), HasSubstr("building the secondary indexes; tables: 1"));
    ExpectSameDefinition("big");
  }
}

TEST_F(DeferredIndexesTest, AfterAKillTheyAreBackBeforeTheSourcesDdl) {
  CreateTables();
  Serve(Slowly());
  WaitUntilPartlyCopied("big", 100);
  EXPECT_EQ(IndexesOf("big"), "PRIMARY,by_code,by_u,early");
  relay().Kill();
  OnSource({"ALTER TABLE big RENAME KEY by_v TO renamed"});
  relay().Start();
  Restart({"--snapshot"});
  EXPECT_TRUE(EndsEqual());
  ExpectSameDefinition("big");
}

TEST_F(DeferredIndexesTest, TheyStayIfTheUserMadeTheTableOrSaysSo) {
  CreateNumbers("big", 40'000);
  OnSource({"ALTER TABLE big ADD KEY by_v (v)"});
  Serve(Concat(Slowly(), {"--defer-indexes", "false"}));
  WaitUntilPartlyCopied("big", 100);
  EXPECT_EQ(IndexesOf("big"), "PRIMARY,by_v");

  TearDown();
  target().Clear();
  RunAll(target().sql(),
         {"CREATE DATABASE brt", "CREATE TABLE brt.big (id INT PRIMARY KEY, v INT, KEY own (v))"});
  Serve(Slowly());
  WaitUntilPartlyCopied("big", 100);
  EXPECT_EQ(IndexesOf("big"), "PRIMARY,own");
}

TEST_F(DeferredIndexesTest, TheWayBackLeavesOutTheirAlters) {
  TargetServer origin;
  TargetServer copy;  // With nothing else in its binlog.
  RunAll(origin.sql(),
         {"CREATE DATABASE brt", "CREATE TABLE brt.t (id INT PRIMARY KEY, v INT, KEY by_v (v))",
          "INSERT INTO brt.t SELECT n, n FROM (" + SelectNumbers(5) + ") numbers WHERE n < 40000",
          "ANALYZE TABLE brt.t"});
  Migration forth(origin.server(), copy,
                  {.flags = {"--snapshot"}, .source_url = origin.root().Url()});
  forth.WaitUntilApplied();
  ASSERT_THAT(forth.Log(), HasSubstr("building the secondary indexes"));
  Migration back(copy.server(), origin);
  back.WaitUntilApplied();
  const auto events = origin.sql().Query("SHOW BINLOG EVENTS");
  EXPECT_THAT(testing::PrintToString(events),
              AllOf(HasSubstr("KEY by_v"), Not(HasSubstr("ALTER TABLE"))));
}

class LoadIndexesTest : public DumpFormatsTest {
 protected:
  void SetUp() override {
    SKIP_ON_TIDB("it keeps its indexes");
    DumpFormatsTest::SetUp();
    Write("brt.t-schema.sql", "CREATE TABLE `t` (`a` int, `s` text, KEY `by_a` (`a`));\n");
    std::string rows = "a,s\n";
    for (int i = 0; i < 30'000; ++i) rows += fmt::format("{},{:0>80}\n", i, i);
    Write("brt.t.000000000.csv", rows);
  }

  static std::string Indexes() { return Value(fmt::format(kIndexesOf, "t")); }
};

TEST_F(LoadIndexesTest, ALoadThatFailsAndIsRunAgainBuildsThem) {
  Write("brt.t.000000001.csv", "a,s\nno number,x\n");
  Refusal();
  EXPECT_EQ(Indexes(), "NULL");

  world().Execute("ALTER TABLE brt.t RENAME COLUMN a TO b, ADD a TEXT");
  EXPECT_THAT(Refusal(), AllOf(HasSubstr("building the indexes of brt.t"),
                               HasSubstr("ALTER TABLE `brt`.`t` ADD KEY `by_a` (`a`)")));
  world().Execute("ALTER TABLE brt.t MODIFY a VARCHAR(20)");
  CheckedOutput(Load());
  EXPECT_EQ(Indexes(), "by_a");
  EXPECT_EQ(Value("SELECT COUNT(*) FROM brt.t"), "30001");
}

TEST_F(LoadIndexesTest, ALoadThatStartsOverBuildsThemOrWarns) {
  const auto give_up = [this] {
    world().Clear();
    Write("brt.t.000000001.csv", "a,s\nno number,x\n");
    Refusal();
    Write("brt.t.000000001.csv", "a,s\n1,x\n");
    world().Execute("TRUNCATE brt.t");
  };
  give_up();
  CheckedOutput(RunBinrelay(
      {"load", "--dump", dump().path(), "--target", world().root().Url(), "--name", "other"}));
  EXPECT_EQ(Indexes(), "by_a");

  give_up();
  world().Execute("DROP DATABASE binrelay");
  EXPECT_THAT(Load().err, HasSubstr("the target's table brt.t lacks the source's index by_a"));
}

}  // namespace
}  // namespace binrelay::harness
