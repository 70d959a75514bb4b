#pragma once

// Where in a store a change stream starts.

#include "protocol/binlog/start_point.h"
#include "relaystore/read/reader.h"
#include "relaystore/view.h"

namespace binrelay {

// A point between transactions that can be found again in another store, or after a failover.
struct Bookmark {
  Position position;
  GtidSet gtids;  // All that are logged before it.
  // Unless empty, all that the consumer has, which includes some after this point.
  GtidSet had;

  // What tells this file from others of its name.
  Origin server;
  std::uint64_t file_digest = 0;  // 0 after an import, which knows only the names.
  std::uint64_t epoch_token = 0;

  void EnterFile(const Segment& file);
  friend bool operator==(const Bookmark&, const Bookmark&) = default;
};

struct StreamStart {
  Place place;
  TransactionSummary before;
  GtidSet had;  // Transactions after the place that are to be left out.
};

inline constexpr Status::Reason kNotYetStored = WaitReason("not_yet_stored");

// Both may block. They fail with kNotYetStored while the store has yet to reach the point. `view`
// must not be empty, and "latest" means its end.
Result<StreamStart> FindStart(StoreReader& reader, const StoreView& view, const StartPoint& start,
                              std::optional<std::uint32_t> epoch = {});
Result<StreamStart> FindStart(StoreReader& reader, const StoreView& view, const Bookmark& mark);

// The oldest file that a stream can come to need, while its start is not yet stored. Older files
// must not be held: on a full disk, purging them is what lets the store get there. For a start that
// is only a position, `mark` is empty.
SegmentId OldestNeededWhileAhead(const StoreView& view, const Bookmark& mark = {});

}  // namespace binrelay
