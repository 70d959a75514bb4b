#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "relaystore/format/frame_codec.h"
#include "relaystore/format/segment.h"
#include "relaystore/read/frame_cache.h"
#include "relaystore/store_folder.h"

namespace binrelay {

// Gets segments' events from memory, the cache or the disk. Thread-safe.
class StoreReader {
 public:
  StoreReader(StoreFolder folder, std::size_t cache_bytes)
      : folder_(std::move(folder)), cache_(cache_bytes) {}

  // The frame that holds `offset`, which must lie before the segment's end. Read() may block;
  // Peek() gives nothing where it would.
  Result<Chunk> Read(const Segment& segment, FilePos offset);
  std::optional<Chunk> Peek(const Segment& segment, FilePos offset);

  // The segment's index, up to its end. May block.
  Result<Frames> FramesOf(const Segment& segment);

 private:
  Result<std::shared_ptr<const Frames>> SealedFrames(const Segment& segment);
  Result<Chunk> Decode(const Segment& segment, const Frame& frame);
  std::unique_ptr<FrameDecoder> BorrowDecoder();

  const StoreFolder folder_;
  FrameCache cache_;

  std::mutex mutex_;
  std::list<std::pair<SegmentId, std::shared_ptr<const Frames>>> indexes_;  // Most recent first.
  std::vector<std::unique_ptr<FrameDecoder>> idle_decoders_;
};

}  // namespace binrelay
