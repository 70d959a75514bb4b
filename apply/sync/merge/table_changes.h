#pragma once

#include "apply/sync/ddl/step_runner.h"
#include "apply/sync/merge/shard_directory.h"

namespace binrelay {

// Applies one source statement about databases or tables where those are rearranged. No other
// applier may write meanwhile. After a failure or a crash at any point, the same statement can be
// applied again. Statements come with the source's names.
class TableChanges {
 public:
  // `catalogue` is the source's before the statement.
  TableChanges(ShardDirectory& directory, StepRunner& steps, const schema::Catalogue& catalogue,
               const schema::ServerRules& server, Log log)
      : directory_(directory),
        steps_(steps),
        catalogue_(catalogue),
        server_(server),
        log_(std::move(log)) {}

  Status Apply(const Ddl& ddl);
  // Whether some of it was left out, for the sake of other shards' rows.
  bool spared_rows() const { return spared_rows_; }

 private:
  // table_changes.cc
  Status ApplyToTable(const Ddl& ddl);
  Status EnsureDatabase(const Ddl& cause, const TableName& table);
  Status DropDatabase(const Ddl& ddl);
  Status Create(const Ddl& ddl);
  Status CreateDestination(const Ddl& routed, const TableName& name);
  Status AddNewShard(const Ddl& routed, const Ddl& ddl, Membership table);
  Status Truncate(const Ddl& ddl);
  Status Drop(const Ddl& ddl, const TableName& name);
  void Spare(const Ddl& ddl, const Membership& table);

  // table_alters.cc
  Status Alter(const Ddl& given, Membership table, const std::string& label);
  void WarnOfCascades(const schema::TableChange& change, const Membership& table);
  Status CheckRoundsNoOtherRows(const schema::TableChange& change, const Membership& before,
                                const Membership& after);
  Status AlterAlone(const Ddl& routed, Membership table, const std::string& label);
  Ddl InterpretLeniently(const Ddl& ddl, const Membership& table) const;
  Status CheckFills(const Ddl& ddl, const std::vector<ColumnId>& added, Membership& table);
  Status CheckFillsOfGhost(const Ddl& ddl, const Membership& table);
  // Brings the target's table from one state to the other, and saves that.
  Status Commit(const Ddl& cause, const Membership& before, Membership after,
                const std::string& label);
  Status RunOnTable(const Ddl& routed, Membership table, const std::string& label);

  // table_renames.cc
  Status ApplyToGhost(const Ddl& ddl, Membership owner);
  Status Rename(const Ddl& ddl);
  Result<bool> RenameShard(const Ddl& ddl, const TableName& from, const TableName& to);
  Status SwapInGhost(const Ddl& ddl, const TableName& name);
  Status MoveTables(const Ddl& ddl);

  ServerSession& session() { return directory_.target().control(); }
  bool IsRetryable(const Status& error) {
    return directory_.target().Classify(error) == ErrorClass::kRetryable;
  }

  ShardDirectory& directory_;
  StepRunner& steps_;
  const schema::Catalogue& catalogue_;
  const schema::ServerRules& server_;
  Log log_;
  bool spared_rows_ = false;
};

}  // namespace binrelay
