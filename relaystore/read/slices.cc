#include "relaystore/read/slices.h"

namespace binrelay {
namespace {

// The start of a frame, up to `end`, as a frame of its own that stays in memory.
Result<std::shared_ptr<const Frame>> FrameUpTo(StoreReader& reader, const Segment& file,
                                               FilePos start, FilePos end) {
  TRY_ASSIGN(const Chunk chunk, reader.Read(file, start));
  Frame frame{.start = start, .end = end};
  frame.memory = std::shared_ptr<const char[]>(chunk.memory, chunk.events.data());
  TransactionTracker tracker;
  Place begin{file.id(), start};
  for (Bytes rest = frame.events_in_memory(); !rest.empty();) {
    if (!tracker.inside()) begin.offset = FilePos{end.value - rest.size()};
    const std::optional<Event> event = TakeEvent(rest, file.header->checksummed);
    if (!event) return Status::Corrupt("a stored event is malformed in " + file.name());
    TRY_ASSIGN(const auto role, tracker.OnEvent(*event));
    if (role == TransactionTracker::Role::kEnds) frame.summary.Add(tracker.transaction(), begin);
  }
  return std::make_shared<const Frame>(std::move(frame));
}

Result<Segment> FileUpTo(StoreReader& reader, const Boundary& end) {
  const Segment& whole = *end.segment;
  if (end.offset == whole.end) return whole;
  TRY_ASSIGN(const Frames frames, reader.FramesOf(whole));
  Segment file = whole;
  file.end = end.offset;
  file.after = end.before;
  file.unsealed.erase(FrameAt(file.unsealed, file.end), file.unsealed.end());
  const auto cut = FrameAt(frames, file.end);
  file.sealed = std::make_shared<const Frames>(frames.begin(), cut - std::ssize(file.unsealed));
  if ((*cut)->start < file.end) {
    TRY_ASSIGN(file.unsealed.emplace_back(), FrameUpTo(reader, whole, (*cut)->start, file.end));
  }
  return file;
}

}  // namespace

std::shared_ptr<const Segment> OnItsOwn(Segment file) {
  SegmentHeader header = *file.header;
  header.before = {.gtids = header.previous_gtids};
  file.header = std::make_shared<const SegmentHeader>(std::move(header));
  return std::make_shared<const Segment>(std::move(file));
}

Result<StoreView> CutAt(StoreReader& reader, const StoreView& view, const Boundary& end) {
  StoreView::Segments older;
  while (view[older.size()]->id() < end.segment->id()) older.push_back(view[older.size()]);
  StoreView cut = view;
  if (older.size() < view.NewestLineage().first) cut.unlogged = {};
  cut.older = std::make_shared<const StoreView::Segments>(std::move(older));
  TRY_ASSIGN(Segment last, FileUpTo(reader, end));
  cut.live = std::make_shared<const Segment>(std::move(last));
  // Some came later, and show in the Previous_gtids of a file that is now cut off.
  cut.unlogged = cut.unlogged.Minus(view.live->after.gtids.Minus(end.before.gtids));
  cut.durable = std::make_shared<const Coordinates>(cut.End());
  return cut;
}

Result<Boundary> NextTransaction(StoreReader& reader, const StoreView& view, Place from) {
  std::size_t index = *view.IndexOf(from.segment);
  const std::size_t last = view.LineageAround(index).last;
  for (FilePos offset = from.offset;; offset = kFirstEventPos, ++index) {
    TRY_ASSIGN(Boundary next, SeekOffset(reader, view[index], offset));
    if (next.transaction || index == last) return next;
  }
}

}  // namespace binrelay
