#pragma once

#include "apply/history/history_search.h"
#include "apply/stream/schema_history.h"
#include "base/log.h"

namespace binrelay {

struct FindOptions {
  std::uint64_t min_rows = 0;
  bool json = false;
};

// Gives `print` one line for each transaction that matches, in order, and returns how many there
// were. It reads on all cores. `schemas` is asked only for --where.
Result<std::uint64_t> FindTransactions(const HistorySearch& search, const SchemaHistory& schemas,
                                       const FindOptions& options, const Log& log,
                                       const std::function<Status(std::string_view)>& print);

}  // namespace binrelay
