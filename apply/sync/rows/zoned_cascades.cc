#include "apply/sync/rows/zoned_cascades.h"

#include <set>

#include "apply/dialect/values/generated_columns.h"

namespace binrelay {

Result<bool> ZonedCascades::StartAt(const TableName& table, const ForeignKeyIndex& foreign_keys,
                                    Target& target) {
  if (target.source_zone().empty() || target.source_zone() == "+00:00") return false;
  std::set<TableName> reached;
  for (std::vector<TableName> parents = {Lowered(table)}; !parents.empty();) {
    const TableName parent = parents.back();
    parents.pop_back();
    if (harmless_.contains(parent)) continue;
    for (const ForeignKey* key : foreign_keys.ToChildrenOf(parent)) {
      const TableName& name = key->child_as_named;
      if (!reached.insert(name).second) continue;
      if (!has_zoned_index_.contains(name)) {
        TRY_ASSIGN(const TargetTable child, TargetTable::Describe(target.control(), name));
        has_zoned_index_[name] = GeneratedColumns(child, "").are_indexed_by_zone();
      }
      if (has_zoned_index_[name]) return true;
      parents.push_back(key->child);
    }
  }
  harmless_.insert(Lowered(table));
  for (const TableName& name : reached) harmless_.insert(Lowered(name));
  return false;
}

}  // namespace binrelay
