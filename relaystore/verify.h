#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "relaystore/recovery.h"
#include "relaystore/store_folder.h"
#include "relaystore/view.h"

namespace binrelay {

struct Verification {
  StoreView view;
  std::uint64_t binlog_bytes = 0;
  std::uint64_t stored_bytes = 0;  // Segments, indexes and journal.
  std::vector<Status> faults;
  std::set<SegmentId> damaged;          // Segments whose own file is at fault.
  std::set<SegmentId> damaged_indexes;  // Sound segments whose index is.
};

// Decodes every durable byte, and checks every index entry against the events that it describes.
// Files that only the archive has are left out.
Result<Verification> VerifyStore(const StoreFolder& folder);
Result<Verification> VerifyStore(const StoreFolder& folder, RecoveredStore recovered);

}  // namespace binrelay
