#pragma once

#include <memory>
#include <optional>

#include "proxy/purger.h"
#include "relaystore/archive/archiver.h"
#include "relaystore/storage.h"
#include "tests/sim/trace.h"
#include "tests/support/memory_bucket.h"
#include "tests/unit/store/rig.h"

namespace binrelay::test {

// What the hosts of one run share.
struct ArchiveStage {
  ArchiveStage(std::uint64_t seed, bool verbose)
      : random(seed), trace(clock, verbose), primary(seed) {}

  // The archive as a reader without faults finds it.
  Result<ArchivedStore> ReadArchive();
  // Fails the run unless all of these files are the source's, from `first` on and without a hole.
  void CheckFiles(const std::string& whose, const StoreFolder& folder, const StoreView& view,
                  SegmentId first);
  void AddKey();

  Random random;
  SimClock clock;
  Trace trace;
  StoreRig primary;  // Only its source is used.
  BucketContents bucket;
  ArchivePolicy policy;
  std::string key_file;
  std::optional<MasterKeys> keys;
  WallTime wall_time{std::chrono::seconds(1'700'000'000)};
  Place archived;  // The furthest that any relay has reported.
};

// A machine with a real store, archiver and purger. While it is down, they do nothing.
class ArchivingHost {
 public:
  ArchivingHost(ArchiveStage& stage, std::string name);

  void Fetch(std::uint64_t events);
  void Archive(bool is_fetching = true);
  void Purge();
  void Crash();
  // The next boot has an empty folder, and another identity.
  void LoseDisk();
  void BreakDisk();
  void BreakBucket(BucketFaults faults) { bucket_faults_ = std::move(faults); }
  void Calm();
  void Boot();

  bool is_up() const { return process_.has_value(); }
  bool HasArchivedAll() const;

 private:
  struct Process {
    std::shared_ptr<MemoryBucket> bucket;
    Mirror mirror;
    Meters meters;
    std::optional<Purger> purger;
    std::optional<Archiver> archiver;
  };

  Status OpenFolder(const std::shared_ptr<MemoryBucket>& bucket);
  void OnProgress(const ArchiveProgress& progress);
  void CheckHistory();

  ArchiveStage& stage_;
  std::string name_;
  std::unique_ptr<StoreRig> rig_;
  std::uint64_t disks_ = 0;
  BucketFaults bucket_faults_;
  Place durable_;
  std::optional<Process> process_;
};

}  // namespace binrelay::test
