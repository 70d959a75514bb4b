#pragma once

#include <memory>

#include "base/scheduler.h"
#include "relaystore/read/reader.h"
#include "relaystore/view.h"

namespace binrelay {

inline Blocking BlockingOf(const Segment& segment) {
  return segment.is_archived ? Blocking::kOnNetwork : Blocking::kOnDisk;
}

// Walks the store in order, and follows its live end as it is shown newer views.
class Cursor {
 public:
  enum class Ahead { kEvents, kNextFile, kNothing };

  // `start` must be the edge of an event in a segment of `view`.
  Cursor(std::shared_ptr<StoreReader> reader, std::shared_ptr<const StoreView> view, Place start);

  // Takes a view that is no older than the last. Fails if the cursor's file has been purged.
  Status Refresh(std::shared_ptr<const StoreView> view);

  const StoreView& view() const { return *view_; }
  const Segment& segment() const { return *(*view_)[index_]; }
  FilePos offset() const { return offset_; }
  Ahead ahead() const;

  // With kEvents ahead: the rest of their frame. The cursor moves only by Skip().
  Result<Chunk> Read() const;
  // The same for a loop, which goes to another thread only if the disk is needed.
  Task<Result<Chunk>> Read(Scheduler& scheduler) const;
  void Skip(std::size_t bytes) { offset_ += bytes; }

  // With kNextFile ahead. Entering fails if a segment between the two has been lost.
  const Segment& next_file() const { return *(*view_)[index_ + 1]; }
  Status EnterNextFile();

 private:
  std::shared_ptr<StoreReader> reader_;
  std::shared_ptr<const StoreView> view_;
  std::size_t index_;
  FilePos offset_;
};

}  // namespace binrelay
