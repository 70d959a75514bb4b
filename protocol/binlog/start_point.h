#pragma once

#include <string>

#include "base/status.h"
#include "protocol/binlog/gtid_set.h"
#include "protocol/binlog/position.h"

namespace binrelay {

// Where to begin in a source's history. A mirror starts with the whole file that holds this point.
struct StartPoint {
  enum class Kind { kEarliest, kLatest, kPosition, kGtids };

  Kind kind = Kind::kEarliest;
  Position position;
  GtidSet gtids;  // Those that are not needed.

  // From and to "earliest", "latest", "FILE:POS" or a GTID set.
  static Result<StartPoint> Parse(std::string_view text);
  std::string ToString() const;
};

}  // namespace binrelay
