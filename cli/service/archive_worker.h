#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "proxy/relay.h"
#include "relaystore/archive/archiver.h"

namespace binrelay {

struct ArchiveStatus {
  std::string url;
  ArchiveProgress progress;
  Status error;
  std::uint64_t failures = 0;  // Since the start.
  // When it last had all that was durable, or else when the relay started.
  WallTime complete_at = WallClockNow();
};

// Runs one source's archiver on a thread of its own, so that nothing waits for the bucket.
class ArchiveWorker {
 public:
  // Until the archiver has looked, the relay's purger removes nothing. `of_readers` is told
  // what the archive holds.
  ArchiveWorker(const StoreFolder& folder, Archive& of_readers, Relay& relay,
                const ArchivePolicy& policy, const Log& log);
  ~ArchiveWorker();

  // Any thread may call these two.
  ArchiveStatus status() const;
  // Until this is called, nothing expires.
  void SetFirstNeeded(SegmentId first) { first_needed_ = first; }

  // Has the rest uploaded, for a relay that has stopped fetching.
  void BeginFinish();
  // Gives up at the deadline.
  void AwaitFinish(std::chrono::steady_clock::time_point deadline);

 private:
  ArchiverOptions OptionsFor(Archive& of_readers, Relay& relay, const ArchivePolicy& policy);
  void Run();
  void Work(bool is_last);

  const std::shared_ptr<Archive> archive_;
  const Mirror& mirror_;
  const Log log_;
  Archiver archiver_;
  std::atomic<SegmentId> first_needed_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  ArchiveStatus status_;
  bool is_finishing_ = false;
  bool has_finished_ = false;
  std::thread thread_;
};

}  // namespace binrelay
