#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "relaystore/read/frame_cache.h"

namespace binrelay {

// The large frames that some reader of a store has in memory. No cache could keep one, yet its
// readers should not each have a copy. Thread-safe.
class LargeFrames {
 public:
  // Lets others have the frame for as long as anyone holds it. Never waits for a disk.
  void Share(SegmentId segment, const Chunk& frame);
  // Large frames are decoded one at a time.
  Result<Chunk> FindOrLoad(Place start, std::size_t size,
                           const std::function<Result<Chunk>()>& decode);

 private:
  using Extent = std::pair<Place, std::size_t>;  // With the size, since an open frame grows.

  std::shared_ptr<const char[]> Find(Extent frame);

  std::mutex decoding_;
  std::mutex mutex_;
  std::map<Extent, std::weak_ptr<const char[]>> held_;
};

}  // namespace binrelay
