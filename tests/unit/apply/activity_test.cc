#include "apply/history/activity/activity.h"

#include <gtest/gtest.h>

#include <algorithm>
#include "apply/history/activity/activity_counter.h"
#include "tests/unit/store/rig.h"

namespace binrelay::test {
namespace {

RowCounts SumOf(const Activity::Table& table) {
  RowCounts sum{};
  for (const auto& [start, rows] : table.intervals)
    std::ranges::transform(sum, rows, sum.begin(), std::plus());
  return sum;
}

TEST(ActivityTest, ALongHistoryKeepsItsTotalsAndItsPeakInBoundedRoom) {
  const TableName orders{"shop", "orders"};
  Activity activity;
  activity.ForgetBefore(1'000'000);
  for (std::int64_t i = 0; i < 10'000; ++i)
    activity.Add(orders, 1'000'000 + 100 * i, {2, 1, i == 777 ? 500U : 0});
  for (std::size_t i = 0; i < 2 * Activity::kMostTables; ++i)
    activity.Add({"shard", std::to_string(i)}, 0, {1, 0, 0});

  const Activity::Table& table = activity.tables.at(orders);
  EXPECT_EQ(SumOf(table), (RowCounts{20'000, 10'000, 500}));
  EXPECT_LE(std::ssize(table.intervals), Activity::kMostIntervals + 1);
  EXPECT_EQ(table.peak_rows, 501U);
  EXPECT_EQ(table.peak_second, 1'077'700);
  EXPECT_EQ(activity.tables.size(), Activity::kMostTables + 1);

  activity.ForgetBefore(1'500'000);
  EXPECT_EQ(activity.tables.size(), 1U);
  EXPECT_EQ(SumOf(activity.tables.at(orders))[2], 0U);
  EXPECT_EQ(activity.tables.at(orders).peak_rows, 0U);
}

// The generator's rows are not always sound, and some of its transactions cannot be decoded.
TEST(ActivityTest, TheCounterGetsPastWhatItCannotRead) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    StoreRig rig(seed);
    rig.Grow(60);
    rig.source.Rotate();
    rig.source.Add(Shape::kDdl);
    rig.Mirror();
    rig.disk.Put(rig.folder.SegmentPath({1}), "damaged");
    Must(rig.Open());
    const std::atomic<bool> stops = false;
    ActivityCounter counter(rig.folder, stops);
    EXPECT_TRUE(counter.Count(rig.store->view(), std::chrono::minutes(1)));
    EXPECT_TRUE(counter.activity().counted == rig.store->view()->End().position) << seed;
  }
}

}  // namespace
}  // namespace binrelay::test
