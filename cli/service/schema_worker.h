#pragma once

#include <optional>
#include <thread>

#include <atomic>
#include "apply/server/waiter.h"
#include "apply/stream/schemas/tracker.h"
#include "base/log.h"
#include "proxy/mirror.h"

namespace binrelay {

// Keeps one source's schema history and saves it, on a thread of its own at low priority. Only a
// purge waits for it: a reader that finds the saved history behind reads the rest for itself.
class SchemaWorker {
 public:
  // While the disk has less than `min_free_bytes`, it keeps no file from being purged.
  SchemaWorker(const StoreFolder& folder, Mirror& mirror, Endpoint source,
               std::uint64_t min_free_bytes, Log log);
  ~SchemaWorker() { Stop(); }

  // Saves what it has. Call it after any requests to the archive have been cancelled.
  void Stop();
  // Gives it up to two seconds to read and save all before that file. Any thread may call it.
  void AwaitFile(SegmentId file) const;

 private:
  // When the source was last asked for definitions, and what had been lost by then.
  struct Seeding {
    std::optional<std::uint64_t> epoch_token;  // Of the server whose tables have all been read.
    std::uint64_t losses = 0;
    Instant not_before = Instant::min();
    Instant due = Instant::min();
    Duration retry_interval{0};
  };

  void Run();
  Status Load();
  // Reads the store for a moment. Returns whether it has more to read right away.
  bool Follow();
  void HoldBacklog(const StoreView& view);
  void SaveIfDue();
  void Save();
  void SeedIfDue();
  Result<bool> Seed(const Address& address, const StoreView& before, bool reads_all);
  Instant Now() { return waiter_.loop().Now(); }

  const StoreFolder folder_;
  Mirror& mirror_;
  const Endpoint source_;
  const std::uint64_t min_free_bytes_;
  const Log log_;

  Waiter waiter_;
  StoreReader reader_;  // Its own, so that old files do not push replicas' frames out of the cache.
  SchemaTracker tracker_;
  Seeding seeding_;

  // It lasts as long as the relay: one that ended would keep files for a reader's return.
  Holds::Hold hold_;
  std::optional<Instant> held_since_;

  std::uint64_t saved_revision_ = 0;
  Place saved_end_;
  Instant next_save_ = Instant::min();
  bool has_warned_ = false;

  std::atomic<SegmentId> reached_;
  std::thread thread_;
};

}  // namespace binrelay
