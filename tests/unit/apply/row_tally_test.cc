#include "apply/migrate/compare/row_tally.h"

#include <map>
#include <set>

#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

TEST(RowTallyTest, FindsTheRowsWithUnequalCopiesInMemoryAndThroughFiles) {
  constexpr std::uint64_t kRows = 3000;
  for (const std::uint64_t rows_in_memory : {kRows, kRows / 7, std::uint64_t{1}}) {
    Random random(rows_in_memory);
    RowTally tally(kRows, rows_in_memory);
    std::map<RowFingerprint, int> surplus;
    for (std::uint64_t i = 0; i < kRows; ++i) {
      const RowFingerprint row{random.Below(2), {random.Below(200), random.Below(2)}};
      const bool is_source = random.OneIn(2);
      surplus[row] += is_source ? 1 : -1;
      ASSERT_TRUE(
          tally.Add(row, is_source ? RowTally::Side::kSource : RowTally::Side::kTarget).ok());
    }
    std::multiset<RowFingerprint> expected, visited;
    for (const auto& [row, copies] : surplus) {
      if (copies != 0) expected.insert(row);
    }
    const auto visit = [&visited](const RowFingerprint& row) {
      visited.insert(row);
      return Status::Ok();
    };
    ASSERT_TRUE(tally.ForEachUnequal(visit).ok());
    EXPECT_LT(expected.size(), surplus.size());
    EXPECT_EQ(visited, expected);
  }
}

}  // namespace
}  // namespace binrelay::test
