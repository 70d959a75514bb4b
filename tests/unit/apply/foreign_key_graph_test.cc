#include "apply/migrate/copy/foreign_key_graph.h"

#include <algorithm>

#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

TableName NumberedTable(std::uint64_t number) { return {"d", "t" + std::to_string(number)}; }

TEST(ForeignKeyGraphTest, ATableFollowsEachAncestorThatIsNotAlsoItsDescendant) {
  ForEachSeed(200, [](std::uint64_t seed) {
    constexpr std::uint64_t kTables = 12;
    Random random(seed);
    schema::Catalogue catalogue;
    std::set<TableName> wanted;
    for (std::uint64_t i = 0; i < kTables; ++i) {
      schema::Table table{NumberedTable(i)};
      for (std::uint64_t left = random.Below(4); left > 0; --left) {
        table.foreign_keys.push_back({.parent = NumberedTable(random.Below(kTables)),
                                      .on_delete = random.OneIn(4) ? "" : "CASCADE"});
      }
      if (!random.OneIn(4)) wanted.insert(table.name);
      catalogue.Put(std::make_shared<const schema::Table>(std::move(table)));
    }
    const ForeignKeyGraph graph(catalogue, Rules());
    const std::vector<TableName> order = graph.ParentsFirst(wanted);
    ASSERT_TRUE(std::ranges::is_permutation(order, wanted));
    for (std::size_t early = 0; early < order.size(); ++early) {
      for (std::size_t late = early + 1; late < order.size(); ++late) {
        if (!graph.CascadeAncestors(order[early]).contains(order[late])) continue;
        EXPECT_TRUE(graph.CascadeAncestors(order[late]).contains(order[early]));
      }
    }
  });
}

}  // namespace
}  // namespace binrelay::test
