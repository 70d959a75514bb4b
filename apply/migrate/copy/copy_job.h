#pragma once

#include <atomic>
#include <deque>
#include <optional>

#include "apply/migrate/copy/copy_ledger.h"
#include "apply/migrate/import/table_copy.h"

namespace binrelay {

// One table's share of a round.
struct CopyJob {
  CopyJob(CopyRecord its_record, RoundLedger its_ledger)
      : record(std::move(its_record)), ledger(std::move(its_ledger)) {}

  // The round's threads own these until it has ended.
  CopyRecord record;
  const RoundLedger ledger;
  TableCopy copy;
  std::optional<KeyOrder> order;  // Nothing without a key.
  Status outcome;

  std::atomic<std::uint64_t> new_rows = 0;
  // Set by the applier once DDL has made the job pointless, so that its errors count for nothing.
  std::atomic<bool> is_dropped = false;
};

using CopyJobs = std::deque<CopyJob>;

// Whether DDL on the source that the stream has yet to meet can be the cause.
bool MayComeFromDdl(const Status& error);

}  // namespace binrelay
