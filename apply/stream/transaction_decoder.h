#pragma once

#include <unordered_map>

#include "apply/stream/changes.h"
#include "apply/stream/stored_events.h"

namespace binrelay {

// Turns the events of one committed transaction into calls of a handler.
class TransactionDecoder {
 public:
  // Returns whether the transaction held DDL.
  Result<bool> Decode(const StoredEvents& from, FilePos end, ChangeHandler& handler);

 private:
  struct KnownTable {
    std::string event_body;
    std::shared_ptr<const TableMap> map;
  };
  // Events by their number in the transaction.
  struct Range {
    std::uint64_t first;
    std::uint64_t last;
  };

  Status OnEvent(const Event& event, ChangeHandler& handler);
  Status OnTableMap(const Event& event);
  Status OnRows(const Event& event, ChangeHandler& handler);
  Status OnStatement(const Event& event, ChangeHandler& handler);
  Status FindUndone(UnpackedEvents events);
  bool IsUndone(std::uint64_t number);

  const SegmentHeader* file_ = nullptr;  // While Decode() runs.
  Flavor flavor_ = Flavor::kMySql;
  bool has_ddl_ = false;
  bool has_savepoint_ = false;
  std::deque<Range> undone_;  // By ROLLBACK TO, in order.
  std::unordered_map<std::uint64_t, KnownTable> tables_;
  RowsReader rows_;
  PayloadReader payload_;
};

}  // namespace binrelay
