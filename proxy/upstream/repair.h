#pragma once

#include <string>

#include "net/connection.h"
#include "net/transport.h"
#include "relaystore/store_folder.h"
#include "relaystore/view.h"

namespace binrelay {

// The name of a segment's binlog. That of a lost one follows from the one before it.
std::string FileNameOf(const StoreView& view, SegmentId id);

// Fetches a damaged file again and replaces its segment, if the server has the very same file. If
// the view lacks `id`, it must have the segment before it.
// Blocks the loop on the disk, so it is not for a running relay.
Task<Status> RefetchSegment(Runtime runtime, Endpoint source, StoreFolder folder, StoreView view,
                            SegmentId id);

}  // namespace binrelay
