#pragma once

#include <memory>
#include <string>

#include "relaystore/format/segment_file.h"
#include "relaystore/store_folder.h"
#include "relaystore/view.h"
#include "relaystore/write/frame_builder.h"

namespace binrelay {

// Replaces a damaged segment with one made from the same file, fetched again. The index's checksums
// prove that it is the same file; until Install(), nothing stored changes. Blocks, and needs the
// data folder's lock.
class SegmentRebuilder {
 public:
  static Result<std::unique_ptr<SegmentRebuilder>> Start(const StoreFolder& folder,
                                                         const StoreView& view, SegmentId id);
  // For the file after `view[previous]`, of which nothing is left. `head` is its first events. The
  // caller must have proved that the server has this history, by the next stored file's head.
  static Result<std::unique_ptr<SegmentRebuilder>> StartLost(const StoreFolder& folder,
                                                             const StoreView& view,
                                                             std::size_t previous, std::string name,
                                                             std::string head);
  // The same where its header is known.
  static Result<std::unique_ptr<SegmentRebuilder>> StartLost(const StoreFolder& folder,
                                                             const StoreView& view,
                                                             SegmentHeader header);

  SegmentRebuilder(StoreFolder folder, StoreView view, Segment old, Frames old_frames,
                   SegmentFileWriter writer);
  SegmentRebuilder(const SegmentRebuilder&) = delete;
  SegmentRebuilder& operator=(const SegmentRebuilder&) = delete;
  // Removes what was not installed.
  ~SegmentRebuilder();

  // Takes the file's events from its first.
  Status Append(const Event& event);
  // True once the old segment's end is reached. If that end is itself lost, never.
  bool complete() const { return knows_end_ && builder_.next_offset() >= old_.end; }
  Status Install();

 private:
  bool LeadsToNextFile(const Segment& rebuilt) const;
  Status CompareWithOld(const Event& event);
  Status SealFullFrames();
  Status Swap(const Segment& rebuilt);

  StoreFolder folder_;
  StoreView view_;
  Segment old_;
  Frames old_frames_;
  bool knows_end_;
  std::string unchecked_;  // The fetched part of the old frame that is not yet complete.

  SegmentFileWriter writer_;
  FrameBuilder builder_;
  FrameEncoder encoder_;
  Frames frames_;
};

}  // namespace binrelay
