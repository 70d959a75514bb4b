#include "relaystore/read/seek.h"

#include <algorithm>
#include <ranges>

namespace binrelay {
namespace {

// Whether the search has gone past its goal, given everything up to `end`.
using Passed = std::function<bool(const TransactionSummary& summary, FilePos end)>;

// Searches one segment: first by its index, then in the one frame that this points to.
class SegmentSearch {
 public:
  SegmentSearch(StoreReader& reader, const std::shared_ptr<const Segment>& segment, Passed passed)
      : reader_(reader), passed_(std::move(passed)), at_{.segment = segment} {}

  Result<Boundary> Run() {
    TRY_ASSIGN(const Frames frames, reader_.FramesOf(*at_.segment));
    Milestone after = LastMilestoneBefore(frames);
    for (const auto& frame : std::ranges::subrange(FrameAt(frames, after.offset), frames.end())) {
      if (frame->kind == Frame::Kind::kContinues) continue;
      MoveTo(after);
      after.Pass(*frame);
      const bool has_transactions = frame->summary.last != TransactionSummary::Last::kNone;
      if (passed_(after.before, frame->end) &&
          (has_transactions || frame->kind == Frame::Kind::kLost)) {
        TRY(at_.offset < frame->start ? ReadLargeTransaction(*frame) : ScanFrame());
        if (at_.transaction) return at_;
      }
    }
    MoveTo(after);
    at_.offset = at_.segment->end;
    return at_;
  }

 private:
  Milestone LastMilestoneBefore(const Frames& frames) const {
    const auto milestones = reader_.MilestonesOf(*at_.segment, frames);
    const auto is_before = [this](const Milestone& milestone) {
      return milestone.offset <= at_.segment->end && !passed_(milestone.before, milestone.offset);
    };
    return *std::prev(std::partition_point(milestones->begin() + 1, milestones->end(), is_before));
  }

  void MoveTo(const Milestone& milestone) {
    at_.offset = milestone.offset;
    at_.before = milestone.before;
    at_.is_first_in_file = milestone.is_first_in_file;
  }

  // One transaction fills the frames from `at_` to `last`, so its first event says all.
  Status ReadLargeTransaction(const Frame& last) {
    if (last.kind == Frame::Kind::kLost) return reader_.Read(*at_.segment, last.start).status();
    TRY_ASSIGN(Chunk chunk, reader_.Read(*at_.segment, at_.offset));
    const auto first = TakeEvent(chunk.events, at_.segment->header->checksummed);
    if (!first) return Status::Corrupt("a stored event is malformed in " + at_.segment->name());
    TransactionTracker tracker;
    TRY(tracker.OnEvent(*first));
    at_.transaction = tracker.transaction();
    at_.transaction_end = last.end;
    return Status::Ok();
  }

  Status ScanFrame() {
    TRY_ASSIGN(Chunk chunk, reader_.Read(*at_.segment, at_.offset));
    TransactionTracker tracker;
    Boundary at = at_;
    TransactionSummary after = at.before;
    FilePos end = chunk.start;
    while (const auto event = TakeEvent(chunk.events, at.segment->header->checksummed)) {
      TRY_ASSIGN(const auto role, tracker.OnEvent(*event));
      if (role == TransactionTracker::Role::kBegins) at.offset = end;
      end += event->size();
      if (role != TransactionTracker::Role::kEnds) continue;
      const Place start{at.segment->id(), at.offset};
      after.Add(tracker.transaction(), start);
      if (passed_(after, end)) {
        at.transaction = tracker.transaction();
        at.transaction_end = end;
        at_ = std::move(at);
        break;
      }
      at.before.Add(tracker.transaction(), start);
      at.is_first_in_file = false;
    }
    return Status::Ok();
  }

  StoreReader& reader_;
  Passed passed_;
  Boundary at_;
};

}  // namespace

Result<Boundary> SeekTransaction(StoreReader& reader, const StoreView& view, Lineage lineage,
                                 const std::function<bool(const TransactionSummary&)>& reached) {
  std::size_t low = lineage.first;
  for (std::size_t high = lineage.last; low < high;) {
    const std::size_t middle = low + (high - low) / 2;
    if (reached(view[middle]->after)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  const std::shared_ptr<const Segment>& segment = view[low];
  if (reached(segment->header->before)) {
    return Status::NotFound("the requested point lies before " + segment->name() +
                            ", in binlogs that are not stored");
  }
  const auto passed = [&](const TransactionSummary& summary, FilePos) { return reached(summary); };
  return SegmentSearch(reader, segment, passed).Run();
}

Result<Boundary> SeekOffset(StoreReader& reader, const std::shared_ptr<const Segment>& segment,
                            FilePos offset) {
  const auto passed = [offset](const TransactionSummary&, FilePos end) { return end > offset; };
  return SegmentSearch(reader, segment, passed).Run();
}

Result<bool> IsEventEdge(StoreReader& reader, const Segment& segment, FilePos offset) {
  if (offset <= kFirstEventPos || offset >= segment.end) {
    return offset == kFirstEventPos || offset == segment.end;
  }
  TRY_ASSIGN(Chunk chunk, reader.Read(segment, offset));
  while (chunk.start < offset) {
    const auto event = TakeEvent(chunk.events, false);
    if (!event) break;
    chunk.start += event->size();
  }
  return chunk.start == offset;
}

Result<FilePos> WholeEnd(StoreReader& reader, const Segment& segment) {
  TRY_ASSIGN(Frames frames, reader.FramesOf(segment));
  while (!frames.empty() && frames.back()->kind == Frame::Kind::kContinues) frames.pop_back();
  return frames.empty() ? kFirstEventPos : frames.back()->end;
}

Result<Chunk> ReadOverlap(StoreReader& reader, const Segment& segment) {
  TRY_ASSIGN(const Chunk frame, reader.Read(segment, FilePos{segment.end.value - 1}));
  Bytes rest = frame.events;
  FilePos start = frame.start;
  while (const auto event = TakeEvent(rest, false)) {
    if (IsGtidEvent(event->type())) start = FilePos{frame.end().value - rest.size()};
  }
  return frame.From(start);
}

}  // namespace binrelay
