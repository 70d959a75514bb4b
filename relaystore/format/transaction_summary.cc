#include "relaystore/format/transaction_summary.h"

#include <algorithm>

namespace binrelay {

void TransactionSummary::Add(const Transaction& transaction, Place start) {
  if (transaction.gtid) gtids.Add(*transaction.gtid);
  latest_time = std::max(latest_time, transaction.time);
  last = transaction.gtid ? Last::kHasGtid : Last::kAnonymous;
  if (transaction.xa == Transaction::Xa::kPrepares) prepared_xa[transaction.xid] = start;
  if (transaction.xa == Transaction::Xa::kDecides && prepared_xa.erase(transaction.xid) == 0) {
    decided_xa.insert(transaction.xid);
  }
}

void TransactionSummary::Advance(const TransactionSummary& run) {
  gtids.Add(run.gtids);
  latest_time = std::max(latest_time, run.latest_time);
  if (run.last != Last::kNone) last = run.last;
  for (const Xid& xid : run.decided_xa) prepared_xa.erase(xid);
  for (const auto& [xid, start] : run.prepared_xa) prepared_xa[xid] = start;
}

TransactionSummary TransactionSummary::Since(const TransactionSummary& earlier) const {
  TransactionSummary run = *this;
  for (const auto& [xid, start] : earlier.prepared_xa) run.decided_xa.insert(xid);
  return run;
}

TransactionSummary TransactionSummary::Read(ByteReader& in) {
  TransactionSummary summary{.gtids = GtidSet::Read(in),
                             .latest_time = WallTime(Duration(in.Varint())),
                             .last = static_cast<Last>(in.U8())};
  for (std::uint64_t count = in.Varint(); count > 0 && in.ok(); --count) {
    const Xid xid(in.VarBytes());
    summary.prepared_xa[xid] = Place{SegmentId{in.Varint()}, FilePos{in.Varint()}};
  }
  for (std::uint64_t count = in.Varint(); count > 0 && in.ok(); --count) {
    summary.decided_xa.emplace(in.VarBytes());
  }
  if (summary.last > Last::kAnonymous) in.Fail();
  return summary;
}

void TransactionSummary::Write(ByteWriter& out) const {
  gtids.Write(out);
  out.Varint(static_cast<std::uint64_t>(latest_time.time_since_epoch().count()));
  out.U8(static_cast<std::uint8_t>(last)).Varint(prepared_xa.size());
  for (const auto& [xid, start] : prepared_xa) {
    out.VarBytes(xid).Varint(start.segment.value).Varint(start.offset.value);
  }
  out.Varint(decided_xa.size());
  for (const Xid& xid : decided_xa) out.VarBytes(xid);
}

}  // namespace binrelay
