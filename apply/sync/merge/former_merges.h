#pragma once

#include <set>

#include "apply/sync/ddl/ddl.h"
#include "apply/sync/merge/shard_directory.h"

namespace binrelay {

// What a source without routes or fellow sources finds of merges on its target: from a time when it
// had those, or from another relay. Its own DDL does not go through the shard directory.
class FormerMerges {
 public:
  // `catalogue` is the source's model.
  FormerMerges(ShardDirectory& directory, const schema::Catalogue& catalogue)
      : directory_(directory), catalogue_(catalogue) {}

  Status Load();
  // Whether the target has ever had a shard directory.
  bool exist() const { return exist_; }
  // Whether another source has rows in one of this source's tables.
  bool shares_table() const { return shares_table_; }
  // Whether it is the table of other sources alone, or a database with such a table.
  bool IsOfOthers(const TableName& name) const;

  // Call before the statement runs. What the records say of its tables will no longer be true.
  Status Outdate(const Ddl& ddl);

 private:
  ShardDirectory& directory_;
  const schema::Catalogue& catalogue_;
  bool exist_ = false;
  bool shares_table_ = false;
  std::set<TableName> own_, of_others_;
};

}  // namespace binrelay
