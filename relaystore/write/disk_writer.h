#pragma once

#include <memory>
#include <vector>

#include "relaystore/format/frame_codec.h"
#include "relaystore/format/journal.h"
#include "relaystore/format/segment.h"
#include "relaystore/store_folder.h"

namespace binrelay {

// All that one group commit makes durable.
struct Commit {
  // Segments to seal the `unsealed` frames of. All but the last are closed afterwards.
  std::vector<Segment> segments;
  JournalHeader journal;  // Its `base.stored_end` is left for the writer to fill in.
  std::shared_ptr<const Frame> open_frame;
};

struct CommitResult {
  struct Written {
    Frames frames;  // What became of the segment's `unsealed`, one for one.
    StoredOffset first_frame_at;
  };
  std::vector<Written> segments;  // Those that are on disk; after a failure, perhaps not all.
  Status status;
};

// The blocking half of the store. For one thread at a time.
class DiskWriter {
 public:
  explicit DiskWriter(const StoreFolder& folder) : folder_(folder), journal_(folder) {}

  // On success, everything in `commit` survives power loss. On failure, what was durable before
  // still is, and the rest may simply be committed again: a write starts by cutting its file to
  // what is known to be synced, so it never trusts pages that a failed sync may have dropped.
  CommitResult Write(const Commit& commit);

 private:
  Status WriteAll(const Commit& commit, CommitResult& result);
  Result<Frames> Seal(const Segment& segment, bool closes);

  StoreFolder folder_;
  FrameEncoder encoder_;
  JournalWriter journal_;
};

}  // namespace binrelay
