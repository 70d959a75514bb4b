#pragma once

// Lookups through the index. Each reads at most one frame, and may block.

#include <functional>
#include <optional>

#include "relaystore/read/reader.h"
#include "relaystore/view.h"

namespace binrelay {

// A point between transactions, and the transaction that begins there.
struct Boundary {
  std::shared_ptr<const Segment> segment;
  FilePos offset;
  TransactionSummary before;
  bool is_first_in_file = false;
  std::optional<Transaction> transaction;  // Nothing at the end of what was searched.
  FilePos transaction_end;
};

// The first transaction of a lineage after which the summary of everything satisfies `reached`, or
// else the lineage's end. Once true, `reached` must stay true. Fails with Code::kNotFound if it
// comes true in a part of history that is not stored.
Result<Boundary> SeekTransaction(StoreReader& reader, const StoreView& view, Lineage lineage,
                                 const std::function<bool(const TransactionSummary&)>& reached);

// The transaction that holds `offset`, or else the next in the file, or else the file's end. For
// an offset between transactions, the next may lie in a second frame.
Result<Boundary> SeekOffset(StoreReader& reader, const std::shared_ptr<const Segment>& segment,
                            FilePos offset);

// Whether an event starts, or the file ends, at `offset`.
Result<bool> IsEventEdge(StoreReader& reader, const Segment& segment, FilePos offset);

// Where a segment's whole transactions end. After that comes only one that the source abandoned.
Result<FilePos> WholeEnd(StoreReader& reader, const Segment& segment);

// The last events of a segment: those after the last GTID event in its last frame.
Result<Chunk> ReadOverlap(StoreReader& reader, const Segment& segment);

}  // namespace binrelay
