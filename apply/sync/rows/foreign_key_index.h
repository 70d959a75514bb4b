#pragma once

#include <map>
#include <set>
#include <vector>

#include "apply/server/target_table.h"

namespace binrelay {

// What a table's rows have to do with those of others. Names are in lower case.
struct TableRelations {
  std::vector<ForeignKey> keys;  // Those of which the table is the child or the parent.
  TableName family;              // The same for all tables that foreign keys connect.
};

// The target's foreign keys by table. After DDL, only those that it can have changed are read
// again.
class ForeignKeyIndex {
 public:
  // For before DDL on these objects runs. `may_add_keys` is whether it has a REFERENCES clause.
  void Forget(const std::vector<TableName>& objects, bool may_add_keys);
  void ForgetAll() { *this = {}; }

  // Call before any of the following. Returns whether it has read anything. Without `by_table`,
  // that is all the keys.
  Result<bool> Refresh(ServerSession& session, bool by_table);

  // These take a name in lower case.
  TableRelations RelationsOf(const TableName& table);
  std::vector<const ForeignKey*> ToChildrenOf(const TableName& parent) const;

 private:
  const std::set<TableName>& ChildrenAround(const TableName& table) const;
  void Add(std::vector<ForeignKey> keys);
  void Remove(const TableName& child);
  TableName FamilyOf(TableName table);

  bool is_read_ = false;
  // Children have their own case in these three.
  std::map<TableName, std::vector<ForeignKey>> by_child_;
  std::map<TableName, std::set<TableName>> around_;  // A table's children, and itself if it is one.
  std::set<TableName> stale_;
  // Leads from a table towards the one that names its family. Families never split, since one that
  // is too large costs order and never correctness.
  std::map<TableName, TableName> towards_family_;
};

}  // namespace binrelay
