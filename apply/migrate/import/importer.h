#pragma once

#include "apply/migrate/import/ledger.h"
#include "apply/sync/ddl/schema_changes.h"

namespace binrelay {

// A statement that a server has shown or a dump holds, in the session that it is meant for.
Result<Statement> ImportedStatement(std::string sql, std::string database, Flavor flavor);

// Where an import leaves the checkpoint: a place of which only the names are known.
Bookmark ImportedBookmark(Position position, GtidSet gtids);

// What a load and a snapshot both do with definitions. Each call may be made again after a crash.
class Importer {
 public:
  Importer(Target& target, SchemaChanges& schema, const Rules& rules, ImportLedger& ledger)
      : target_(target), schema_(schema), rules_(rules), ledger_(ledger) {}

  bool WantsRowsOf(const TableName& table) const {
    return rules_.Includes(table) && !rules_.Ignores(table, "insert");
  }

  // Those of `tables` that online schema changes of shards have left behind, which stay off the
  // target. Fails if such a change is under way, since its ALTER would be missed.
  Result<std::set<TableName>> FindGhosts(const std::set<TableName>& tables) const;
  // Fails if the table's destination has rows that did not come through binrelay. Takes on
  // the indexes that another import has left unbuilt.
  Status Claim(const TableName& table);
  // Fails with kTableInOtherCopy while another name's snapshot may have to empty one of the tables.
  Status CheckNotInOtherCopy(const std::set<TableName>& destinations);
  // In whatever order they come: one that fails is tried again once another has been made. One that
  // fails for good is left out, with a warning.
  Status CreateViews(std::vector<Statement> views);
  Status LeaveOutView(const TableName& view, const Status& why);
  // Adds the names of the shards to an error about a duplicate key.
  Status Explain(const Status& error, const TableName& table);

 private:
  Status WarnOfMissingIndexes(const TableName& table, const TableName& destination);

  Target& target_;
  SchemaChanges& schema_;
  const Rules& rules_;
  ImportLedger& ledger_;
};

}  // namespace binrelay
