#include "relaystore/recovery.h"

#include <algorithm>
#include <ranges>

#include "relaystore/format/index_file.h"
#include "relaystore/format/journal.h"
#include "relaystore/format/record.h"
#include "relaystore/format/segment_file.h"

namespace binrelay {
namespace {

enum class Role { kClosed, kLive };

Segment Summarise(std::shared_ptr<const SegmentHeader> header, Frames frames) {
  Segment segment{.after = header->before, .stored_end = FirstFrameAt(*header)};
  for (const auto& frame : frames) {
    segment.end = frame->end;
    segment.after.Advance(frame->summary);
    segment.stored_end = frame->stored_end();
  }
  segment.header = std::move(header);
  segment.sealed = std::make_shared<const Frames>(std::move(frames));
  return segment;
}

// With no journal to say what was synced, only whole transactions that read back are trusted.
Status DropUnprovenTail(File& file, const SegmentHeader& header, const Cipher& cipher,
                        Frames& frames) {
  FrameDecoder decoder;
  for (; !frames.empty(); frames.pop_back()) {
    if (frames.back()->kind != Frame::Kind::kWhole) continue;
    const Status read =
        ReadFrameEvents(file, *frames.back(), header.checksummed, decoder, cipher).status();
    if (!IsLoss(read)) return read;
  }
  return Status::Ok();
}

// For a segment whose summary is lost.
Result<Segment> ScanSegment(const StoreFolder& folder, SegmentId id, Role role) {
  TRY_ASSIGN(const auto file, folder.fs().Open(folder.SegmentPath(id), FileSystem::Mode::kRead));
  TRY_ASSIGN(const StoredOffset end, file->End());
  StoredOffset at;
  TRY_ASSIGN(SegmentHeader header, ReadSegmentHeader(*file, at));
  if (header.id != id)
    return Status::Corrupt("the file's header says that it is another segment's file");
  TRY_ASSIGN(FrameScan scan, ScanFrames(*file, header, end, folder.cipher()));
  if (role == Role::kLive) {
    TRY(DropUnprovenTail(*file, header, folder.cipher(), scan.frames));
  } else if (!scan.damage.ok() || scan.frames.empty()) {
    // How long the file was is unknown. One lost byte stops every reader here.
    const FilePos start = scan.frames.empty() ? kFirstEventPos : scan.frames.back()->end;
    scan.frames.push_back(std::make_shared<const Frame>(
        Frame{.start = start, .end = start + 1, .kind = Frame::Kind::kLost, .body_at = end}));
  }
  return Summarise(std::make_shared<const SegmentHeader>(std::move(header)),
                   std::move(scan.frames));
}

// Makes the journal's events the live segment's open frame.
Status Replay(const std::string& events, Segment& live) {
  if (events.empty()) return Status::Ok();
  Frame frame{.start = live.end, .end = live.end + events.size()};
  TRY(TallyEvents(events, {live.id(), frame.start}, live.header->checksummed, frame.summary));
  std::shared_ptr<char[]> memory = std::make_unique_for_overwrite<char[]>(events.size());
  events.copy(memory.get(), events.size());
  frame.memory = std::move(memory);
  live.end = frame.end;
  live.after.Advance(frame.summary);
  live.unsealed = {std::make_shared<const Frame>(std::move(frame))};
  return Status::Ok();
}

class Recovery {
 public:
  explicit Recovery(const StoreFolder& folder) : folder_(folder) {}

  Result<RecoveredStore> Run() {
    // The journal comes first: a running relay has finished all that it names.
    Result<Journal> journal = ReadJournal(folder_);
    if (!journal.ok() && !IsLoss(journal.status())) return journal.status();
    TRY_ASSIGN(const std::vector<SegmentId> ids, folder_.ListSegments());
    TRY(journal.ok() ? OpenLive(*journal) : FindLive(ids, journal.status()));
    if (found_.view.empty()) return found_;
    TRY(OpenClosed(ids));
    TRY(ReadPurgedEnds());
    found_.view.durable = std::make_shared<const Coordinates>(found_.view.End());
    found_.view.durable_end = found_.view.EndPlace();
    return found_;
  }

 private:
  Status OpenLive(const Journal& journal) {
    if (!journal.has_commit()) return Status::Ok();
    if (!journal.damage.ok()) found_.losses.push_back(journal.damage);
    Segment live = journal.header.base;
    TRY_ASSIGN(Frames frames, RebuildFrames(folder_, live));
    live.sealed = std::make_shared<const Frames>(std::move(frames));
    TRY(Replay(journal.events, live).In(folder_.JournalPath()));
    found_.view.live = std::make_shared<const Segment>(std::move(live));
    found_.view.unlogged = journal.header.unlogged;
    return Status::Ok();
  }

  Status FindLive(const std::vector<SegmentId>& ids, const Status& journal_loss) {
    if (journal_loss.code() == Status::Code::kNotFound && ids.empty()) return Status::Ok();  // New.
    for (const SegmentId id : std::views::reverse(ids)) {
      Result<Segment> live = ScanSegment(folder_, id, Role::kLive);
      if (!live.ok() && !IsLoss(live.status())) return live.status().In(folder_.SegmentPath(id));
      if (!live.ok()) continue;
      if (live->sealed->empty()) TRY(Replay(live->header->head, *live));
      found_.view.live = std::make_shared<const Segment>(*std::move(live));
      break;
    }
    if (found_.view.empty())
      return journal_loss.In("the journal is lost, and no segment is readable either");
    found_.losses.push_back(journal_loss);
    return Status::Ok();
  }

