#pragma once

#include <mutex>

#include "base/log.h"
#include "proxy/meters.h"
#include "proxy/mirror.h"
#include "relaystore/archive/policy.h"
#include "relaystore/store.h"

namespace binrelay {

// Removes one source's oldest files, for retention and for PURGE BINARY LOGS. Files that a reader
// holds always stay readable. With an archive, only the local copy of a file is removed, and only
// once the archive has it.
class Purger {
 public:
  // `scheduler` is the store's loop.
  Purger(Store& store, Scheduler& scheduler, StoreFolder folder, const Mirror& mirror,
         Meters& meters, Log log);

  // It blocks, and needs the store's loop to be running on another thread. Thread-safe.
  Status PurgeBefore(SegmentId first_kept);
  // The same, but an error if an older file has to stay.
  Status PurgeAllBefore(SegmentId first_kept);
  // Only the first half of a purge, which changes the view. Call it on the store's loop.
  void Forget(SegmentId first_kept);

  // `call` may block for a moment. Set it before any purge.
  void BeforeEachPurge(std::function<void(SegmentId first_kept)> call) {
    before_purge_ = std::move(call);
  }

  // Null without an archive, or until that is set. Thread-safe.
  std::shared_ptr<const ArchiveCover> cover() const { return cover_.Get(); }
  void SetCover(ArchiveCover cover) { cover_.Set(std::make_shared<const ArchiveCover>(cover)); }

 private:
  Store& store_;
  Scheduler& scheduler_;
  StoreFolder folder_;
  const Mirror& mirror_;
  Meters& meters_;
  Log log_;
  Published<ArchiveCover> cover_;
  std::function<void(SegmentId)> before_purge_ = [](SegmentId) {};
  std::mutex purging_;
};

}  // namespace binrelay
