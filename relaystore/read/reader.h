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

// A frame's edge between transactions, where a search may begin.
struct Milestone {
  FilePos offset = kFirstEventPos;
  TransactionSummary before;
  bool is_first_in_file = true;  // Whether no transaction of the file lies before it.

  // Moves on by a frame that ends between transactions.
  void Pass(const Frame& frame);
};

// The error for a reader that had no hold on a file, such as one in another process.
Status PurgedMeanwhile(const Segment& segment);

// Gets segments' events from memory, the cache, the disk or the archive. Thread-safe.
class StoreReader {
 public:
  StoreReader(StoreFolder folder, std::size_t cache_bytes);

  // The frame that holds `offset`, which must lie before the segment's end. Read() may block;
  // Peek() gives nothing where it would.
  Result<Chunk> Read(const Segment& segment, FilePos offset);
  std::optional<Chunk> Peek(const Segment& segment, FilePos offset);

  // The segment's index, up to its end. May block.
  Result<Frames> FramesOf(const Segment& segment);
  // From the segment's start on, one for every few of its `frames`, and perhaps some beyond them.
  std::shared_ptr<const std::vector<Milestone>> MilestonesOf(const Segment& segment,
                                                             const Frames& frames);

 private:
  // Something of each of the last few segments that were used. Thread-safe.
  template <class T>
  class Recent {
   public:
    std::shared_ptr<const T> Find(SegmentId id);
    std::shared_ptr<const T> Put(SegmentId id, T value);

   private:
    std::mutex mutex_;
    std::list<std::pair<SegmentId, std::shared_ptr<const T>>> entries_;  // Most recent first.
  };

  bool IsCold(const Segment& segment) const { return segment.is_archived && archive_ != nullptr; }
  Result<Chunk> Load(const Segment& segment, const Frame& frame);
  Result<std::shared_ptr<const Frames>> SealedFrames(const Segment& segment);
  Result<Chunk> DecodeOrShare(const Segment& segment, const Frame& frame);
  Result<Chunk> Decode(const Segment& segment, const Frame& frame);
  std::unique_ptr<FrameDecoder> BorrowDecoder();

  const StoreFolder folder_;
  // It has caches of its own, since the archive's copy of a file may be cut into other frames.
  std::unique_ptr<StoreReader> archive_;
  FrameCache cache_;

  Recent<Frames> indexes_;
  Recent<std::vector<Milestone>> milestones_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<FrameDecoder>> idle_decoders_;
};

}  // namespace binrelay
