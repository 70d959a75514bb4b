#pragma once

#include <unordered_map>

#include "apply/stream/change_screen.h"
#include "apply/stream/changes.h"
#include "apply/stream/stored_events.h"

namespace binrelay {

// Turns the events of one committed transaction into calls of a handler.
class TransactionDecoder {
 public:
  void Screen(ChangeScreen& screen) { screen_ = &screen; }
  // The error, unless the screen lets it pass.
  Status OnChangesMissing(Status error) const;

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
  Status OnScreenedEvent(const Event& event, ChangeHandler& handler);
  Status OnOriginalSql(Bytes sql);
  Status OnTableMap(const Event& event);
  Status OnRows(const Event& event, ChangeHandler& handler);
  Status OnStatement(const Event& event, ChangeHandler& handler);
  Status FindUndone(UnpackedEvents events);
  bool IsUndone(std::uint64_t number);

  ChangeScreen* screen_ = nullptr;
  std::string begin_;  // With a screen: the BEGIN event, which names the client's character set.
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
