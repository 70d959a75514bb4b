// A merged table with so many shards that the target stores them one by one.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <optional>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// brt.part_10 to brt.part_39 become brt.whole. A change of a later one reads none of the others
// from part_18 on.
class ManyShardsTest : public ApplyTest {
 protected:
  static constexpr int kFirst = 10, kEnd = 40;

  void SetUp() override {
    SKIP_ON_SHARED_TIDB("the state of its shards would stay behind");
    ApplyTest::SetUp();
    if (IsSkipped()) return;
    OnShards("CREATE TABLE part_{} (id INT PRIMARY KEY, old INT)");
    WriteFile(folder_ / "routes.toml", "[[route]]\nfrom = 'brt.part_*'\nto = 'brt.whole'\n");
    relay_.emplace(world(), MigrationOptions{.flags = {"--config", folder_ / "routes.toml"}});
  }

  Migration& relay() { return relay_.value(); }

  static void OnShards(const char* sql, int first = kFirst, int end = kEnd) {
    for (int i = first; i < end; ++i) source().Execute(fmt::format(fmt::runtime(sql), i));
  }

  std::string Value(const std::string& select) {
    relay().WaitUntilApplied();
    return target().sql().Value(select);
  }
  std::string Columns() {
    return Value(
        "SELECT GROUP_CONCAT(COLUMN_NAME ORDER BY ORDINAL_POSITION) FROM "
        "information_schema.COLUMNS "
        "WHERE TABLE_SCHEMA = 'brt' AND TABLE_NAME = 'whole'");
  }
  std::string StoredShards() { return Value("SELECT COUNT(*) FROM binrelay.shard_states"); }
  std::string Status() {
    relay().WaitUntilApplied();
    return relay().HttpGet("/status");
  }

 private:
  TempDir folder_;
  std::optional<Migration> relay_;
};

TEST_F(ManyShardsTest, AColumnStaysUntilTheLastShardHasDroppedIt) {
  EXPECT_EQ(StoredShards(), "30");
  OnShards("ALTER TABLE part_{} DROP old, ADD n INT DEFAULT 7", kFirst, 25);
  relay().Kill();
  relay().Start();
  OnShards("ALTER TABLE part_{} DROP old, ADD n INT DEFAULT 7", 26);
  OnShards("INSERT INTO part_{0} VALUES ({0}, {0})");
  EXPECT_EQ(Columns(), "id,n,old");
  EXPECT_EQ(Value("SELECT CONCAT(old, ' ', n) FROM brt.whole WHERE id = 25"), "25 7");
  EXPECT_EQ(Value("SELECT COUNT(*) FROM brt.whole WHERE n = id AND old IS NULL"), "29");
  EXPECT_THAT(Status(), testing::ContainsRegex(R"("shards_to_come":\["[^",]*:brt.part_25"\])"));

  OnSource({"ALTER TABLE part_25 DROP old, ADD n INT DEFAULT 7"});
  EXPECT_EQ(Columns(), "id,n");
  EXPECT_THAT(Status(), HasSubstr(R"("merges":[])"));
}

TEST_F(ManyShardsTest, ACopyOfAShardAndARenamedOneAreAsFarAsItWas) {
  OnSource({"ALTER TABLE part_30 ADD n INT FIRST", "CREATE TABLE part_50 LIKE part_30",
            "CREATE TABLE part_51 LIKE part_31", "RENAME TABLE part_30 TO part_52",
            "INSERT INTO part_50 VALUES (1, 50, 2)", "INSERT INTO part_51 VALUES (51, 3)",
            "INSERT INTO part_52 VALUES (4, 52, 5)"});
  EXPECT_EQ(Value("SELECT GROUP_CONCAT(CONCAT_WS(' ', id, old, n) ORDER BY id) FROM brt.whole"),
            "50 2 1,51 3,52 5 4");
  EXPECT_EQ(StoredShards(), "32");
}

TEST_F(ManyShardsTest, TheTableGoesOnlyWithItsLastShard) {
  OnSource({"INSERT INTO part_39 VALUES (1, 1)", "TRUNCATE part_20"});
  OnShards("DROP TABLE part_{}", kFirst, kEnd - 1);
  EXPECT_EQ(Value("SELECT COUNT(*) FROM brt.whole"), "1");
  EXPECT_EQ(StoredShards(), "1");
  OnSource({"DROP TABLE part_39"});
  EXPECT_EQ(Columns(), "NULL");
  EXPECT_EQ(StoredShards(), "0");
}

// As when two relays have saved the table at once: a shard has its row, and is not counted.
TEST_F(ManyShardsTest, AShardThatIsNotCountedKeepsItsColumn) {
  relay().WaitUntilApplied();
  OnTarget(
      {"INSERT INTO binrelay.shard_states SELECT table_schema, table_name, 'zz', shard_schema, "
       "shard_table, state FROM binrelay.shard_states LIMIT 1"});
  OnShards("ALTER TABLE part_{} DROP old");
  EXPECT_EQ(Columns(), "id,old");
}

TEST_F(ManyShardsTest, AConflictCountsTheShardsThatWereNotRead) {
  OnSource({"CREATE TABLE part_99 (id INT PRIMARY KEY, old INT, stray INT)"});
  EXPECT_THAT(relay().WaitUntilStopped(),
              AllOf(HasSubstr("brt.part_17 and 22 more"), HasSubstr("stray")));
}

}  // namespace
}  // namespace binrelay::harness
