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

// Adds the whole transactions in a run of events, which starts between transactions, to `summary`.
Status TallyEvents(Bytes events, Place start, bool checksummed, TransactionSummary& summary);

}  // namespace binrelay
