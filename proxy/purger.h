#pragma once

#include <mutex>

#include "base/log.h"
#include "proxy/meters.h"
#include "proxy/mirror.h"
#include "relaystore/store.h"

namespace binrelay {

// Removes one source's oldest files, for retention and for PURGE BINARY LOGS. Files that a reader
// holds always stay.
class Purger {
 public:
  // `scheduler` is the store's loop.
  Purger(Store& store, Scheduler& scheduler, StoreFolder folder, const Mirror& mirror,
         Meters& meters, Log log);

  // It blocks, and needs the store's loop to be running on another thread. Thread-safe.
  Status PurgeBefore(SegmentId first_kept);
  // Only drops the files from the view. Call it on the store's loop.
  void Forget(SegmentId first_kept);

 private:
  Store& store_;
  Scheduler& scheduler_;
  StoreFolder folder_;
  const Mirror& mirror_;
  Meters& meters_;
  Log log_;
  std::mutex purging_;
};

}  // namespace binrelay
