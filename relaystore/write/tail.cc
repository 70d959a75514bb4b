#include "relaystore/write/tail.h"

#include <algorithm>

#include "relaystore/format/segment_file.h"

namespace binrelay {

Tail::Tail(const StoreView& recovered, std::size_t frame_bytes)
    : frame_bytes_(frame_bytes),
      older_(recovered.older),
      purged_ends_(recovered.purged_ends),
      unlogged_(recovered.unlogged) {
  if (recovered.empty()) return;
  Segment& live = open_.emplace_back(*recovered.live);
  builder_.emplace(Place{live.id(), live.end}, frame_bytes_);
  if (live.unsealed.empty()) return;
  builder_->Resume(*live.unsealed.front());
  live.end = live.unsealed.front()->start;
  live.unsealed.clear();
  live.after = live.header->before;
  for (const auto& frame : *live.sealed) live.after.Advance(frame->summary);
}

Status Tail::BeginFile(const Epoch& epoch, std::string name, std::string head) {
  SegmentHeader header{
      .id = SegmentId{1}, .epoch = epoch, .name = std::move(name), .head = std::move(head)};
  TRY(header.ParseHead());
  FrameBuilder builder({empty() ? header.id : live().id.next(), kFirstEventPos}, frame_bytes_);
  Bytes events = header.head;
  while (const auto event = TakeEvent(events, header.checksummed)) TRY(builder.Append(*event));

  if (!empty()) {
    FinishFrame();
    Segment& closing = open_.back();
    closing.end = builder_->next_offset();
    ReplaceOlder(closing);
    header.id = closing.id().next();
    BINRELAY_ASSERT(epoch == closing.epoch() || epoch.number == closing.epoch().number + 1);
    if (epoch.start == Epoch::Start::kGap && epoch.number != closing.epoch().number) {
      header.before.latest_time = closing.after.latest_time;
      unlogged_ = {};
    } else {
      header.before = closing.after;
      unlogged_.Add(header.previous_gtids.Minus(closing.after.gtids));
    }
  }
  header.before.gtids.Add(header.previous_gtids);
  Segment& live = open_.emplace_back();
  live.after = header.before;
  live.header = std::make_shared<const SegmentHeader>(std::move(header));
  live.sealed = std::make_shared<const Frames>();
  builder_ = std::move(builder);
  return Status::Ok();
}

void Tail::DropUnfinished() {
  if (empty()) return;
  builder_->DropUnfinished();
  Segment& live = open_.back();
  const FilePos end = builder_->end();
  live.unsealed.erase(FrameAt(live.unsealed, end), live.unsealed.end());
  const auto dropped = FrameAt(*live.sealed, end);
  if (dropped == live.sealed->end()) return;
  live.sealed = std::make_shared<const Frames>(live.sealed->begin(), dropped);
  live.stored_end =
      live.sealed->empty() ? FirstFrameAt(*live.header) : live.sealed->back()->stored_end();
}

void Tail::AddUnlogged(const GtidSet& gtids) { unlogged_.Add(gtids); }

void Tail::FinishFrame() {
  if (empty()) return;
  builder_->Finish();
  CollectFrames();
}

void Tail::Forget(SegmentId first_kept) {
  purged_ends_ = std::make_shared<const StoreView::Segments>(View().PurgedEndsBefore(first_kept));
  const auto file = std::ranges::partition_point(
      *older_, [first_kept](const auto& segment) { return segment->id() < first_kept; });
  older_ = std::make_shared<const StoreView::Segments>(file, older_->end());
}

bool Tail::MarkArchived(SegmentId first_local) {
  StoreView::Segments older = *older_;
  for (auto& file : older) {
    if (file->id() >= first_local || file->is_archived) continue;
    Segment archived = *file;
    archived.sealed = nullptr;
    archived.is_archived = true;
    file = std::make_shared<const Segment>(std::move(archived));
  }
  if (older == *older_) return false;
  older_ = std::make_shared<const StoreView::Segments>(std::move(older));
  return true;
}

std::size_t Tail::BacklogBytes() {
  CollectFrames();
  std::size_t bytes = 0;
  for (const Segment& segment : open_) {
    // A small frame still holds a buffer of the full size.
    for (const auto& frame : segment.unsealed) bytes += std::max(frame->size(), frame_bytes_);
  }
  return bytes;
}

bool Tail::HasFileWork() {
  return BacklogBytes() > 0 || open_.size() > 1 ||
         (!empty() && open_.back().stored_end == StoredOffset{});
}

StoreView Tail::View() {
  CollectFrames();
  StoreView view{.older = older_, .purged_ends = purged_ends_, .unlogged = unlogged_};
  if (!empty()) view.live = std::make_shared<const Segment>(LiveWithOpenFrame());
  return view;
}

Commit Tail::PrepareCommit() {
  CollectFrames();
  const Segment& live = open_.back();
  return {.segments = {open_.begin(), open_.end()},
          .journal = {.base = {.header = live.header, .end = live.end, .after = live.after},
                      .unlogged = unlogged_},
          .open_frame = builder_->OpenFrame()};
}

void Tail::Absorb(const Commit& commit, const CommitResult& result) {
  for (std::size_t i = 0; i < result.segments.size(); ++i) {
    AbsorbSegment(commit.segments[i].unsealed, result.segments[i]);
    Segment& segment = open_.front();
    const bool was_closed = i + 1 < commit.segments.size();
    if (was_closed) segment.sealed = nullptr;
    if (open_.size() > 1) ReplaceOlder(segment);
    if (was_closed) open_.pop_front();
  }
}

void Tail::CollectFrames() {
  if (empty()) return;
  Segment& live = open_.back();
  for (auto& frame : builder_->TakeFull()) {
    if (frame->kind == Frame::Kind::kWhole) {
      live.end = frame->end;
      live.after.Advance(frame->summary);
    }
    live.unsealed.push_back(std::move(frame));
  }
}

Segment Tail::LiveWithOpenFrame() const {
  Segment live = open_.back();
  if (auto open = builder_->OpenFrame()) {
    live.end = open->end;
    live.after.Advance(open->summary);
    live.unsealed.push_back(std::move(open));
  }
  return live;
}

// Takes the written frames that are still wanted: those that were not dropped meanwhile.
void Tail::AbsorbSegment(const Frames& written_from, const CommitResult::Written& written) {
  Segment& segment = open_.front();
  if (segment.stored_end == StoredOffset{}) segment.stored_end = written.first_frame_at;
  const auto kept = std::ranges::mismatch(segment.unsealed, written_from).in1;
  const auto count = kept - segment.unsealed.begin();
  if (count == 0) return;
  Frames sealed = *segment.sealed;
  sealed.insert(sealed.end(), written.frames.begin(), written.frames.begin() + count);
  segment.stored_end = sealed.back()->stored_end();
  segment.sealed = std::make_shared<const Frames>(std::move(sealed));
  segment.unsealed.erase(segment.unsealed.begin(), kept);
}

void Tail::ReplaceOlder(const Segment& segment) {
  StoreView::Segments older = *older_;
  auto slot = std::ranges::partition_point(
      older, [&](const auto& other) { return other->id() < segment.id(); });
  if (slot == older.end()) slot = older.emplace(slot);
  *slot = std::make_shared<const Segment>(segment);
  older_ = std::make_shared<const StoreView::Segments>(std::move(older));
}

}  // namespace binrelay
