#pragma once

// What a change stream tells its consumer. All that is passed is valid only during the call.

#include <memory>

#include "apply/stream/statement.h"
#include "protocol/binlog/gtid_set.h"
#include "protocol/rows/rows_event.h"
#include "relaystore/format/place.h"

namespace binrelay {

// A transaction, or a break in the history that stands in the way like one.
struct SourceTransaction {
  std::optional<Gtid> gtid;
  Position start;
  Place place;
  WallTime time;
  bool is_gap = false;  // A new history begins after it.
  FilePos end;          // In the file of `start`.

  // Such as "binlog.000007:4800 (uuid:12)".
  std::string ToString() const {
    return start.ToString() + (gtid ? " (" + gtid->ToString() + ")" : "");
  }
};

struct RowChange {
  RowOp op;
  // The same object for as long as the table is logged and defined alike, so it can key a cache.
  const std::shared_ptr<const TableMap>& table;
  const RowImage& before;  // Empty for an insert.
  const RowImage& after;   // Empty for a delete.
  // Whether the source checked foreign keys, and so ran cascades that it did not log.
  bool checks_foreign_keys;
};

// An error from any call ends the stream, before the transaction counts.
class ChangeHandler {
 public:
  virtual ~ChangeHandler() = default;

  // Returning false passes over the transaction, straight to OnSynced().
  virtual Result<bool> OnBegin(const SourceTransaction& /*transaction*/) { return true; }
  // Only rows that the source committed. Those of an XA transaction come with its XA COMMIT.
  virtual Status OnRow(const RowChange& change) = 0;
  // Any statement but transaction control, unless it is of StatementKind::kRows.
  virtual Status OnDdl(const Statement& statement) = 0;
  // A change of rows that was logged as a statement. By default it is an error.
  virtual Status OnRowsAsStatement(const Statement& statement);
  // After each whole transaction and each closed file, and never inside a transaction. `force` is
  // set after DDL and at a file's end: good places for a consumer to save.
  virtual Status OnSynced(const Position& position, const GtidSet& gtids, bool force) = 0;
  // When all that is there for now has been passed on: the time to flush.
  virtual Status OnCaughtUp() { return Status::Ok(); }
};

}  // namespace binrelay
