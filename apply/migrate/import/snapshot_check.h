#pragma once

#include "apply/stream/start.h"
#include "apply/sync/options.h"

namespace binrelay {

// The source's binlog while a snapshot was taken.
struct SnapshotSpan {
  Bookmark moment;
  Position defined;  // By here the definitions had been read,
  Position copied;   // and by here the rows.
};

// DDL is not part of a server's snapshots, and no lock held it off. So the binlog is read for any
// that could have made the copy wrong without an error. That gives Code::kIo.
Status CheckDefinitionsHeld(const Feed& feed, Waiter& waiter, const Rules& rules,
                            const SnapshotSpan& span);

}  // namespace binrelay
