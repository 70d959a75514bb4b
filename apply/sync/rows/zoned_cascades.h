#pragma once

#include <map>
#include <set>

#include "apply/dialect/target.h"
#include "apply/sync/rows/foreign_key_index.h"

namespace binrelay {

// A cascade changes a child's indexes in the time zone of the session that writes the parent. This
// finds the parents for which that matters: see GeneratedColumns. It holds while the foreign keys
// and their tables stay the same.
class ZonedCascades {
 public:
  // Whether a cascade from `table` can reach an index that depends on the time zone.
  Result<bool> StartAt(const TableName& table, const ForeignKeyIndex& foreign_keys, Target& target);

 private:
  std::map<TableName, bool> has_zoned_index_;
  std::set<TableName> harmless_;  // No cascade from these reaches one. In lower case.
};

}  // namespace binrelay
