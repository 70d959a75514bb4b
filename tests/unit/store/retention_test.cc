#include <gmock/gmock.h>

#include "relaystore/read/cursor.h"
#include "relaystore/recovery.h"
#include "relaystore/retention/plan.h"
#include "relaystore/retention/sweep.h"
#include "relaystore/verify.h"
#include "tests/unit/checks.h"
#include "tests/unit/store/rig.h"

namespace binrelay::test {
namespace {

using namespace std::chrono_literals;

// Six files, an hour apart, in a store that is open.
struct SixFiles : StoreRig {
  explicit SixFiles(std::uint64_t seed = 1) : StoreRig(seed) {
    for (int file = 0; file < 5; ++file) {
      source.Add(Shape::kDdl);
      source.PassTime(1h);
      source.Rotate();
    }
    Mirror();
    Must(Open());
  }

  void BeginFileThatCannotBeSynced() {
    source.Rotate();
    disk.set_faults({.sync_one_in = 1});
    FeedAll();
  }

  Status PurgeBefore(std::uint64_t id) {
    store->Forget({id});
    return SweepPurged(folder, *store->view());
  }

  WallTime Now() const { return ClosingTime(*store->view(), 4, WallTime::max()); }
  PurgePlan NeedingFrom(std::uint64_t id) const { return {store->view(), {{id}, "a test"}}; }
};

TEST(PurgeTest, ACrashAtAnyStepOfAPurgeLeavesASoundStoreThatBeginsAtEitherPlace) {
  ForEachSeed(20, [](std::uint64_t seed) {
    for (std::uint64_t step = 0; !testing::Test::HasFailure(); ++step) {
      SixFiles rig(seed);
      Must(rig.PurgeBefore(2));
      rig.disk.HaltAfter(step);
      const bool is_done = rig.PurgeBefore(5).ok();
      rig.Kill();
      if (seed % 2 == 0) rig.disk.LosePower();

      const Verification report = Must(VerifyStore(rig.folder));
      for (const Status& fault : report.faults) ADD_FAILURE() << step << ": " << fault.ToString();
      EXPECT_THAT(report.view[0]->id().value, testing::AnyOf(5, is_done ? 5 : 2));
      EXPECT_TRUE(report.view.EndPlace() == rig.SourceEnd());
      Must(rig.Open());
      const StoreFolder::Listing left = Must(rig.folder.List());
      EXPECT_EQ(left.segments.size(), report.view.size());
      EXPECT_EQ(left.tombstones.size(), 1U);
      if (is_done) return;
    }
  });
}

TEST(PurgeTest, PurgingNeedsNoRoomAndNeverTakesTheOpenFile) {
  SixFiles rig;
  const std::uint64_t used = rig.disk.used_bytes();
  rig.disk.set_faults({.capacity_bytes = used});
  Must(rig.PurgeBefore(99));
  EXPECT_LT(rig.disk.used_bytes(), used);
  const StoreView view = Must(RecoverStore(rig.folder)).view;
  EXPECT_EQ(view.size(), 1U);
  EXPECT_TRUE(view.Purged(view.NewestLineage()) == rig.SummaryAt({{6}, kFirstEventPos}).gtids);
}

TEST(PurgeTest, ADiskThatIsFullFromTheStartCanBeFreed) {
  SixFiles rig;
  rig.Kill();
  rig.disk.set_faults({.capacity_bytes = rig.disk.used_bytes()});
  Must(rig.Open());
  ASSERT_FALSE(rig.store->failure().ok());
  Must(rig.PurgeBefore(99));
  rig.Kill();
  rig.disk.LosePower();
  const StoreView view = Must(RecoverStore(rig.folder)).view;
  EXPECT_EQ(view.size(), 1U);
  EXPECT_TRUE(view.EndPlace() == rig.SourceEnd());
}

TEST(PurgeTest, AFileIsKeptUntilTheOneAfterItIsDurable) {
  SixFiles rig;
  rig.BeginFileThatCannotBeSynced();
  rig.store->Forget({99});
  EXPECT_EQ((*rig.store->view())[0]->id().value, 6U);
}

TEST(PurgeTest, APurgeThatCanDropNothingShowsNoNewView) {
  SixFiles rig;
  rig.BeginFileThatCannotBeSynced();
  rig.store->Forget({99});
  const std::shared_ptr<const StoreView> view = rig.store->view();
  rig.store->Forget({99});
  EXPECT_EQ(rig.store->view(), view);
}

TEST(PurgeTest, AReaderWithoutAHoldIsToldOfThePurgeAndNotOfDamage) {
  SixFiles rig;
  Cursor cursor(std::make_shared<StoreReader>(rig.folder, 0), rig.store->view(),
                {{2}, kFirstEventPos});
  Must(rig.PurgeBefore(4));
  EXPECT_TRUE(Fails(cursor.Read(), Status::Code::kNotFound, "binlog.000002 was purged"));
  EXPECT_TRUE(Fails(cursor.Refresh(rig.store->view()), Status::Code::kNotFound, "was purged"));
}

TEST(PurgeTest, AHoldKeepsEverythingUntilItMovesAndNothingOnceItIsGone) {
  const SixFiles rig;
  Holds holds;
  {
    Holds::Hold hold(holds, "a reader");
    EXPECT_EQ(holds.OldestNeed(*rig.store->view()).from.value, 0U);
    hold.MoveTo({3});
    EXPECT_EQ(holds.OldestNeed(*rig.store->view()).from.value, 3U);
  }
  EXPECT_EQ(holds.OldestNeed(*rig.store->view()).from.value, 6U);
}

TEST(PurgeTest, APlanMeetsEachLimitWithTheFewestFiles) {
  const SixFiles rig;
  const StoreView& view = *rig.store->view();
  const auto plan = [&](const RetentionPolicy& policy, std::uint64_t needed = 6) {
    std::vector stores = {rig.NeedingFrom(needed)};
    PlanRetention(policy, rig.Now(), 1000, stores);
    return std::pair(stores[0].files, stores[0].is_held);
  };
  using Plan = std::pair<std::size_t, bool>;
  EXPECT_EQ(plan({}), Plan(0, false));
  EXPECT_EQ(plan({.max_age = 150min}), Plan(2, false));
  EXPECT_EQ(plan({.max_age = 150min}, 2), Plan(1, true));
  EXPECT_EQ(plan({.max_bytes = view.DiskBytes()}), Plan(0, false));
  EXPECT_EQ(plan({.max_bytes = view.DiskBytes() - 1}), Plan(1, false));
  EXPECT_EQ(plan({.max_bytes = 1}), Plan(5, true));
  EXPECT_EQ(plan({.min_free_bytes = 1001 + view[0]->stored_end.value}), Plan(2, false));
}

TEST(PurgeTest, SourcesShareTheLimitAndTheOldestFilesGoFirst) {
  const SixFiles whole;
  SixFiles shorter;
  Must(shorter.PurgeBefore(4));
  const std::uint64_t bytes = whole.store->view()->DiskBytes() + shorter.store->view()->DiskBytes();
  std::vector stores = {shorter.NeedingFrom(6), whole.NeedingFrom(6)};
  PlanRetention({.max_bytes = bytes - 1}, whole.Now(), 0, stores);
  EXPECT_EQ(std::pair(stores[0].files, stores[1].files), std::pair(0UL, 1UL));

  stores = {shorter.NeedingFrom(6), whole.NeedingFrom(1)};
  PlanRetention({.max_bytes = bytes - 1}, whole.Now(), 0, stores);
  EXPECT_EQ(std::pair(stores[0].files, stores[1].is_held), std::pair(1UL, true));
}

}  // namespace
}  // namespace binrelay::test
