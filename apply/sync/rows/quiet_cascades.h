#pragma once

// When a cascade updates a row, InnoDB leaves its ON UPDATE CURRENT_TIMESTAMP columns alone, and
// TiDB sets them. The binlog has no such rows. So these updates are spelled out before the parent's
// own statement, which leaves the target's cascade nothing to update.
//
// TiDB also carries out ON UPDATE SET NULL when a key is assigned the value that it has. So a table
// with such children is updated without checks of foreign keys, and all its cascades are ours.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "apply/sync/rows/foreign_key_index.h"

namespace binrelay {

// The foreign keys through which a change of one table can cascade. It holds while they and their
// tables stay the same.
class QuietCascades {
 public:
  // Null if no cascade from `table` can go wrong in either way.
  static Result<std::shared_ptr<const QuietCascades>> Read(ServerSession& session,
                                                           const TableName& table,
                                                           const ForeignKeyIndex& foreign_keys);

  // Whether the table's updates must run without checks of foreign keys.
  bool replaces_updates() const { return tables_.at(root_).sets_null_on_update; }
  // Whether a foreign key refers to this column of the table.
  bool IsReferenced(const std::string& column) const;

  struct NewValue {
    std::string column;  // In lower case.
    std::string literal;
    std::string if_differs;  // A condition on the row, unless the value is known to be new.
  };
  // The statements for before a change of the row that the clause `where` finds. They must run
  // without checks of foreign keys.
  Result<std::vector<std::string>> BeforeDelete(const std::string& where) const;
  Result<std::vector<std::string>> BeforeUpdate(const std::string& where,
                                                const std::vector<NewValue>& values) const;

 private:
  enum class Action { kNone, kCascade, kSetNull };
  struct Link {
    TableName child;  // In lower case, as are the columns.
    std::vector<std::string> child_columns;
    std::vector<std::string> parent_columns;
    Action on_delete = Action::kNone;
    Action on_update = Action::kNone;
  };
  struct Table {
    std::string quoted_name;
    std::vector<std::string> self_updating;  // Its columns with ON UPDATE.
    std::vector<Link> children;
    bool sets_null_on_update = false;
    bool update_matters = false;  // Whether the target's own cascade could go wrong from there.
    bool delete_matters = false;
  };
  class Walk;

  Status AddTable(ServerSession& session, const TableName& name);
  void AddLinks(const TableName& child, const std::string& definition);
  void MarkWhatMatters();

  TableName root_;
  std::map<TableName, Table> tables_;  // By their names in lower case.
};

}  // namespace binrelay
