#include "apply/sync/rows/foreign_key_index.h"

#include <algorithm>
#include <utility>

#include "apply/server/foreign_keys.h"

namespace binrelay {

// A parent's DDL changes its children's keys, as when it is renamed.
void ForeignKeyIndex::Forget(const std::vector<TableName>& objects, bool may_add_keys) {
  const auto has_keys = [this](const TableName& name) {
    const TableName lowered = Lowered(name);
    if (name.table.empty()) {
      const auto next = around_.lower_bound(lowered);
      return !stale_.empty() || (next != around_.end() && next->first.schema == lowered.schema);
    }
    return around_.contains(lowered) || stale_.contains(lowered);
  };
  if (!is_read_ || !(may_add_keys || std::ranges::any_of(objects, has_keys))) return;
  if (objects.empty()) return ForgetAll();
  for (const TableName& name : objects) {
    if (name.table.empty()) return ForgetAll();
    const std::set<TableName>& children = ChildrenAround(Lowered(name));
    stale_.insert(children.begin(), children.end());
    stale_.insert({name, Lowered(name)});  // The target may fold its case.
  }
}

// Listing all keys makes an older server open every table, so it is not done lightly.
Result<bool> ForeignKeyIndex::Refresh(ServerSession& session, bool by_table) {
  constexpr std::size_t kMostSingleReads = 100;
  if (is_read_ && stale_.empty()) return false;
  if (!is_read_ || !by_table || stale_.size() > kMostSingleReads) {
    ForgetAll();
    TRY_ASSIGN(std::vector<ForeignKey> keys, ReadForeignKeys(session));
    Add(std::move(keys));
    is_read_ = true;
    return true;
  }
  for (const TableName& child : stale_) Remove(child);
  for (const TableName& child : stale_) {
    TRY_ASSIGN(std::vector<ForeignKey> keys, ReadForeignKeysOf(session, child));
    // A server may answer to several spellings of a name.
    for (const ForeignKey& key : keys) Remove(key.child_as_named);
    Add(std::move(keys));
  }
  stale_.clear();
  return true;
}

TableRelations ForeignKeyIndex::RelationsOf(const TableName& table) {
  TableRelations relations{.family = FamilyOf(table)};
  for (const TableName& child : ChildrenAround(table)) {
    for (const ForeignKey& key : by_child_.at(child)) {
      if (key.child == table || key.parent == table) relations.keys.push_back(key);
    }
  }
  return relations;
}

std::vector<const ForeignKey*> ForeignKeyIndex::ToChildrenOf(const TableName& parent) const {
  std::vector<const ForeignKey*> keys;
  for (const TableName& child : ChildrenAround(parent)) {
    for (const ForeignKey& key : by_child_.at(child)) {
      if (key.parent == parent) keys.push_back(&key);
    }
  }
  return keys;
}

const std::set<TableName>& ForeignKeyIndex::ChildrenAround(const TableName& table) const {
  static const std::set<TableName> none;
  const auto found = around_.find(table);
  return found == around_.end() ? none : found->second;
}

void ForeignKeyIndex::Add(std::vector<ForeignKey> keys) {
  for (ForeignKey& key : keys) {
    around_[key.child].insert(key.child_as_named);
    around_[key.parent].insert(key.child_as_named);
    const TableName of_child = FamilyOf(key.child), of_parent = FamilyOf(key.parent);
    if (of_child != of_parent) towards_family_[of_child] = of_parent;
    std::vector<ForeignKey>& own = by_child_[key.child_as_named];
    own.push_back(std::move(key));
  }
}

void ForeignKeyIndex::Remove(const TableName& child) {
  const auto removed = by_child_.extract(child);
  if (removed.empty()) return;
  for (const ForeignKey& key : removed.mapped()) {
    for (const TableName& table : {key.child, key.parent}) {
      around_[table].erase(child);
      if (around_[table].empty()) around_.erase(table);
    }
  }
}

// It shortens the path that it walks.
TableName ForeignKeyIndex::FamilyOf(TableName table) {
  std::vector<TableName*> path;
  for (auto next = towards_family_.find(table); next != towards_family_.end();
       next = towards_family_.find(table)) {
    path.push_back(&next->second);
    table = next->second;
  }
  for (TableName* const step : path) *step = table;
  return table;
}

}  // namespace binrelay
