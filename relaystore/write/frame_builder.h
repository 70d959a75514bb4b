#pragma once

#include <memory>
#include <optional>

#include "protocol/binlog/event.h"
#include "protocol/binlog/transaction_tracker.h"
#include "relaystore/format/frame.h"

namespace binrelay {

// Collects one file's events and cuts them into frames.
//
// Other threads may read the open frame's whole transactions while events are appended, because
// its memory never moves and those bytes never change.
class FrameBuilder {
 public:
  FrameBuilder(Place start, std::size_t frame_bytes);

  // Goes on with an open frame that was recovered.
  void Resume(const Frame& open);

  // On error nothing has changed.
  Status Append(const Event& event);
  // Forgets the unfinished transaction. The caller drops the frames it took that lie past end().
  void DropUnfinished();
  // Cuts a frame from all that is open, even if that ends inside a transaction.
  void Finish();

  // The frames that were cut since the last call.
  Frames TakeFull() { return std::exchange(full_, {}); }
  // The open frame's whole transactions, or null if it has none.
  std::shared_ptr<const Frame> OpenFrame() const;

  // The end of the last whole transaction, or event between transactions.
  FilePos end() const { return end_; }
  // The end of the last event.
  FilePos next_offset() const { return start_ + size_; }
  // The time of the last whole transaction appended.
  std::optional<WallTime> last_commit() const { return last_commit_; }

 private:
  std::size_t whole_bytes() const { return end_ > start_ ? end_ - start_ : 0; }
  void MakeRoom(std::size_t event_bytes);
  void Cut(std::size_t bytes, Frame::Kind kind);
  void Reallocate(std::size_t capacity, Bytes keep);

  SegmentId segment_;
  std::size_t frame_bytes_;
  TransactionTracker tracker_;
  FilePos end_;
  std::optional<WallTime> last_commit_;
  Frames full_;

  // The open frame.
  FilePos start_;
  std::shared_ptr<char[]> memory_;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  TransactionSummary summary_;
};

}  // namespace binrelay
