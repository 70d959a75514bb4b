#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "relaystore/view.h"
#include "relaystore/write/disk_writer.h"
#include "relaystore/write/frame_builder.h"

namespace binrelay {

// The store's state in memory: what has been appended, and how much of it is on disk. It does no
// I/O and has no clock. Nothing leaves memory before it is synced, so a failed write loses nothing.
class Tail {
 public:
  Tail(const StoreView& recovered, std::size_t frame_bytes);

  // Closes the live file and starts the next. An unfinished transaction is kept as bytes, since the
  // source abandoned it in its own file, but is never counted.
  Status BeginFile(const Epoch& epoch, std::string name, std::string head);
  Status Append(const Event& event) { return builder_->Append(event); }
  void DropUnfinished();
  void AddUnlogged(const GtidSet& gtids);
  // Makes the open frame ready to seal, however small it is.
  void FinishFrame();
  // Drops the segments before `first_kept`, which must all be closed on disk.
  void Forget(SegmentId first_kept);
  // The same must hold here. Returns whether anything has changed.
  bool MarkArchived(SegmentId first_local);

  const GtidSet& unlogged() const { return unlogged_; }
  bool empty() const { return !builder_; }
  // These need a store that is not empty.
  const SegmentHeader& live() const { return *open_.back().header; }
  Place end() const { return {live().id, builder_->end()}; }
  FilePos next_offset() const { return builder_->next_offset(); }
  std::optional<WallTime> last_commit() const { return builder_->last_commit(); }

  // The size of the frames that wait to be sealed.
  std::size_t BacklogBytes();
  // Whether there are frames to seal or files to create.
  bool HasFileWork();

  StoreView View();
  Commit PrepareCommit();
  // Events may have been appended or dropped since the commit was prepared.
  void Absorb(const Commit& commit, const CommitResult& result);

 private:
  void CollectFrames();
  Segment LiveWithOpenFrame() const;
  void AbsorbSegment(const Frames& written_from, const CommitResult::Written& written);
  void ReplaceOlder(const Segment& segment);

  std::size_t frame_bytes_;
  std::shared_ptr<const StoreView::Segments> older_;
  std::shared_ptr<const StoreView::Segments> purged_ends_;
  // The segments that are not yet closed on disk. The last is the live one, without its open frame.
  std::deque<Segment> open_;
  std::optional<FrameBuilder> builder_;
  GtidSet unlogged_;
};

}  // namespace binrelay
