#include "relaystore/read/large_frames.h"

namespace binrelay {

void LargeFrames::Share(SegmentId segment, const Chunk& frame) {
  const std::lock_guard lock(mutex_);
  std::erase_if(held_, [](const auto& entry) { return entry.second.expired(); });
  held_[{{segment, frame.start}, frame.events.size()}] = frame.memory;
}

Result<Chunk> LargeFrames::FindOrLoad(Place start, std::size_t size,
                                      const std::function<Result<Chunk>()>& decode) {
  std::unique_lock lock(decoding_, std::defer_lock);
  std::shared_ptr<const char[]> memory = Find({start, size});
  if (memory == nullptr) {
    lock.lock();
    memory = Find({start, size});
  }
  if (memory != nullptr) return Chunk{memory, start.offset, {memory.get(), size}};
  TRY_ASSIGN(Chunk frame, decode());
  Share(start.segment, frame);
  return frame;
}

std::shared_ptr<const char[]> LargeFrames::Find(Extent frame) {
  const std::lock_guard lock(mutex_);
  const auto found = held_.find(frame);
  return found == held_.end() ? nullptr : found->second.lock();
}

}  // namespace binrelay
