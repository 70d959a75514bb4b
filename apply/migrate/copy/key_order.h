#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/schema/table.h"
#include "apply/server/target_table.h"

namespace binrelay {

// One row's key, as KeyOrder::Selections() reads it.
using KeyValues = std::vector<std::string>;

// An end that is empty is open.
struct KeyRange {
  KeyValues after;
  KeyValues through;
};

// A source table's rows in the order of its key. Only the source compares keys, so any type and
// any collation will do. The SQL is for a SourceReader.
class KeyOrder {
 public:
  // Nothing for a table without a key that can divide it. `model` says which parts descend, and may
  // be null.
  static std::optional<KeyOrder> Of(const TargetTable& table, const schema::Table* model);

  std::vector<std::string> ColumnNames() const;
  std::vector<std::string> Selections() const;
  std::string OrderBy() const;
  Result<std::string> Condition(const KeyRange& range) const;

 private:
  struct Part {
    TargetColumn column;
    bool is_descending = false;
  };

  Result<std::string> Compare(const KeyValues& values, bool wants_later) const;

  std::vector<Part> parts_;
};

}  // namespace binrelay
