#pragma once

#include <vector>

#include "net/connection.h"
#include "net/transport.h"
#include "relaystore/store_folder.h"
#include "relaystore/view.h"

namespace binrelay {

// Fetches a damaged file again and replaces its segment, if the server has the very same file.
// Blocks the loop on the disk, so it is not for a running relay.
Task<Status> RefetchSegment(Runtime runtime, Endpoint source, StoreFolder folder, StoreView view,
                            SegmentId id);

}  // namespace binrelay
