#pragma once

// The SHOW statements about stored binlogs. They describe the newest epoch.

#include <cstdint>
#include <limits>

#include "proxy/sql/answer.h"

namespace binrelay {

ResultSet BinlogStatus(const SqlContext& context);
ResultSet BinaryLogs(const SqlContext& context);

struct EventRange {
  Position from;  // An empty name means the oldest file.
  std::uint64_t skip = 0;
  std::uint64_t limit = std::numeric_limits<std::uint64_t>::max();
};

// May block.
Result<Answer> BinlogEvents(const EventRange& range, const SqlContext& context);

}  // namespace binrelay
