#pragma once

// Reading by GTID: where a reader starts, and which transactions it then leaves out. Replicas and
// the change stream both go by these rules.

#include <cstdint>
#include <optional>

#include "protocol/binlog/gtid_filter.h"
#include "relaystore/read/seek.h"

namespace binrelay {

// Where a reader with a GTID set starts, or why it cannot. Each caller words its own refusal.
struct GtidStart {
  enum class Obstacle : std::uint8_t {
    kNone,
    kPurged,  // The reader lacks `missing`, which are not stored.
    // Transactions without GTIDs come just before `boundary`. MySQL would skip them in silence,
    // although nothing says that the reader has them.
    kAnonymous,
  };

  Obstacle obstacle = Obstacle::kNone;
  Boundary boundary;  // Before the first transaction that the reader lacks, or else at the end.
  GtidSet missing;
};

// `purged` are the GTIDs that the reader must already have, since `lineage` cannot supply them.
// May block.
Result<GtidStart> FindGtidStart(StoreReader& reader, const StoreView& view, Lineage lineage,
                                const GtidFilter& had, const GtidSet& purged);

// Whether a reader already has this transaction of `file`: from before its start, or because a new
// server's files repeat some of what the old one's held. Takes the transactions in order.
Result<bool> AlreadyHas(std::optional<GtidFilter>& had, const SegmentHeader& file,
                        const Gtid& gtid);

}  // namespace binrelay
