// One or two relays archive and purge, while their disks, their processes and the bucket fail.

#include <gtest/gtest.h>

#include <array>
#include <deque>

#include <algorithm>
#include "relaystore/retention/plan.h"
#include "tests/sim/archive/host.h"
#include "tests/sim/seeds.h"

namespace binrelay::test {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr std::uint64_t kDefaultSeeds = 100;
constexpr std::array kRarePaths = {"read from the archive",   "continuing the archive's history",
                                   "crash amid a purge",      "failed boot",
                                   "purged what has expired", "late write",
                                   "damaged manifest",        "rival amid an upload",
                                   "archive_in_use",          "archive_conflict",
                                   "archive_ahead",           "archive_unreachable"};

class ArchiveWorld {
 public:
  static Outcome Run(std::uint64_t seed, bool verbose) {
    ArchiveWorld world(seed, verbose);
    for (int steps = 200; steps > 0 && !world.stage_.trace.failed(); --steps) world.Step();
    if (!world.stage_.trace.failed()) world.Settle();
    return world.stage_.trace.outcome();
  }

 private:
  ArchiveWorld(std::uint64_t seed, bool verbose) : stage_(seed, verbose), random_(stage_.random) {
    stage_.policy.max_delay = seconds(1);
    if (random_.OneIn(2)) stage_.policy.max_age = seconds(60);
    if (random_.OneIn(3)) stage_.AddKey();
    hosts_.emplace_back(stage_, "a");
    if (random_.OneIn(2)) hosts_.emplace_back(stage_, "b");
  }

  void Step() {
    const std::size_t index = random_.Below(hosts_.size());
    ArchivingHost& host = hosts_[index];
    stage_.clock.RunFor(milliseconds(random_.Below(random_.OneIn(8) ? 4000 : 300)));
    host.Boot();
    if (random_.OneIn(4)) Commit();
    if (random_.OneIn(2)) host.Fetch(random_.Below(80));
    if (random_.OneIn(2)) host.Archive(!random_.OneIn(10));
    if (random_.OneIn(5)) host.Purge();
    if (random_.OneIn(20)) host.Crash();
    if (random_.OneIn(80)) host.LoseDisk();
    if (random_.OneIn(30)) host.BreakDisk();
    if (random_.OneIn(15)) host.BreakBucket(DrawFaults(index));
    if (random_.OneIn(10)) host.Calm();
    if (random_.OneIn(150)) stage_.AddKey();
    if (random_.OneIn(4)) LandOneWrite();
    if (random_.OneIn(100)) DamageManifest();
    if (random_.OneIn(8)) CheckArchive();
  }

  void Commit() {
    stage_.primary.Grow(random_.Between(1, 3), 5);
    stage_.primary.source.PassTime(seconds(5));
    stage_.wall_time = stage_.primary.source.transactions().back().time + seconds(10);
  }

  // A relay may stand still for longer than its lease, between any two requests.
  BucketFaults DrawFaults(std::size_t index) {
    BucketFaults faults{random_.Pick(std::array<std::uint64_t, 4>{0, 2, 5, 20})};
    faults.before_request = [this, &rival = hosts_[(index + 1) % hosts_.size()]] {
      if (random_.OneIn(6)) LandOneWrite();
      if (hosts_.size() == 1 || is_interrupted_ || !random_.OneIn(10)) return;
      stage_.trace.Note("rival amid an upload");
      is_interrupted_ = true;
      rival.Archive();
      stage_.clock.RunFor(seconds(4));
      rival.Archive();
      is_interrupted_ = false;
    };
    return faults;
  }

  // It has a spare from the first commit on.
  void DamageManifest() {
    if (stage_.archived == Place()) return;
    stage_.trace.Note("damaged manifest");
    stage_.bucket.objects[kManifestKey] = {"damaged", std::to_string(++stage_.bucket.versions)};
  }

  void LandOneWrite() {
    auto& writes = stage_.bucket.in_flight;
    if (writes.empty()) return;
    stage_.trace.Note("late write");
    std::swap(writes[random_.Below(writes.size())], writes.back());
    writes.back()();
    writes.pop_back();
  }

  // It is a whole history, that lacks nothing reported, and nothing younger than max_age.
  void CheckArchive() {
    const Result<ArchivedStore> archive = stage_.ReadArchive();
    if (!archive.ok()) return stage_.trace.Fail(archive.status().ToString());
    const StoreView& view = archive->view;
    if (view.durable_end < stage_.archived) return stage_.trace.Fail("the archive has shrunk");
    if (view.empty()) return;
    stage_.CheckFiles("the archive", archive->folder, view, view[0]->id());
    const Duration age = stage_.wall_time - BeginningTime(*view[0]);
    if (view[0]->id().value > 1 && age <= stage_.policy.max_age.value_or(Duration::max())) {
      stage_.trace.Fail("a file was deleted before its time");
    }
  }

  // Once all is calm, some relay archives everything, and nothing else is left in the bucket.
  void Settle() {
    while (!stage_.bucket.in_flight.empty()) LandOneWrite();
    for (ArchivingHost& host : hosts_) {
      host.Calm();
      host.Crash();
    }
    for (int round = 0; round < 20; ++round) {
      for (ArchivingHost& host : hosts_) {
        host.Boot();
        host.Fetch(100'000);
        host.Archive();
      }
      stage_.clock.RunFor(milliseconds(900));
    }
    CheckArchive();
    if (std::ranges::count_if(hosts_, &ArchivingHost::HasArchivedAll) != 1) {
      return stage_.trace.Fail("not exactly one relay has archived everything");
    }
    MemoryBucket bucket(stage_.bucket);
    if (Must(Catalog::Load(bucket, {})).Keys().size() + 1 != stage_.bucket.objects.size()) {
      stage_.trace.Fail("the bucket has objects that nothing names");
    }
  }

  ArchiveStage stage_;
  Random& random_;
  std::deque<ArchivingHost> hosts_;
  bool is_interrupted_ = false;
};

TEST(ArchiveSimulationTest, NothingDurableIsLost) {
  RunSeeds(ArchiveWorld::Run, kDefaultSeeds, kRarePaths);
}
TEST(ArchiveSimulationTest, ASeedDecidesEverything) { ExpectSeedsDecide(ArchiveWorld::Run); }

}  // namespace
}  // namespace binrelay::test
