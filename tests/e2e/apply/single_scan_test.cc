// Runs of updates and of deletes in a table without an index, which share one scan of the target.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/apply/pairs.h"
#include "tests/e2e/apply/status_counter.h"
#include "tests/harness/paths.h"
#include "tests/unit/checks.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

struct ScannedType {
  std::string declared;
  std::vector<std::string> values;
};

// Values that are extreme, or that a server could take for one another.
std::vector<ScannedType> ScannedTypes() {
  const std::vector<std::string> texts = {"''",  "' '",    "'a'",    "'A'", "'a '",
                                          "'á'", "'a\\0'", "'\\\\'", "''''"};
  std::string members = "'m0'";
  for (int i = 1; i < 64; ++i) members += fmt::format(",'m{}'", i);
  return {
      {"BIGINT", {"0", "-1", "9223372036854775807", "9223372036854775806", "-9223372036854775808"}},
      {"BIGINT UNSIGNED", {"0", "18446744073709551615", "18446744073709551614"}},
      {"MEDIUMINT(6) ZEROFILL", {"0", "7", "16777215"}},
      {"DECIMAL(65,30)", {"0", "-0.000000000000000000000000000001", "1.5", std::string(35, '9')}},
      {"DECIMAL(4,4)", {"0", "-0.0001", "0.9999"}},
      {"DECIMAL(10,0) ZEROFILL", {"0", "12", "9999999999"}},
      {"DOUBLE",
       {"0", "-0e0", "0.1", "-0.1", "0.10000000000000002", "5e-324", "-1.7976931348623157e308",
        "1.2345678901234567e-300"}},
      {"FLOAT", {"0", "-0e0", "1.1", "-1.1", "16777217", "3.4028234e38", "1e-45"}},
      {"FLOAT(5,2)", {"0", "1.1", "-999.99"}},
      {"DATE", {"'0000-00-00'", "'2020-00-01'", "'9999-12-31'"}},
      {"DATETIME(3)", {"'0000-00-00'", "'2020-01-01'", "'2020-01-01 0:0:0.001'"}},
      {"TIMESTAMP(6) NULL", {"'0000-00-00'", "'2020-01-01 1:2:3.000004'", "'2037-01-01'"}},
      {"TIME(1)", {"'0:0:0'", "'-0:0:0.1'", "'838:59:59'", "'-1:1:1'"}},
      {"YEAR", {"0", "1901", "2000", "2155"}},
      {"ENUM('2','1','x')", {"'1'", "'2'", "'x'", "'invalid'"}},
      {"SET(" + members + ")", {"''", "'m1'", "'m63'", "'m0,m63'"}},
      {"BIT(64)", {"0", "1", "49", "18446744073709551615"}},
      {"BINARY(4)", texts},
      {"VARBINARY(8)", texts},
      {"BLOB", {"''", "X'00'", "X'ff27'", "REPEAT(X'fe', 300)"}},
      {"CHAR(4) CHARSET utf8mb4", texts},
      {"VARCHAR(8) CHARSET utf8", texts},
      {"TEXT CHARSET latin1", texts},
      {"CHAR(4) CHARSET utf16", texts},
      {"VARCHAR(4) CHARSET cp1250", {"'a'", "'?'", "X'81'", "X'83'"}},
      {"JSON", {"'1'", "'1.5'", "'\"1\"'", "'null'", "'{\"á\": [true, \"\\\\n\"]}'"}},
      {"GEOMETRY", {"POINT(0, 0)", "POINT(1, 2)", "LINESTRING(POINT(0, 0), POINT(1, 1))"}}};
}

class SingleScanTest : public PairTest {
 protected:
  std::uint64_t CountOnTarget(const std::string& name) {
    return StatusCounter(target().sql(), name);
  }

  // In one transaction.
  void Transact(const std::vector<std::string>& statements) {
    OnSource({"BEGIN"});
    OnSource(statements);
    OnSource({"COMMIT"});
  }

  void CreateNumbers(const std::string& value, int digits) {
    OnSource({"CREATE TABLE t (a INT, b INT)",
              fmt::format("INSERT INTO t SELECT {}, 0 FROM ({}) numbers", value,
                          SelectNumbers(digits))});
    migration().WaitUntilApplied();
  }

  void ExpectReproduced() {
    EXPECT_TRUE(migration().Converges());
    EXPECT_TRUE(migration().NeverFellBack());
  }
};

class SingleScanSeriesTest : public SingleScanTest, public testing::WithParamInterface<Series> {};
INSTANTIATE_TEST_SUITE_P(, SingleScanSeriesTest, testing::ValuesIn(kAllSeries),
                         [](const auto& series) { return NameOf(series.param); });

