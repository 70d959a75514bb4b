#pragma once

#include "relaystore/read/reader.h"
#include "relaystore/view.h"

namespace binrelay {

// Writes a segment of the folder anew, under the folder's keys, from `copy`, which `reader` gives.
// The view may lack the segment. See SegmentRebuilder.
Status RebuildFromCopy(const StoreFolder& folder, const StoreView& view, StoreReader& reader,
                       const Segment& copy);

}  // namespace binrelay
