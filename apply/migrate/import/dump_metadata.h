#pragma once

#include "protocol/binlog/gtid_set.h"
#include "protocol/binlog/position.h"

namespace binrelay {

// The file `metadata` of Dumpling or mydumper, in its old form or its new.
struct DumpMetadata {
  std::optional<Position> position;
  GtidSet gtids;
  // Dumpling went on connecting after it took the position, and the source has changed meanwhile.
  bool is_inexact = false;

  // Fails if the dump did not finish.
  static Result<DumpMetadata> Parse(std::string_view text);
};

}  // namespace binrelay
