#pragma once

#include <vector>

#include "relaystore/store_folder.h"
#include "relaystore/view.h"

namespace binrelay {

struct RecoveredStore {
  StoreView view;
  std::vector<Status> losses;  // Damage that was found, and worked around, on the way.
};

// Reads what is durable in a folder. It changes nothing, so it also works beside a running relay.
// It reads the journal, each index's summary and the live segment's entries, and more only where
// one of those is lost.
Result<RecoveredStore> RecoverStore(const StoreFolder& folder);

// The same for a reader that has an earlier view. While the open file is the same, it reads only
// the journal, and so the view may still have files that were purged.
Result<StoreView> RefreshView(const StoreFolder& folder, const StoreView& earlier);

// Adds the whole transactions in a run of events, which starts between transactions, to `summary`.
Status TallyEvents(Bytes events, Place start, bool checksummed, TransactionSummary& summary);

}  // namespace binrelay
