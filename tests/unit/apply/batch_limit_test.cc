#include "apply/sync/rows/batch_limit.h"

#include <gtest/gtest.h>

namespace binrelay {
namespace {

TEST(BatchLimitTest, ShrinksToOneTransactionAndGrowsBack) {
  BatchLimit limit;
  for (int i = 0; i < 5; ++i) limit.Shrink();
  EXPECT_EQ(limit.bytes(), 0U);
  for (int i = 0; i < 100; ++i) limit.OnCommit();
  EXPECT_EQ(limit.bytes(), BatchLimit::kLargest);
}

TEST(BatchLimitTest, StaysSmallWhileFailuresComeBetweenCommits) {
  BatchLimit limit;
  limit.Shrink();
  for (int i = 0; i < 100; ++i) {
    limit.OnCommit();
    limit.OnFailure();
  }
  EXPECT_EQ(limit.bytes(), BatchLimit::kLargest / 8);
}

}  // namespace
}  // namespace binrelay
