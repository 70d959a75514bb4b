#include "apply/stream/start.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/checksum.h"
#include "protocol/binlog/gtid_filter.h"
#include "protocol/binlog/gtid_line.h"
#include "relaystore/read/gtid_start.h"
#include "relaystore/read/seek.h"
#include "relaystore/retention/holds.h"

namespace binrelay {
namespace {

using SegmentPointer = std::shared_ptr<const Segment>;

std::uint64_t DigestOf(const Segment& file) { return Xxh3(file.header->head); }

GtidSet GtidsHadAt(const Bookmark& mark) {
  GtidSet had = mark.gtids;
  had.Add(mark.had);
  return had;
}

Status NotYetStored(std::string_view what) {
  return {kNotYetStored, fmt::format("waiting for the relay to fetch {}", what)};
}

Result<StreamStart> AtOffset(StoreReader& reader, const SegmentPointer& file, FilePos offset) {
  TRY_ASSIGN(const Boundary next, SeekOffset(reader, file, offset));
  TRY_ASSIGN(const bool is_edge, IsEventEdge(reader, *file, offset));
  if (is_edge && next.offset >= offset) return StreamStart{{file->id(), offset}, next.before};
  return Status::Diverged(
      fmt::format("{}:{} is not between two transactions", file->name(), offset.value));
}

Result<StreamStart> AtPosition(StoreReader& reader, const StoreView& view, const Position& at,
                               std::optional<std::uint32_t> epoch = {}) {
  StoreView::Segments files = view.Named(at.file);
  std::erase_if(
      files, [&](const SegmentPointer& file) { return epoch && file->epoch().number != *epoch; });
  if (files.size() > 1) {
    return Status::Diverged(at.ToString() +
                            " is ambiguous, because the source has changed and several epochs have "
                            "a file of that name; use GTIDs");
  }
  if (!files.empty() && at.offset <= files[0]->end) return AtOffset(reader, files[0], at.offset);
  if (ComparePositions(at, view.End().position) > 0) return NotYetStored(at.ToString());
  return Status::NotFound(at.ToString() + " is not stored");
}

Result<StreamStart> AfterGtids(StoreReader& reader, const StoreView& view, const GtidSet& had) {
  const Lineage lineage = view.NewestLineage();
  const GtidFilter filter(view.live->epoch().origin.flavor, had);
  const GtidSet& purged = view[lineage.first]->header->before.gtids;
  TRY_ASSIGN(const GtidStart start, FindGtidStart(reader, view, lineage, filter, purged));
  if (start.obstacle == GtidStart::Obstacle::kPurged) {
    return Status::NotFound(fmt::format("the transactions '{}' are needed next, but are not stored",
                                        OnOneLine(start.missing)));
  }
  const Boundary& next = start.boundary;
  if (start.obstacle == GtidStart::Obstacle::kAnonymous) {
    return Status::Diverged(
        fmt::format("there are transactions without GTIDs before {}:{}, and a GTID set does not "
                    "say whether they are needed. Start from a file and position instead",
                    next.segment->name(), next.offset.value));
  }
  return StreamStart{{next.segment->id(), next.offset}, next.before, had};
}

// Null if it is not stored. Two resets within a second can leave files that begin alike.
Result<SegmentPointer> FindFile(const StoreView& view, const Bookmark& mark) {
  StoreView::Segments alike;
  for (const SegmentPointer& file : view.Named(mark.position.file)) {
    if (!file->epoch().origin.IsSameServer(mark.server)) continue;
    if (DigestOf(*file) != mark.file_digest) continue;
    if (file->epoch().token == mark.epoch_token) return file;
    alike.push_back(file);
  }
  if (alike.size() > 1)
    return Status::Diverged(mark.position.ToString() +
                            " is ambiguous, because it is in several epochs");
  return alike.empty() ? nullptr : alike.front();
}

Status OtherHistory(const Bookmark& mark) {
  return Status::Diverged(
      fmt::format("the position {} of {} belongs to another history than the stored binlogs",
                  mark.position.ToString(), mark.server.ToString()));
}

// For a bookmark whose own file is not stored: whether its GTIDs may stand in for it.
Status CheckGtidsLeadOn(const StoreView& view, const Bookmark& mark) {
  for (const SegmentPointer& old : view.PurgedBeforeGap()) {
    if (old->epoch().token == mark.epoch_token) return OtherHistory(mark);
  }
  const Coordinates end = view.End();
  if (view.live->epoch().origin.IsSameServer(mark.server)) {
    const Position first{view.InEpoch(end.epoch).front()->name()};
    const Position file{mark.position.file};
    if (ComparePositions(file, end.position) > 0) return NotYetStored(mark.position.ToString());
    if (ComparePositions(file, first) >= 0) return OtherHistory(mark);
  }
  if (mark.gtids.empty()) return Status::NotFound(mark.position.ToString() + " is not stored");
  const GtidSet missing = mark.server.Issued(mark.gtids).Minus(end.gtids);
  if (!missing.empty()) return NotYetStored("the transactions '" + OnOneLine(missing) + "'");
  return mark.gtids.Intersects(end.gtids) ? Status::Ok() : OtherHistory(mark);
}

// The position counts if the GTIDs agree with it. If not, the dump was made of another member.
Result<StreamStart> AfterImport(StoreReader& reader, const StoreView& view, const Bookmark& mark) {
  if (!mark.position.file.empty()) {
    Result<StreamStart> start = AtPosition(reader, view, mark.position);
    if (mark.gtids.empty() || start.status().Is(kNotYetStored)) return start;
    const GtidFilter imported(view.live->epoch().origin.flavor, mark.gtids);
    if (start.ok() && imported.Covers(start->before.gtids) &&
        start->before.gtids.Contains(mark.gtids))
      return start;
  }
  const GtidSet missing = mark.gtids.Minus(view.End().gtids);
  if (!missing.empty()) return NotYetStored("the transactions '" + OnOneLine(missing) + "'");
  return AfterGtids(reader, view, mark.gtids);
}

}  // namespace

void Bookmark::EnterFile(const Segment& file) {
  position = {file.name()};
  server = file.epoch().origin;
  file_digest = DigestOf(file);
  epoch_token = file.epoch().token;
}

Result<StreamStart> FindStart(StoreReader& reader, const StoreView& view, const StartPoint& start,
                              std::optional<std::uint32_t> epoch) {
  if (start.kind == StartPoint::Kind::kPosition)
    return AtPosition(reader, view, start.position, epoch);
  if (start.kind == StartPoint::Kind::kGtids) return AfterGtids(reader, view, start.gtids);
  if (start.kind == StartPoint::Kind::kLatest)
    return StreamStart{view.EndPlace(), view.live->after};
  const Segment& first = *view[view.NewestLineage().first];
  return StreamStart{{first.id(), kFirstEventPos}, first.header->before};
}

Result<StreamStart> FindStart(StoreReader& reader, const StoreView& view, const Bookmark& mark) {
  if (mark.file_digest == 0) return AfterImport(reader, view, mark);
  GtidSet had = GtidsHadAt(mark);
  TRY_ASSIGN(const SegmentPointer file, FindFile(view, mark));
  if (file != nullptr && mark.position.offset <= file->end) {
    TRY_ASSIGN(StreamStart start, AtOffset(reader, file, mark.position.offset));
    if (!had.Contains(start.before.gtids)) return OtherHistory(mark);
    start.had = std::move(had);
    return start;
  }
  if (file == view.live) return NotYetStored(mark.position.ToString());
  TRY(CheckGtidsLeadOn(view, mark));
  return AfterGtids(reader, view, had);
}

SegmentId OldestNeededWhileAhead(const StoreView& view, const Bookmark& mark) {
  SegmentId oldest = view.live->id();
  for (const auto& [xid, prepare] : view.live->after.prepared_xa) {
    oldest = std::min(oldest, prepare.segment);
  }
  // A bookmark from another server can be ahead of the store and still lack some of what it holds.
  const GtidFilter had(view.live->epoch().origin.flavor, GtidsHadAt(mark));
  if (had.consumer().empty()) return oldest;
  for (std::size_t i = view.NewestLineage().first; i < view.size(); ++i) {
    if (!had.Covers(view[i]->after.gtids)) return std::min(oldest, OldestWithRowsFor(*view[i]));
  }
  return oldest;
}

}  // namespace binrelay
