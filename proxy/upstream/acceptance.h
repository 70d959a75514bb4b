#pragma once

#include <optional>

#include "base/status.h"
#include "protocol/binlog/start_point.h"
#include "relaystore/format/place.h"
#include "relaystore/store_folder.h"
#include "relaystore/view.h"

namespace binrelay {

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

// Saves an acceptance for the end of `view`, and says what will come of it.
Result<std::string> AcceptHistoryAt(const StoreView& view, const StoreFolder& folder,
                                    const StartPoint& start);

}  // namespace binrelay
