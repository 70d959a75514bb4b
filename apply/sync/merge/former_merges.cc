#include "apply/sync/merge/former_merges.h"

#include <algorithm>

#include "apply/server/own_table.h"

namespace binrelay {

Status FormerMerges::Load() {
  const Result<std::map<TableName, MergedTable>> tables = directory_.store().LoadAll();
  if (IsMissing(tables.status())) return Status::Ok();
  TRY(tables.status());
  exist_ = true;
  for (const auto& [name, merged] : *tables) {
    const ShardName own = directory_.NameOf(name);
    const auto is_other = [&own](const auto& shard) { return shard.first.source != own.source; };
    const bool has_own = merged.shards.contains(own);
    if (std::ranges::none_of(merged.shards, is_other)) {
      if (has_own) own_.insert(name);
    } else if (has_own || catalogue_.Find(name) != nullptr) {
      shares_table_ = true;
    } else {
      of_others_.insert(name);
    }
  }
  return Status::Ok();
}

bool FormerMerges::IsOfOthers(const TableName& name) const {
  if (!name.table.empty()) return of_others_.contains(name) && catalogue_.Find(name) == nullptr;
  const auto first = of_others_.lower_bound(name);
  return first != of_others_.end() && first->schema == name.schema;
}

// A record without a definition is completed from the target when it is next needed.
Status FormerMerges::Outdate(const Ddl& ddl) {
  using enum StatementKind;
  const Statement& statement = ddl.statement;
  if (ddl.change.doubt.ok() && ddl.change.tables.empty()) return Status::Ok();
  const bool keeps_rows = statement.kind != kCreateTable && statement.kind != kDropTable &&
                          statement.objects.size() == 1;
  MergeStore& store = directory_.store();
  for (const NamedObject& object : statement.objects) {
    if (!own_.contains(object.name)) continue;
    const ShardName own = directory_.NameOf(object.name);
    TRY_ASSIGN(const std::optional<MergedTable> state, store.Load(object.name, own));
    if (!state || state->HasShardsBut(own)) continue;
    const MergedTable blank{.shards = {{own, {}}}, .knows_all_shards = state->knows_all_shards};
    TRY(keeps_rows ? store.Save(object.name, blank, own) : store.Remove(object.name));
  }
  return Status::Ok();
}

}  // namespace binrelay
