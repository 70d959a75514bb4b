// The store on a disk that dies, loses power, fails and fills up.

#include "relaystore/recovery.h"
#include "tests/unit/store/rig.h"

namespace binrelay::test {
namespace {

enum class Crash { kKill, kPowerLoss };

// Feeds until the disk halts, or all is fed and closed. Returns what the store promised.
Place RunUntilHalt(StoreRig& rig) {
  while (!rig.disk.halted() && rig.Step()) {
  }
  EXPECT_TRUE(rig.disk.halted() || rig.clock.Run(rig.store->Close())) << "closing never ends";
  return rig.store->durable();
}

void ExpectRecovers(StoreRig& rig, Crash crash, Place promised) {
  rig.Kill();
  if (crash == Crash::kPowerLoss) rig.disk.LosePower();
  const RecoveredStore found = Must(RecoverStore(rig.folder));
  for (const Status& loss : found.losses) ADD_FAILURE() << loss.ToString();
  EXPECT_TRUE((found.view.empty() ? Place() : found.view.EndPlace()) >= promised)
      << "a durable transaction is lost";
  rig.ExpectPrefix(found.view);
}

void CrashAtEveryStep(std::uint64_t seed, Crash crash) {
  for (std::uint64_t step = 0; !testing::Test::HasFailure(); ++step) {
    SCOPED_TRACE("after " + std::to_string(step) + " changes to the disk");
    StoreRig rig(seed);
    rig.Grow(6, 3);
    Must(rig.Open());
    rig.disk.HaltAfter(step);
    const Place promised = RunUntilHalt(rig);
    const bool ran_to_the_end = !rig.disk.halted();
    ExpectRecovers(rig, crash, promised);
    rig.Mirror();
    rig.ExpectComplete();
    if (ran_to_the_end) return;
  }
}

TEST(CrashTest, AKillAtAnyStepKeepsAllThatWasDurable) {
  ForEachSeed(3, [](std::uint64_t seed) { CrashAtEveryStep(seed, Crash::kKill); });
}

TEST(CrashTest, APowerLossAtAnyStepKeepsAllThatWasDurable) {
  ForEachSeed(6, [](std::uint64_t seed) { CrashAtEveryStep(seed, Crash::kPowerLoss); });
}

// Recovery itself is cut short too, and a kill leaves unsynced changes for a later power loss.
TEST(CrashTest, RepeatedCrashesOnAFailingDiskKeepAllThatWasDurable) {
  ForEachSeed(100, [](std::uint64_t seed) {
    StoreRig rig(seed);
    rig.options.retry_interval = std::chrono::milliseconds(3);
    rig.Grow(25);
    rig.disk.set_faults({.write_one_in = seed % 3 * 20, .sync_one_in = seed % 4 * 6});
    Place promised;
    for (int life = 0; life < 8; ++life) {
      rig.disk.HaltAfter(rig.random.Below(rig.random.OneIn(3) ? 8 : 60));
      if (rig.Open().ok()) promised = std::max(promised, RunUntilHalt(rig));
      ExpectRecovers(rig, rig.random.OneIn(2) ? Crash::kKill : Crash::kPowerLoss, promised);
    }
    rig.disk.set_faults({});
    rig.Mirror();
    rig.ExpectComplete();
  });
}

TEST(CrashTest, FailedWritesAndSyncsAreRetriedUnderReaders) {
  ForEachSeed(40, [](std::uint64_t seed) {
    StoreRig rig(seed);
    rig.options.retry_interval = std::chrono::milliseconds(3);
    rig.Grow(25);
    Must(rig.Open());
    rig.disk.set_faults({.write_one_in = 12, .sync_one_in = 3});
    int failures = 0;
    rig.store->Observe([] {}, [&] { failures += rig.store->failure().ok() ? 0 : 1; });
    while (rig.Step()) {
      if (rig.random.OneIn(30)) rig.ExpectPrefix(*rig.store->view());
    }
    EXPECT_GT(failures, 0);
    rig.disk.set_faults({});
    rig.Sync();
    ExpectRecovers(rig, Crash::kPowerLoss, rig.SourceEnd());
    rig.ExpectComplete();
  });
}

TEST(CrashTest, AFullDiskStopsPromisesButNotReadsUntilThereIsRoom) {
  ForEachSeed(20, [](std::uint64_t seed) {
    StoreRig rig(seed);
    rig.Grow(10);
    rig.Mirror();
    Must(rig.Open());
    rig.disk.set_faults({.capacity_bytes = rig.disk.used_bytes() + rig.random.Below(1000)});
    rig.Grow(30);
    rig.FeedAll();
    rig.clock.RunFor(std::chrono::seconds(3));
    EXPECT_TRUE(Fails(rig.store->failure(), Status::Code::kIo, "No space left"));
    EXPECT_FALSE(rig.store->IsDurable());
    EXPECT_TRUE(rig.store->durable() < rig.SourceEnd());
    rig.ExpectPrefix(*rig.store->view());

    if (seed % 2 == 0) {  // It also starts, and serves, while the disk is still full.
      const Place promised = rig.store->durable();
      ExpectRecovers(rig, Crash::kPowerLoss, promised);
      Must(rig.Open());
      EXPECT_TRUE(rig.store->view()->EndPlace() >= promised);
      rig.FeedAll();
    }
    rig.disk.set_faults({});
    rig.Sync();
    ExpectRecovers(rig, Crash::kPowerLoss, rig.SourceEnd());
  });
}

}  // namespace
}  // namespace binrelay::test
