// Rows and DDL that an undisturbed applier must reproduce.

#include "tests/e2e/apply/rig.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using ApplyRowsTest = ModeTest;
INSTANTIATE_FOR_BOTH_MODES(ApplyRowsTest);

TEST_P(ApplyRowsTest, EveryCaseEndsWithThePrimarysRows) {
  REQUIRE_SERIES(Series::kMySql84);
  EXPECT_GT(RunCases(source()), 30);
  Migration migration(world(), {.mode = GetParam()});
  EXPECT_TRUE(migration.Converges());
  EXPECT_TRUE(migration.NeverFellBack());
}

}  // namespace
}  // namespace binrelay::harness
