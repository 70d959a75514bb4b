#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "base/bytes.h"
#include "base/status.h"
#include "relaystore/format/place.h"

namespace binrelay {

// Whole events of one file, and a hold on their memory.
struct Chunk {
  std::shared_ptr<const char[]> memory;
  FilePos start;
  Bytes events;

  FilePos end() const { return start + events.size(); }
  Chunk From(FilePos offset) const { return {memory, offset, events.substr(offset - start)}; }
};

// The most recently used decoded frames, shared by all readers. Thread-safe.
class FrameCache {
 public:
  explicit FrameCache(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  // The frame that holds `place`. Never waits for a disk.
  std::optional<Chunk> Find(Place place);
  // The frame that starts at `start`. Of all threads that miss it at once, one calls `decode`.
  Result<Chunk> FindOrLoad(Place start, const std::function<Result<Chunk>()>& decode);

 private:
  using Entry = std::pair<Place, Chunk>;

  std::optional<Chunk> FindLocked(Place place);
  void InsertLocked(Place start, const Chunk& chunk);

  const std::size_t capacity_bytes_;
  std::mutex mutex_;
  std::condition_variable loaded_;
  std::list<Entry> by_use_;  // Most recent first.
  std::map<Place, std::list<Entry>::iterator> by_start_;
  std::set<Place> loading_;
  std::size_t bytes_ = 0;
};

}  // namespace binrelay
