#pragma once

#include <optional>
#include <string>

#include "base/status.h"
#include "protocol/binlog/gtid_set.h"
#include "protocol/binlog/position.h"
#include "relaystore/format/place.h"
#include "relaystore/store_folder.h"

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

// An operator's decision to go on with a source that does not continue what is stored. It is left
// as a file in the source's folder, where the relay finds it, whether it runs now or starts later.
struct Acceptance {
  Place stored_end;  // It holds only while the store ends here, so it cannot excuse a later break.
  StartPoint start;

  // Nothing if there is none.
  static Result<std::optional<Acceptance>> Load(const StoreFolder& folder);
  Status Save(const StoreFolder& folder) const;
  static Status Remove(const StoreFolder& folder);
};

}  // namespace binrelay
