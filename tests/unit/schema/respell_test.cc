#include "apply/schema/respell.h"

#include <string>

#include "tests/unit/schema/model.h"

namespace binrelay::test {
namespace {

// The database d becomes e, and its table t becomes u.
std::string WithMappedNames(const std::string& sql) {
  const auto moved = [](const TableName& name) {
    return name.schema != "d" ? name : TableName{"e", name.table == "t" ? "u" : name.table};
  };
  return Must(schema::MapNames(ParseDdl(sql), moved)).event.sql;
}

std::string WithFoldedNames(const std::string& sql) {
  return Must(schema::FoldNames(ParseDdl(sql))).event.sql;
}

TEST(MapNamesTest, ChangesTheNamesOfTablesAndNothingElse) {
  EXPECT_EQ(WithMappedNames("ALTER /* t */ TABLE d . t ADD t INT COMMENT 't' REFERENCES t (t)"),
            "ALTER /* t */ TABLE `e`.`u` ADD t INT COMMENT 't' REFERENCES `e`.`u` (t)");
  EXPECT_EQ(WithMappedNames("RENAME TABLE t TO x.t, s TO t"),
            "RENAME TABLE `e`.`u` TO `x`.`t`, `e`.`s` TO `e`.`u`");
  EXPECT_EQ(WithMappedNames("CREATE TABLE s (LIKE t)"), "CREATE TABLE `e`.`s` (LIKE `e`.`u`)");
  EXPECT_EQ(WithMappedNames("ALTER DATABASE CHARSET utf8"), "ALTER DATABASE `e` CHARSET utf8");
}

TEST(MapNamesTest, FindsAParentInAClauseThatIsNotKnown) {
  EXPECT_EQ(WithMappedNames("ALTER TABLE s ADD FOREIGN KEY (a) REFERENCES t (a) DEFERRABLE"),
            "ALTER TABLE `e`.`s` ADD FOREIGN KEY (a) REFERENCES `e`.`u` (a) DEFERRABLE");
}

TEST(MapNamesTest, TellsAViewsTablesFromItsAliases) {
  EXPECT_EQ(WithMappedNames("CREATE VIEW v AS SELECT t.a, d.t.b, TRIM(a FROM t) FROM t"),
            "CREATE VIEW `e`.`v` AS SELECT `u`.a, `e`.`u`.b, TRIM(a FROM t) FROM `e`.`u`");
  EXPECT_EQ(WithMappedNames("CREATE VIEW v AS SELECT t.a FROM s AS t JOIN (t x, r) ON x.a = t.a"),
            "CREATE VIEW `e`.`v` AS SELECT t.a FROM `e`.`s` AS t JOIN (`e`.`u` x, `e`.`r`) ON "
            "x.a = t.a");
  EXPECT_EQ(WithMappedNames("CREATE VIEW v AS WITH t (a) AS (SELECT 1 FROM s) SELECT t.a FROM t"),
            "CREATE VIEW `e`.`v` AS WITH t (a) AS (SELECT 1 FROM `e`.`s`) SELECT t.a FROM t");
}

TEST(MapNamesTest, RefusesANameThatTheStatementsCharacterSetMayLack) {
  const Statement latin1 = Must(Statement::Parse(
      {.sql = "DROP TABLE t", .database = "d", .client_charset = 8}, Flavor::kMySql));
  EXPECT_TRUE(Fails(schema::MapNames(latin1, [](const TableName&) { return TableName{"e", "名"}; }),
                    Status::Code::kDiverged, "latin1"));
}

TEST(FoldNamesTest, FoldsTablesAndKeepsColumns) {
  EXPECT_EQ(WithFoldedNames("ALTER TABLE Shop.Übel ADD Total INT"),
            "ALTER TABLE `shop`.`übel` ADD Total INT");
  EXPECT_EQ(WithFoldedNames("ALTER TABLE t ADD Total INT"), "ALTER TABLE t ADD Total INT");
}

TEST(FoldNamesTest, FoldsTheAliasesOfAViewsTables) {
  EXPECT_EQ(WithFoldedNames("CREATE VIEW V AS SELECT o.Id, ITEMS.Id AS N FROM Orders O, Items"),
            "CREATE VIEW `d`.`v` AS SELECT o.Id, `items`.Id AS N FROM `d`.`orders` o, `d`.`items`");
  EXPECT_EQ(WithFoldedNames("CREATE VIEW v AS WITH Big AS (SELECT 1 A) SELECT BIG.A FROM big"),
            "CREATE VIEW `d`.`v` AS WITH big AS (SELECT 1 A) SELECT big.A FROM big");
}

}  // namespace
}  // namespace binrelay::test
