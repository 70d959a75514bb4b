// Patterns, routes and filters, and the names in a routed statement.

#include <gtest/gtest.h>

#include "apply/sync/ddl/ddl.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

TablePattern Pattern(const char* text) { return Must(TablePattern::Parse(text)); }
TableName Name(const char* text) { return Must(ParseDottedName(text)); }

Rules ShopRules() {
  return {.routes = {{Pattern("shop_*.*"), Name("shop.*")},
                     {Pattern("shop_*.orders_?"), Name("shop.orders")},
                     {Pattern("a.b"), Name("c.d")}},
          .filters = {{Pattern("shop_1.*"), {"delete", "all ddl"}}},
          .include = {Pattern("shop_*.*"), Pattern("a.b")},
          .exclude = {Pattern("*.tmp*")}};
}

TEST(RouteTest, TheMostSpecificRouteWins) {
  const Rules rules = ShopRules();
  EXPECT_EQ(rules.Destination(Name("shop_1.orders_2")), Name("shop.orders"));
  EXPECT_EQ(rules.Destination(Name("shop_1.orders_22")), Name("shop.orders_22"));
  EXPECT_EQ(rules.Destination(Name("Shop_1.x")), Name("Shop_1.x"));
  EXPECT_EQ(rules.Destination({"shop_1"}), TableName{"shop"});
  EXPECT_TRUE(rules.MayShare(Name("shop_1.x")));
  EXPECT_TRUE(rules.MayShare(Name("shop.x")));
  EXPECT_FALSE(rules.MayShare(Name("other.x")));
}

TEST(RouteTest, ListsAndFiltersGoByTheSourcesNames) {
  const Rules rules = ShopRules();
  EXPECT_TRUE(rules.Includes(Name("shop_1.x")));
  EXPECT_TRUE(rules.Includes({"a"}));
  EXPECT_TRUE(rules.Includes(Name("a._b_gho")));
  for (const char* name : {"shop_1.tmp2", "a.x", "shop.x", "mysql.user"})
    EXPECT_FALSE(rules.Includes(Name(name))) << name;
  EXPECT_TRUE(rules.Ignores(Name("shop_1.x"), "delete"));
  EXPECT_TRUE(rules.Ignores(Name("shop_1.x"), "drop view"));
  EXPECT_FALSE(rules.Ignores(Name("shop_1.x"), "insert"));
  EXPECT_FALSE(rules.Ignores(Name("shop_2.x"), "delete"));
}

TEST(RouteTest, PatternsIgnoreCaseOnlyForASourceThatDoes) {
  const Rules rules{.include = {Pattern("Shop.Été*")}};
  EXPECT_FALSE(rules.ForSource(0).Includes(Name("shop.été_1")));
  EXPECT_TRUE(rules.ForSource(1).Includes(Name("shop.été_1")));
  EXPECT_TRUE(rules.ForSource(2).Includes(Name("SHOP.ÉTÉ_1")));
}

TEST(RouteTest, OnlyTheNamesOfTablesFollowTheRoutes) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"CREATE TABLE t LIKE orders_1", "CREATE TABLE `shop`.`t` LIKE `shop`.`orders`"},
      {"ALTER TABLE t ADD FOREIGN KEY (orders_1) REFERENCES a.b (i)",
       "ALTER TABLE `shop`.`t` ADD FOREIGN KEY (orders_1) REFERENCES `c`.`d` (i)"},
      {"CREATE VIEW v AS SELECT orders_1.i, a.b.j, 'a.b' FROM orders_1 JOIN a.b",
       "CREATE VIEW `shop`.`v` AS SELECT `orders`.i, `c`.`d`.j, 'a.b' FROM `shop`.`orders` JOIN "
       "`c`.`d`"},
      {"CREATE VIEW v AS WITH t AS (SELECT TRIM('x' FROM s) FROM u) SELECT * FROM t, (w)",
       "CREATE VIEW `shop`.`v` AS WITH t AS (SELECT TRIM('x' FROM s) FROM `shop`.`u`) SELECT * "
       "FROM t, (`shop`.`w`)"}};
  for (const auto& [sql, expected] : cases) {
    const Statement statement =
        Must(Statement::Parse({.sql = sql, .database = "shop_1"}, Flavor::kMySql));
    EXPECT_EQ(Must(Ddl{statement}.Routed(ShopRules())).statement.event.sql, expected);
  }
}

}  // namespace
}  // namespace binrelay::test