// Every value becomes every other, in some of its copies. `n` is too coarse to tell rows apart.
TEST_P(SingleScanSeriesTest, EveryTypeIsFoundAndWrittenExactly) {
  USE_PAIR(GetParam(), GetParam());
  OnSource({"SET sql_mode = ''"});
  const std::vector<ScannedType> types = ScannedTypes();
  for (std::size_t i = 0; i < types.size(); ++i) {
    std::vector<std::string> values = types[i].values;
    values.emplace_back("NULL");
    const std::string table = fmt::format("t{}", i);
    OnSource({fmt::format("CREATE TABLE {} (n INT, v {})", table, types[i].declared)});
    std::vector<std::string> inserts, updates;
    for (std::size_t n = 0; n < values.size(); ++n) {
      inserts.push_back(fmt::format("INSERT INTO {} SELECT n % {}, {} FROM ({}) numbers", table,
                                    values.size() + 1, values[n], SelectNumbers(2)));
      updates.push_back(fmt::format(
          "UPDATE {} SET v = {}, n = n + 100 WHERE n = {} AND RAND(1) < 0.8", table, values[n], n));
    }
    Transact(inserts);
    // The invalid ENUM value needs another sql_mode, and so statements of its own.
    Transact(updates);
    OnSource({fmt::format("DELETE FROM {} WHERE RAND(2) < 0.4", table)});
  }
  const std::uint64_t before = CountOnTarget("Com_update") + CountOnTarget("Com_delete");
  ExpectReproduced();
  EXPECT_LT(CountOnTarget("Com_update") + CountOnTarget("Com_delete") - before, 12 * types.size());
}

TEST_P(SingleScanSeriesTest, ChangingEveryRowReadsEachAFewTimes) {
  USE_PAIR(GetParam(), GetParam());
  CreateNumbers("n", 4);
  for (const char* change : {"UPDATE t SET b = a * 2", "DELETE FROM t ORDER BY a DESC"}) {
    const std::uint64_t before = CountOnTarget("Handler_read_rnd_next");
    OnSource({change});
    migration().WaitUntilApplied();
    // A scan for each row would read 50 million.
    EXPECT_LT(CountOnTarget("Handler_read_rnd_next") - before, 50'000U) << change;
    ExpectReproduced();
  }
}

// With few values, most rows have copies, and many changes go on with another's result.
TEST_F(SingleScanTest, DuplicatesAndChainsEndAsOnTheSource) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  test::ForEachSeed(2, [this](std::uint64_t seed) {
    Use(Series::kMySql84, Series::kMySql84);
    test::Random random(seed);
    OnSource({"CREATE TABLE t (a INT, b INT, at TIMESTAMP(6) NULL ON UPDATE NOW(6))"});
    Migration migration(source(), target(), {.mode = random.OneIn(2) ? "causal" : "ordered"});
    for (int round = 0; round < 12; ++round) {
      const std::uint64_t values = random.Pick(std::vector<std::uint64_t>{2, 7, 300});
      const std::string value = fmt::format("FLOOR(RAND({}) * {})", random.Below(1000), values);
      const std::string some = fmt::format("ORDER BY RAND({}) LIMIT 300", random.Below(1000));
      OnSource(
          {random.OneIn(2) ? "SET binlog_row_image = MINIMAL" : "SET binlog_row_image = FULL"});
      Transact({fmt::format(
                    "INSERT INTO t (a, b) SELECT {}, NULLIF(n % 2, 0) FROM ({}) numbers LIMIT 400",
                    value, SelectNumbers(3)),
                "UPDATE t SET a = a + 1, at = at", "UPDATE t SET a = a - 1, at = at " + some,
                fmt::format("UPDATE t SET a = {}, at = at {}", value, some),
                "UPDATE t SET b = IF(b, NULL, 1) " + some, "DELETE FROM t " + some});
    }
    EXPECT_TRUE(migration.Converges());
    EXPECT_TRUE(migration.NeverFellBack());
  });
}

// The spare copy of another row makes the number of matching rows right.
TEST_F(SingleScanTest, AMissingRowStopsTheApplierThoughAnotherIsThereTwice) {
  for (const char* change : {"UPDATE t SET b = 1", "DELETE FROM t"}) {
    USE_PAIR(Series::kMySql84, Series::kMySql84);
    CreateNumbers("n", 2);
    target().Execute("UPDATE brt.t SET a = 3 WHERE a = 70");
    OnSource({change});
    EXPECT_THAT(migration().WaitUntilStopped(), HasSubstr("WHERE `a` = 70 AND `b` = 0"));
    EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t WHERE b = 0"), "100");
  }
}

TEST_F(SingleScanTest, ARowThatOnlyTheCollationCallsEqualIsMissing) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  OnSource({"SET GLOBAL binlog_row_metadata = FULL",
            "CREATE TABLE t (n INT, s VARCHAR(4) CHARSET latin1)",
            "INSERT INTO t SELECT n, 'a' FROM (" + SelectNumbers(2) + ") numbers"});
  migration().WaitUntilApplied();
  // In another character set, the column is no part of the hash.
  RunAll(target().sql(), {"ALTER TABLE brt.t MODIFY s VARCHAR(4) CHARSET utf8mb4",
                          "UPDATE brt.t SET s = 'A' WHERE n = 70"});
  OnSource({"ALTER TABLE t COMMENT 'read anew'", "DELETE FROM t",
            "SET GLOBAL binlog_row_metadata = MINIMAL"});
  EXPECT_THAT(migration().WaitUntilStopped(), HasSubstr("WHERE `n` = 70 AND"));
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t"), "100");
}

