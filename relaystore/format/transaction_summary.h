#pragma once

#include <map>
#include <set>

#include "base/bytes.h"
#include "base/time.h"
#include "protocol/binlog/gtid_set.h"
#include "protocol/binlog/transaction_tracker.h"
#include "relaystore/format/place.h"

namespace binrelay {

// What the index knows of a run of whole transactions: one frame's, or all up to some point.
struct TransactionSummary {
  enum class Last : std::uint8_t { kNone, kHasGtid, kAnonymous };

  GtidSet gtids;
  WallTime latest_time;  // Times are not monotonic, so this is their maximum.
  Last last = Last::kNone;
  std::map<Xid, Place> prepared_xa;  // Undecided at the end of the run, and where each begins.
  std::set<Xid> decided_xa;          // Decided in the run, but prepared before it.

  // Extends the run by one transaction, which begins at `start`.
  void Add(const Transaction& transaction, Place start);
  // Extends a summary of everything so far by the run that follows it.
  void Advance(const TransactionSummary& run);
  // A run that advances `earlier` to this. Both are summaries of everything up to some point.
  TransactionSummary Since(const TransactionSummary& earlier) const;

  // Malformed input fails the reader.
  static TransactionSummary Read(ByteReader& in);
  void Write(ByteWriter& out) const;

  friend bool operator==(const TransactionSummary&, const TransactionSummary&) = default;
};

}  // namespace binrelay
