#include "relaystore/retention/holds.h"

#include <utility>

namespace binrelay {

Holds::Hold::Hold(Holds& holds, std::string holder) : holds_(holds) {
  const std::lock_guard lock(holds_.mutex_);
  need_ = holds_.needs_.insert(holds_.needs_.end(), {SegmentId(), std::move(holder)});
}

Holds::Hold::~Hold() {
  const std::lock_guard lock(holds_.mutex_);
  const bool was_placed = need_->from != SegmentId();
  if (was_placed && (!holds_.ended_ || need_->from < holds_.ended_->from)) holds_.ended_ = *need_;
  holds_.needs_.erase(need_);
}

void Holds::Hold::MoveTo(SegmentId first) {
  const std::lock_guard lock(holds_.mutex_);
  need_->from = first;
}

void Holds::HonourReadersOf(const StoreFolder& folder) {
  const std::lock_guard lock(mutex_);
  folder_.emplace(folder);
}

void Holds::WithOldestNeed(const StoreView& view,
                           const std::function<void(const Need&)>& act) const {
  Need oldest{view.live->id(), "the source, which is still writing it"};
  for (const auto& [xid, start] : view.live->after.prepared_xa) {
    // One from before the first file is past saving.
    if (start.segment < oldest.from && view.IndexOf(start.segment)) {
      oldest = {start.segment, "the undecided XA transaction " + xid};
    }
  }
  const std::lock_guard lock(mutex_);
  for (const Need& need : needs_) {
    if (need.from < oldest.from) oldest = need;
  }
  const std::optional<SegmentId> outside = folder_ ? folder_->OldestOfOthers() : std::nullopt;
  if (outside && *outside < oldest.from)
    oldest = {*outside, "a program that reads the data folder"};
  act(oldest);
}

Need Holds::OldestNeed(const StoreView& view) const {
  Need oldest;
  WithOldestNeed(view, [&oldest](const Need& need) { oldest = need; });
  return oldest;
}

std::optional<Need> Holds::TakeEnded() {
  const std::lock_guard lock(mutex_);
  return std::exchange(ended_, std::nullopt);
}

SegmentId OldestWithRowsFor(const Segment& file) {
  SegmentId oldest = file.id();
  for (const auto& [xid, start] : file.header->before.prepared_xa)
    oldest = std::min(oldest, start.segment);
  return oldest;
}

}  // namespace binrelay