  // Newest first, since a segment with lost frames takes its summary from the one after it.
  Status OpenClosed(const std::vector<SegmentId>& ids) {
    StoreView::Segments older;
    std::shared_ptr<const Segment> next = found_.view.live;
    for (const SegmentId id : std::views::reverse(ids)) {
      if (id >= next->id()) continue;
      Result<Segment> segment = OpenClosed(id, *next);
      if (!segment.ok() && !IsLoss(segment.status())) return segment.status();
      if (!segment.ok()) {
        found_.losses.push_back(segment.status());
        continue;
      }
      next = older.emplace_back(std::make_shared<const Segment>(*std::move(segment)));
    }
    std::ranges::reverse(older);
    found_.view.older = std::make_shared<const StoreView::Segments>(std::move(older));
    return Status::Ok();
  }

  Result<Segment> OpenClosed(SegmentId id, const Segment& next) {
    Result<Segment> segment = ReadIndexSummary(folder_, id);
    if (segment.ok() || !IsLoss(segment.status())) return segment;
    // In this order, a running relay cannot rename the index past both looks.
    if (Result<Segment> stub = ReadStub(folder_, id);
        stub.status().code() != Status::Code::kNotFound)
      return stub;
    found_.losses.push_back(segment.status());
    segment = ScanSegment(folder_, id, Role::kClosed);
    if (!segment.ok()) return segment.status().In(folder_.SegmentPath(id));
    Frames frames = *segment->sealed;
    if (frames.back()->kind != Frame::Kind::kLost || IsAfterGap(*segment, next)) return segment;
    Frame lost = *frames.back();
    lost.summary = next.header->before.Since(segment->after);
    frames.back() = std::make_shared<const Frame>(std::move(lost));
    return Summarise(segment->header, std::move(frames));
  }

  Status ReadPurgedEnds() {
    TRY_ASSIGN(const StoreFolder::Listing listing, folder_.List());
    StoreView::Segments ends;
    std::uint32_t later_epoch = found_.view[0]->epoch().number;
    for (const SegmentId id : std::views::reverse(listing.tombstones)) {
      Result<Segment> end = ReadTombstone(folder_, id);
      if (!end.ok() && !IsLoss(end.status())) return end.status();
      if (!end.ok() || end->epoch().number >= later_epoch) continue;
      later_epoch = end->epoch().number;
      ends.insert(ends.begin(), std::make_shared<const Segment>(*std::move(end)));
    }
    found_.view.purged_ends = std::make_shared<const StoreView::Segments>(std::move(ends));
    return Status::Ok();
  }

  const StoreFolder& folder_;
  RecoveredStore found_;
};

}  // namespace

// Files that a running relay purges meanwhile would look lost.
Result<RecoveredStore> RecoverStore(const StoreFolder& folder) {
  while (true) {
    TRY_ASSIGN(const StoreFolder::Listing before, folder.List());
    Result<RecoveredStore> store = Recovery(folder).Run();
    if (!folder.IsPurged(before.purged().next())) return store;
  }
}

Result<StoreView> RefreshView(const StoreFolder& folder, const StoreView& earlier) {
  const Result<Journal> journal = ReadJournal(folder);
  if (earlier.empty() || !journal.ok() || !journal->has_commit() ||
      *journal->header.base.header != *earlier.live->header) {
    TRY_ASSIGN(RecoveredStore store, RecoverStore(folder));
    return std::move(store.view);
  }
  Segment live = journal->header.base;
  live.sealed = earlier.live->sealed;
  if (live.stored_end != earlier.live->stored_end) {
    TRY_ASSIGN(Frames frames, RebuildFrames(folder, live));
    live.sealed = std::make_shared<const Frames>(std::move(frames));
  }
  TRY(Replay(journal->events, live).In(folder.JournalPath()));
  StoreView view = earlier;
  view.live = std::make_shared<const Segment>(std::move(live));
  view.unlogged = journal->header.unlogged;
  view.durable = std::make_shared<const Coordinates>(view.End());
  view.durable_end = view.EndPlace();
  return view;
}

Status TallyEvents(Bytes events, Place start, bool checksummed, TransactionSummary& summary) {
  TransactionTracker tracker;
  Place begin = start;
  while (const auto event = TakeEvent(events, checksummed)) {
    const auto role = tracker.OnEvent(*event);
    if (!role.ok()) return Status::Corrupt(std::string(role.status().message()));
    if (*role == TransactionTracker::Role::kBegins) begin = start;
    if (*role == TransactionTracker::Role::kEnds) summary.Add(tracker.transaction(), begin);
    start.offset += event->size();
  }
  if (events.empty() && !tracker.inside()) return Status::Ok();
  return Status::Corrupt("the journal ends inside a transaction");
}

}  // namespace binrelay
