#pragma once

#include "apply/history/history_search.h"
#include "apply/stream/schema_history.h"

namespace binrelay {

// What an undo reads. `search` and `schemas` are of the same view.
struct StoredHistory {
  std::shared_ptr<StoreReader> reader;
  std::shared_ptr<const StoreView> view;
  const HistorySearch& search;
  const SchemaHistory& schemas;
  const StoreFolder& folder;
};

}  // namespace binrelay
