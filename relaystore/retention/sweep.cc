#include "relaystore/retention/sweep.h"

#include <algorithm>
#include "relaystore/format/index_file.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

bool IsPurgedEnd(const StoreView& view, SegmentId id) {
  return std::ranges::any_of(*view.purged_ends, [id](const auto& end) { return end->id() == id; });
}

Status WriteTombstone(const StoreFolder& folder, SegmentId id, bool is_archived) {
  const std::string summary = is_archived ? folder.StubPath(id) : folder.IndexPath(id);
  TRY(folder.fs().Open(summary, FileSystem::Mode::kWrite));  // In case it was lost.
  TRY(folder.fs().Rename(summary, folder.TombstonePath(id)));
  return folder.fs().SyncFolder(folder.SegmentsPath());
}

// Renaming the index needs no room. One that is lost or damaged cannot serve.
Status WriteStub(const StoreFolder& folder, const Segment& segment) {
  const std::string stub = folder.StubPath(segment.id());
  const Result<Segment> summary = ReadIndexSummary(folder, segment.id());
  if (summary.ok()) return folder.fs().Rename(folder.IndexPath(segment.id()), stub);
  if (!IsLoss(summary.status())) return summary.status();
  TRY(ReplaceFile(folder.fs(), stub, EncodeSummary(segment)));
  return folder.fs().Remove(folder.IndexPath(segment.id()));
}

// Of an index, a stub needs only the first record.
Status TrimStub(const StoreFolder& folder, SegmentId id) {
  TRY_ASSIGN(const auto stub, folder.fs().Open(folder.StubPath(id), FileSystem::Mode::kWrite));
  StoredOffset end;
  TRY(ReadRecord(*stub, end, RecordKind::kSummary));
  return stub->Truncate(end);
}

}  // namespace

Status SweepArchived(const StoreFolder& folder, const StoreView& view) {
  TRY_ASSIGN(const StoreFolder::Listing listing, folder.List());
  std::vector<SegmentId> leaving;
  for (const auto& segment : *view.older) {
    if (!segment->is_archived || !listing.with_frames.contains(segment->id())) continue;
    if (!listing.archived.contains(segment->id())) TRY(WriteStub(folder, *segment));
    leaving.push_back(segment->id());
  }
  if (leaving.empty()) return Status::Ok();
  TRY(folder.fs().SyncFolder(folder.SegmentsPath()));
  for (const SegmentId id : leaving) {
    TRY(folder.fs().Remove(folder.SegmentPath(id)));
    TRY(TrimStub(folder, id));
  }
  return Status::Ok();
}

Status SweepPurged(const StoreFolder& folder, const StoreView& view) {
  if (view.empty()) return Status::Ok();
  TRY_ASSIGN(const StoreFolder::Listing listing, folder.List());
  std::vector dropped(listing.segments.upper_bound(listing.purged()), listing.segments.end());
  std::erase_if(dropped, [&](SegmentId id) { return id >= view[0]->id(); });
  for (const SegmentId id : dropped) {
    if (id == dropped.back() || IsPurgedEnd(view, id)) {
      TRY(WriteTombstone(folder, id, listing.archived.contains(id)));
    }
  }
  return RemovePurged(folder, view);
}

Status RemovePurged(const StoreFolder& folder, const StoreView& view) {
  TRY_ASSIGN(const StoreFolder::Listing listing, folder.List());
  if (listing.tombstones.empty()) return Status::Ok();
  // After kill -9 or a failed sync, the tombstone may be only in the kernel's cache.
  TRY(folder.fs().SyncFolder(folder.SegmentsPath()));
  for (const SegmentId id : listing.segments) {
    if (id > listing.purged()) break;
    TRY(folder.fs().Remove(folder.SegmentPath(id)));
    TRY(folder.fs().Remove(folder.IndexPath(id)));
    TRY(folder.fs().Remove(folder.StubPath(id)));
  }
  for (const SegmentId id : listing.tombstones) {
    if (id != listing.purged() && !IsPurgedEnd(view, id))
      TRY(folder.fs().Remove(folder.TombstonePath(id)));
  }
  return Status::Ok();
}

}  // namespace binrelay