TEST_F(SingleScanTest, ColumnsThatOnlyTheTargetHasKeepTheirValues) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  CreateNumbers("n", 3);
  RunAll(target().sql(), {"ALTER TABLE brt.t ADD id INT AUTO_INCREMENT PRIMARY KEY, ADD own INT",
                          "UPDATE brt.t SET own = a"});
  OnSource({"ALTER TABLE t COMMENT 'read anew'"});
  migration().WaitUntilApplied();
  const std::uint64_t before = CountOnTarget("Com_update");
  OnSource({"UPDATE t SET b = a + 1"});
  migration().WaitUntilApplied();
  EXPECT_LT(CountOnTarget("Com_update") - before, 20U);
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t WHERE own = a AND b = a + 1"), "1000");
  EXPECT_TRUE(migration().NeverFellBack());
}

// Where a statement moves rows between partitions, the server picks all of them before it writes
// the first. The applier has not seen these partitions, so only the last check can tell.
TEST_F(SingleScanTest, AServerThatWritesAfterItsScanIsFoundOut) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  CreateNumbers("n", 2);
  target().Execute("ALTER TABLE brt.t PARTITION BY HASH (b) PARTITIONS 2");
  OnSource({"UPDATE t SET b = a + 1"});
  EXPECT_TRUE(migration().Converges());
  EXPECT_THAT(migration().Log(), HasSubstr("did not change each row exactly once"));
}

TEST_F(SingleScanTest, AShardLeavesTheCopiesOfAnotherAlone) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  const TempDir dir;
  WriteFile(dir / "routes.toml", "[[route]]\nfrom = 'brt.part_*'\nto = 'brt.whole'\n");
  OnSource({"CREATE TABLE part_1 (a INT)", "CREATE TABLE part_2 (a INT)",
            "INSERT INTO part_1 SELECT n FROM (" + SelectNumbers(2) + ") numbers",
            "INSERT INTO part_2 SELECT * FROM part_1", "UPDATE part_1 SET a = a + 1000",
            "DELETE FROM part_2 WHERE a >= 10"});
  migration({"--config", dir / "routes.toml"}).WaitUntilApplied();
  EXPECT_EQ(OnTarget("SELECT CONCAT(COUNT(*), ' ', SUM(a)) FROM brt.whole"), "110 104995");
  EXPECT_TRUE(migration().NeverFellBack());
}

TEST_F(SingleScanTest, ATargetThatLogsStatementsGetsOneForEachRow) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  migration().Stop();
  target().Execute("SET GLOBAL binlog_format = STATEMENT");
  migration().Start();
  CreateNumbers("n", 2);
  const std::uint64_t before = CountOnTarget("Com_update");
  OnSource({"UPDATE t SET b = 1"});
  migration().WaitUntilApplied();
  EXPECT_GE(CountOnTarget("Com_update") - before, 100U);
  target().Execute("SET GLOBAL binlog_format = ROW");
  ExpectReproduced();
}

// One scan would read all 10,000 rows.
TEST_F(SingleScanTest, AnIndexOrAPartitionStillFindsItsRows) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  OnSource({"CREATE TABLE indexed (a INT, b INT, KEY (a))",
            "CREATE TABLE parts (a INT, b INT) PARTITION BY RANGE (a) (PARTITION old VALUES LESS "
            "THAN (9940), PARTITION new VALUES LESS THAN MAXVALUE)",
            "INSERT INTO indexed SELECT n, 0 FROM (" + SelectNumbers(4) + ") numbers ORDER BY n",
            "INSERT INTO parts SELECT * FROM indexed"});
  migration().WaitUntilApplied();
  const std::uint64_t before = CountOnTarget("Handler_read_rnd_next");
  OnSource({"UPDATE indexed SET b = 1 WHERE a >= 9940", "UPDATE parts SET b = 1 WHERE a >= 9940"});
  migration().WaitUntilApplied();
  EXPECT_LT(CountOnTarget("Handler_read_rnd_next") - before, 8000U);
  ExpectReproduced();
}

// Rows that the hash cannot tell apart, documents that no string stands for, and large rows.
TEST_F(SingleScanTest, WhatCannotShareAScanGoesRowByRow) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  const std::string numbers = " FROM (" + SelectNumbers(2) + ") numbers";
  OnSource({"CREATE TABLE documents (j JSON)",
            "INSERT INTO documents SELECT JSON_ARRAY(n)" + numbers,
            "UPDATE documents SET j = JSON_ARRAY(j)", "CREATE TABLE t (n INT, j JSON, b LONGBLOB)",
            "INSERT INTO t SELECT n, JSON_ARRAY(1.50), ''" + numbers,
            "UPDATE t SET n = n + 100, j = IF(n = 150, JSON_ARRAY(), j)",
            "UPDATE t SET b = REPEAT('x', IF(n = 180, 40000, 1))"});
  ExpectReproduced();
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t WHERE JSON_TYPE(j->'$[0]') = 'DECIMAL'"), "99");
}

}  // namespace
}  // namespace binrelay::harness
