#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "apply/migrate/copy/key_order.h"
#include "apply/stream/start.h"

namespace binrelay {

// How far the copy of one source table has got. Until it is done, the stream leaves out the table's
// rows, and still runs its DDL.
struct CopyRecord {
  // These are stored, so new ones go last.
  enum class Phase : std::uint8_t {
    kEmpty,    // The target has none of its rows.
    kFilling,  // It has all but `remaining`, as of `position`.
    kStale,    // Its rows are to be removed.
    kMixed,    // They could not be told from others. That holds while `remaining` is not empty.
    kStaged,   // All are in the stage, as of the checkpoint, which must not move.
    kMoving,   // The same, and some are in the destination.
    kDone,
  };

  TableName table;
  TableName destination;
  TableName stage;  // If others may write to the destination, the rows wait here. Else empty.
  Phase phase = Phase::kEmpty;

  bool is_being_defined = false;  // If this is found at a start, the table is undone.
  bool owns_all_rows = false;     // The applier kept it equal before, so `rows` is no bound.
  bool may_recreate = false;      // Whether it may be dropped for DDL that fails on it.
  bool is_recreating = false;     // For the statement that comes next.
  bool needs_hold = false;        // It cannot catch up, so the stream waits while it is read.
  // Since `position`, the target has run the stream's ON DELETE cascades on the rows that it has.
  bool follows_cascades = false;

  Bookmark position;
  std::string key;      // The columns that `remaining` is about.
  std::string columns;  // Those that are written, as quoted names between commas.
  std::uint64_t estimated_rows = 0;
  std::uint64_t rows = 0;  // No fewer than the target has of this copy.
  std::vector<KeyRange> remaining;

  bool is_staged() const { return !stage.table.empty(); }
  const TableName& into() const { return is_staged() ? stage : destination; }
  bool is_complete() const { return phase == Phase::kFilling && remaining.empty(); }
};

using CopyRecords = std::map<TableName, CopyRecord>;

// All but `table`, `rows` and `remaining`, which the ledger keeps apart.
std::string EncodeCopyRecord(const CopyRecord& record);
Result<CopyRecord> DecodeCopyRecord(Bytes bytes);

std::string EncodeKeyRange(const KeyRange& range);
Result<KeyRange> DecodeKeyRange(Bytes bytes);

}  // namespace binrelay
