#pragma once

// What `verify`, `repair` and `rekey` do with an archive.

#include "relaystore/archive/archiver.h"
#include "relaystore/storage.h"
#include "relaystore/verify.h"

namespace binrelay {

Result<Verification> VerifyArchive(const ArchivedStore& archive);
// Also checks that it has every file that `store` has left to it.
Result<Verification> VerifyArchive(const ArchivedStore& archive, const StoreView& store);

// The archive's files just before the folder's first, where the folder has not purged them.
StoreView::Segments LostOldestStubs(const StoreFolder& folder, const StoreView& store,
                                    const StoreView& archive);

// Writes to a stopped relay's archive in its name. The caller holds the data folder's lock.
class ArchiveUpkeep {
 public:
  // Brings the archive up to the folder's end.
  static Result<std::unique_ptr<ArchiveUpkeep>> Start(const StoreFolder& folder,
                                                      const std::optional<Uuid>& server_uuid,
                                                      Archiver::Renewal renewal);

  ArchiveUpkeep(const StoreFolder& folder, const Uuid& server_uuid);
  ~ArchiveUpkeep() { std::ignore = archiver_.Release(); }

  // Puts the folder's copy of a closed file in place of the archive's. With `leaves_disk`, the
  // folder then keeps only a stub.
  Status Replace(SegmentId id, bool leaves_disk);

 private:
  StoreFolder folder_;
  Archiver archiver_;
};

}  // namespace binrelay
