#pragma once

// Parts of a store, made to look like a whole one.

#include "relaystore/read/seek.h"

namespace binrelay {

// After a failover, a file may repeat transactions that the store has already counted. This is the
// file with only what its own server had before it. A reader remembers its searches by segment, so
// search this with a reader that has not searched the original, and will not.
std::shared_ptr<const Segment> OnItsOwn(Segment file);

// The store as it was when its newest file ended at `end`. May block.
Result<StoreView> CutAt(StoreReader& reader, const StoreView& view, const Boundary& end);

// The first transaction from `from` on, or else the end of its lineage. May block.
Result<Boundary> NextTransaction(StoreReader& reader, const StoreView& view, Place from);

}  // namespace binrelay
