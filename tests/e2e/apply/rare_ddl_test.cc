// Definitions and statements that one server takes and another refuses, or reads otherwise.

#include <gmock/gmock.h>

#include "tests/e2e/apply/pairs.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

class RareDdlTest : public PairTest {};

TEST_F(RareDdlTest, MariaDbsDropThatFoundOnlySomeOfItsNamesDropsThose) {
  for (const Series to : {Series::kMariaDb, Series::kMySql84}) {
    USE_PAIR(Series::kMariaDb, to);
    OnSource({"CREATE TABLE kept (id INT PRIMARY KEY)",
              "CREATE TABLE child (id INT REFERENCES kept (id))", "CREATE TABLE u (id INT)",
              "CREATE TABLE t (id INT)", "CREATE VIEW v AS SELECT 1 AS one"});
    EXPECT_ANY_THROW(OnSource({"DROP TABLE absent, t"}));
    EXPECT_ANY_THROW(OnSource({"DROP TABLE kept, u"}));
    EXPECT_ANY_THROW(OnSource({"DROP VIEW v, absent"}));
    EXPECT_TRUE(Converges()) << to;
    EXPECT_EQ(
        OnTarget("SELECT GROUP_CONCAT(table_name ORDER BY 1) FROM information_schema.tables WHERE "
                 "table_schema = 'brt'"),
        "child,kept");
  }
}

TEST_F(RareDdlTest, AnOrdinaryIndexOnAGeometryIsLeftOutOfMySql8) {
  for (const Series from : {Series::kMySql57, Series::kMariaDb}) {
    USE_PAIR(from, Series::kMySql84);
    OnSource(
        {"CREATE TABLE place (at POINT NOT NULL PRIMARY KEY, area GEOMETRY, n INT, KEY near (n, "
         "area(20)))",
         "INSERT INTO place VALUES (POINT(2, 2), NULL, 1), (POINT(1, 1), POINT(0, 0), 2)",
         "ALTER TABLE place DROP KEY near", "UPDATE place SET n = 3 WHERE n = 2"});
    EXPECT_TRUE(Converges()) << from;
    OnSource({"ALTER TABLE place ADD id INT AUTO_INCREMENT UNIQUE"});
    EXPECT_THAT(migration().WaitUntilStopped(), HasSubstr("numbers the rows"));
  }
}

TEST_F(RareDdlTest, APrimaryKeyOnAGeneratedColumnIsUniqueOnMariaDb) {
  USE_PAIR(Series::kMySql84, Series::kMariaDb);
  OnSource({"CREATE TABLE t (n INT NOT NULL, twice INT AS (n * 2) STORED PRIMARY KEY, v INT)",
            "INSERT INTO t (n) VALUES (3), (1), (2)", "UPDATE t SET n = 4, v = 1 WHERE n = 1",
            "DELETE FROM t WHERE n = 2"});
  EXPECT_TRUE(Converges());
  EXPECT_THAT(DefinitionOnTarget("t"), HasSubstr("UNIQUE KEY `binrelay_primary` (`twice`)"));
  OnSource({"ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (n)", "DELETE FROM t WHERE n = 3"});
  EXPECT_TRUE(Converges());
  EXPECT_THAT(DefinitionOnTarget("t"), testing::Not(HasSubstr("UNIQUE")));
}

TEST_F(RareDdlTest, AVirtualColumnThatMariaDbWouldComputeOtherwiseStops) {
  USE_PAIR(Series::kMySql84, Series::kMariaDb);
  OnSource({"CREATE TABLE t (doc JSON, path JSON AS (JSON_SEARCH(doc, 'one', '7')))"});
  EXPECT_THAT(migration().WaitUntilStopped(), HasSubstr("the column path with JSON_SEARCH()"));
}

TEST_F(RareDdlTest, ADefaultPartitionIsNamedAsTheCause) {
  USE_PAIR(Series::kMariaDb, Series::kMySql84);
  OnSource(
      {"CREATE TABLE t (n INT) PARTITION BY LIST (n) (PARTITION one VALUES IN (1), PARTITION rest "
       "DEFAULT)"});
  EXPECT_THAT(migration().WaitUntilStopped(), HasSubstr("cannot create the partition rest"));
}

TEST_F(RareDdlTest, StorageIsAlteredAndANullableCounterKeepsItsNull) {
  USE_PAIR(Series::kMySql57, Series::kMySql84);
  OnSource({"CREATE TABLE t (id INT AUTO_INCREMENT NULL UNIQUE, v INT)",
            "ALTER TABLE t STORAGE DISK", "INSERT INTO t (v) VALUES (1)"});
  EXPECT_TRUE(Converges());
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t WHERE id IS NULL"), "1");
}

TEST_F(RareDdlTest, SizesThatTheSourceRoundedArriveRounded) {
  USE_PAIR(Series::kMariaDb, Series::kMySql84);
  OnSource({"CREATE TABLE t (flag BIT(0), rank INT) STATS_SAMPLE_PAGES = 12.5",
            "INSERT INTO t VALUES (1, 2)"});
  EXPECT_TRUE(Converges());
  EXPECT_THAT(DefinitionOnTarget("t"),
              testing::AllOf(HasSubstr("bit(1)"), HasSubstr("STATS_SAMPLE_PAGES=12")));
}

TEST_F(RareDdlTest, AMergeTableStopsAndAViewCanStandIn) {
  USE_PAIR(Series::kMariaDb, Series::kMySql84);
  OnSource({"CREATE TABLE part (n INT) ENGINE = MyISAM",
            "CREATE TABLE whole (n INT) ENGINE = MERGE UNION = (part)",
            "INSERT INTO part VALUES (1)"});
  EXPECT_THAT(migration().WaitUntilStopped(), HasSubstr("a MERGE table would show no rows"));
  migration().Decide({"replace", "CREATE VIEW brt.whole AS SELECT n FROM brt.part"});
  EXPECT_TRUE(Converges());
}

}  // namespace
}  // namespace binrelay::harness
