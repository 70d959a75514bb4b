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
};

class UndoPlan {
 public:
  using Visitor = std::function<Status(const Reversal& reversal, bool needs_ledger)>;

  explicit UndoPlan(Cipher cipher) : reversals_(std::move(cipher)) {}

  // Oldest first. Its table must be in `tables`.
  Status Add(const Reversal& reversal);
  // Newest first. It empties the plan.
  Status Drain(const Visitor& visit);

  std::uint64_t size() const { return size_; }
  bool needs_ledger() const;

  std::map<TableName, UndoneTable> tables;
  std::set<std::string> warnings;

 private:
  SpillStack reversals_;
  std::uint64_t size_ = 0;
};

}  // namespace binrelay
