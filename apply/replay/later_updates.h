#pragma once

#include <vector>

#include "protocol/rows/table_map.h"
#include "relaystore/read/replay_history.h"

namespace binrelay {

// An update that is replayed, of a table that a skipped transaction had updated. Its row images may
// carry the values that were to be left out.
struct LaterUpdate {
  TableName table;
  Gtid skipped;
  Position at;
};

// The first for each table. `history` skips `skips` transactions, the earliest of them at `first`.
// Reads on only while there can be more to find. Blocks.
Result<std::vector<LaterUpdate>> FindLaterUpdates(const StoreFolder& folder,
                                                  const ReplayHistory& history, Place first,
                                                  std::size_t skips);

}  // namespace binrelay
