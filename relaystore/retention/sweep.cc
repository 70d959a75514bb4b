#include "relaystore/retention/sweep.h"

#include <algorithm>

namespace binrelay {
namespace {

bool IsPurgedEnd(const StoreView& view, SegmentId id) {
  return std::ranges::any_of(*view.purged_ends, [id](const auto& end) { return end->id() == id; });
}

Status WriteTombstone(const StoreFolder& folder, SegmentId id) {
  TRY(folder.fs().Open(folder.IndexPath(id), FileSystem::Mode::kWrite));  // In case it was lost.
  TRY(folder.fs().Rename(folder.IndexPath(id), folder.TombstonePath(id)));
  return folder.fs().SyncFolder(folder.SegmentsPath());
}

}  // namespace

Status SweepPurged(const StoreFolder& folder, const StoreView& view) {
  if (view.empty()) return Status::Ok();
  TRY_ASSIGN(std::vector<SegmentId> dropped, folder.ListSegments());
  std::erase_if(dropped, [&](SegmentId id) { return id >= view[0]->id(); });
  for (const SegmentId id : dropped) {
    if (id == dropped.back() || IsPurgedEnd(view, id)) TRY(WriteTombstone(folder, id));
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
  }
  for (const SegmentId id : listing.tombstones) {
    if (id != listing.purged() && !IsPurgedEnd(view, id))
      TRY(folder.fs().Remove(folder.TombstonePath(id)));
  }
  return Status::Ok();
}

}  // namespace binrelay
