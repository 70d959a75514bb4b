#pragma once

// All that an undo will do, found and checked before any of it is printed or run.

#include <functional>
#include <map>
#include <set>

#include "apply/history/undo/reversal.h"
#include "apply/history/undo/spill_stack.h"
#include "apply/schema/catalogue.h"

namespace binrelay {

// A table with rows to undo.
struct UndoneTable {
  schema::TablePointer definition;
  Place first;  // Of the first and the last transaction with such rows.
  Place last;
  std::set<RowOp> ops;  // As the source did them.
  bool needs_ledger = false;
  bool is_overwritten = false;  // Whether conflicts there are settled, by DELETE and REPLACE.

  bool can_roll_back() const { return !schema::LacksRollback(definition->engine); }
};

class UndoPlan {
 public:
  using Visitor = std::function<Status(const Reversal& reversal, LedgerUse ledger)>;

  explicit UndoPlan(const Cipher& cipher) : without_rollback_(cipher), transactional_(cipher) {}

  // Oldest first. Its table must be in `tables`.
  Status Add(const Reversal& reversal);
  // Newest first. Tables that cannot roll back go before all others, since a server with GTIDs
  // refuses them later in a transaction. It empties the plan.
  Status Drain(const Visitor& visit);

  std::uint64_t size() const { return size_; }
  bool needs_ledger() const;

  std::map<TableName, UndoneTable> tables;
  std::set<std::string> warnings;

 private:
  SpillStack without_rollback_;
  SpillStack transactional_;
  std::uint64_t size_ = 0;
};

}  // namespace binrelay
