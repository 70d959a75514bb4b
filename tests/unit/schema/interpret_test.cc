// What real servers cannot show. tests/e2e/schema holds the model against them.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>

#include "apply/schema/print.h"
#include "apply/schema/table_diff.h"
#include "tests/unit/schema/model.h"

namespace binrelay::test {
namespace {

using testing::ElementsAre;

TEST(InterpretTest, AClauseThatIsNotKnownMakesTheTableUnknown) {
  for (const char* sql :
       {"ALTER TABLE t FROBNICATE", "ALTER TABLE t ADD b INT, FROB (a, b), DROP a",
        "ALTER TABLE t ADD b INT SPARKLING", "ALTER TABLE t ADD b HYPERINT",
        "ALTER TABLE t ADD KEY (a) SIDEWAYS", "ALTER TABLE t DROP a QUIETLY",
        "ALTER TABLE t ADD SYSTEM VERSIONING", "ALTER TABLE t ADD PERIOD FOR p (a, a)",
        "ALTER TABLE t DROP PERIOD FOR p", "ALTER TABLE t ADD b INT DEFAULT (@x)",
        "ALTER TABLE t ADD VECTOR INDEX (a)", "CREATE VECTOR INDEX v ON t (a)",
        "ALTER TABLE t PARTITION BY SYSTEM_TIME", "ALTER TABLE t ADD b INT COMMENT 'open",
        "ALTER TABLE t ADD b INT)", "CREATE OR REPLACE TABLE t (a INT) WITH SYSTEM VERSIONING",
        "CREATE OR REPLACE TABLE t (a INT, b INT AS ROW START)",
        "CREATE OR REPLACE TABLE t LIKE u SOMEWHAT",
        // These are understood, and do not fit.
        "ALTER TABLE t DROP b", "ALTER TABLE t ADD a INT", "ALTER TABLE t ADD b INT AFTER c",
        "ALTER TABLE t ADD KEY (b)", "DROP INDEX k ON t", "ALTER TABLE t DROP PARTITION p0"}) {
    SchemaModel model(kMariaDbVersion);
    model.Run("CREATE TABLE t (a INT)");
    model.Run("CREATE TABLE u (a INT)");
    EXPECT_FALSE(model.Run(sql).doubt.ok()) << sql;
    EXPECT_FALSE(model.table("t").is_known) << sql;
  }
}

TEST(InterpretTest, ATableStaysUnknownUntilItIsMadeAgain) {
  SchemaModel model;
  model.Run("CREATE TABLE t (a INT)");
  EXPECT_TRUE(Fails(model.Run("ALTER TABLE t FROB a").doubt, Status::Code::kNotFound, "FROB a"));
  for (const char* sql : {"ALTER TABLE t ADD b INT", "RENAME TABLE t TO u", "CREATE TABLE v LIKE u",
                          "ALTER TABLE never_seen ADD b INT", "CREATE TABLE t (c INT)"}) {
    model.Run(sql);
  }
  EXPECT_FALSE(model.table("u").is_known);
  EXPECT_FALSE(model.table("v").is_known);
  EXPECT_FALSE(model.table("never_seen").is_known);
  EXPECT_TRUE(model.Knows("t"));
}

TEST(InterpretTest, OtherTablesThatAStatementMayChangeAreNotKeptAsTheyWere) {
  SchemaModel model(kMariaDbVersion);
  for (const char* sql :
       {"CREATE TABLE t (a INT)", "CREATE TABLE u (a INT)", "CREATE TABLE v (a INT)",
        "ALTER TABLE t CONVERT TABLE u TO PARTITION p VALUES IN (1)",
        "CREATE OR REPLACE TABLE v SELECT 1 AS b"}) {
    model.Run(sql);
  }
  for (const char* name : {"t", "u", "v"}) EXPECT_FALSE(model.Knows(name)) << name;
}

TEST(InterpretTest, AForeignKeyFollowsAParentThatIsUnknown) {
  SchemaModel model;
  model.Run("CREATE TABLE c (a INT, FOREIGN KEY (a) REFERENCES p (id))");
  model.Run("ALTER TABLE p RENAME COLUMN id TO n, RENAME TO q");
  EXPECT_EQ(schema::ForeignKeySql(model.table("c").foreign_keys.at(0)),
            "CONSTRAINT `c_ibfk_1` FOREIGN KEY (`a`) REFERENCES `d`.`q` (`n`)");
}

TEST(InterpretTest, ACollationAfterAClauseThatIsNotKnownIsNotGuessed) {
  SchemaModel model;
  model.Run("ALTER DATABASE d FROB COLLATE latin1_bin");
  model.Run("CREATE TABLE t (a CHAR)");
  model.Run("CREATE TABLE u (a CHAR) CHARSET ascii");
  EXPECT_FALSE(model.Knows("t"));
  EXPECT_TRUE(model.Knows("u"));
}

TEST(InterpretTest, AKeyFromADefinitionCanTurnOutToBeThatOfAForeignKey) {
  SchemaModel model;
  model.Run(
      "CREATE TABLE t (a INT, b INT, KEY f (a), CONSTRAINT f FOREIGN KEY (a) REFERENCES p (id))");
  model.Run("ALTER TABLE t ADD KEY f (a, b)");
  ASSERT_TRUE(model.Knows("t"));
  ASSERT_EQ(model.table("t").indexes.size(), 1U);
  EXPECT_EQ(schema::IndexSql(model.table("t").indexes[0], Flavor::kMySql), "KEY `f` (`a`, `b`)");
}

TEST(InterpretTest, TellsColumnsFromKeywordsOfTheSameName) {
  const auto bound = [](const std::string& expression) {
    SchemaModel model;
    model.Run("CREATE TABLE t (day INT, date DATE, year INT, end INT, g INT AS (" + expression +
              "))");
    return model.table("t").columns.at(4).generation.Sql();
  };
  EXPECT_EQ(bound("DAY(date) + Day"), "DAY(`date`) + `day`");
  EXPECT_EQ(bound("date + INTERVAL day DAY"), "`date` + INTERVAL `day` DAY");
  EXPECT_EQ(bound("date - INTERVAL (year + 1) YEAR"), "`date` - INTERVAL (`year` + 1) YEAR");
  EXPECT_EQ(bound("EXTRACT(YEAR FROM date) - year"), "EXTRACT(YEAR FROM `date`) - `year`");
  EXPECT_EQ(bound("TIMESTAMPDIFF(DAY, date, DATE '2020-01-02')"),
            "TIMESTAMPDIFF(DAY, `date`, DATE '2020-01-02')");
  EXPECT_EQ(bound("CAST(day AS DATE) = CONVERT(year, DATE)"),
            "CAST(`day` AS DATE) = CONVERT(`year`, DATE)");
  EXPECT_EQ(bound("CASE WHEN day THEN end ELSE t.year END"),
            "CASE WHEN `day` THEN `end` ELSE `year` END");
  EXPECT_EQ(bound("1. + day"), "1. + `day`");
}

TEST(InterpretTest, ReadsAStatementInItsClientsCharacterSet) {
  const StatementEvent latin1{
      .sql = "CREATE TABLE caf\xe9 (\xe9t\xe9 ENUM('\xfc') DEFAULT '\xfc') CHARSET utf8",
      .database = "d",
      .client_charset = 8,
      .connection_collation = 8};
  const schema::Table table =
      schema::InterpretDefinition(Must(Statement::Parse(latin1, Flavor::kMySql)), {});
  EXPECT_EQ(table.name.table, "café");
  EXPECT_EQ(schema::ColumnSql(table.columns.at(0), Flavor::kMySql),
            "`été` enum('ü') CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci NULL "
            "DEFAULT _latin1 X'fc'");
}

std::string ForEachNumber(int count, std::string_view pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i, count - 1 - i);
  return text;
}

TEST(InterpretTest, FollowsTheWidestTableThroughAnAlterOfEveryColumn) {
  constexpr int kColumns = 4095;
  SchemaModel model;
  model.Run("CREATE TABLE t (" + ForEachNumber(kColumns, "é{0} INT CHECK (é{0} > 0),") + "z INT)");
  const schema::SchemaChange change = model.Run(
      "ALTER TABLE t " + ForEachNumber(kColumns, "CHANGE É{0} é{1} INT FIRST,") + "DROP z");
  const schema::Table& table = model.table("t");
  ASSERT_EQ(table.columns.size(), kColumns);
  EXPECT_EQ(table.columns.front().name, "é0");
  EXPECT_EQ(change.tables.at(0).origins.front(), kColumns - 1);
  EXPECT_THAT(table.checks.front().condition.Columns(), ElementsAre("é4094"));
  const auto diff =
      schema::TableDiff::Between(*change.tables[0].before, table, change.tables[0].origins);
  EXPECT_EQ(diff.columns.size(), kColumns);
}

TEST(InterpretTest, ReadsBracketsOfAnyDepth) {
  const std::string open(20'000, '('), close(20'000, ')');
  SchemaModel model(kMariaDbVersion);
  model.Run("CREATE TABLE t (a INT DEFAULT " + open + "7" + close + ")");
  EXPECT_EQ(schema::DefaultSql(model.table("t").columns.at(0)), "7");
  EXPECT_FALSE(
      model.Run("ALTER TABLE t ADD CHECK " + open + std::string(20'000, ';') + "a").doubt.ok());
  const Statement view = ParseDdl("CREATE VIEW v AS SELECT 1" + ForEachNumber(10'000, ", f{}("));
  EXPECT_EQ(view.kind, StatementKind::kCreateView);
}

}  // namespace
}  // namespace binrelay::test
