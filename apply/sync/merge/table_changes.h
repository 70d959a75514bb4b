#pragma once

#include "apply/sync/ddl/step_runner.h"
#include "apply/sync/merge/shard_change.h"
#include "apply/sync/merge/shard_directory.h"

namespace binrelay {

// Applies one source statement about databases or tables where those are rearranged. No other
// applier may write meanwhile. After a failure or a crash at any point, the same statement can be
// applied again. Statements come with the source's names.
class TableChanges {
 public:
  TableChanges(ShardDirectory& directory, StepRunner& steps, Log log)
      : directory_(directory), steps_(steps), log_(std::move(log)) {}

  Status Apply(const Statement& statement);
  // Whether some of it was left out, for the sake of other shards' rows.
  bool spared_rows() const { return spared_rows_; }

 private:
  Status ApplyToTable(const Statement& statement);
  Status ApplyToGhost(const Statement& statement, Membership owner);
  Status EnsureDatabase(const std::string& schema);
  Status DropDatabase(const Statement& statement);

  Status Create(const Statement& statement);
  Result<std::size_t> VersionOfNewShard(const Statement& statement, const Membership& table);
  Result<Shape> ShapeThatItCreates(const Statement& routed);
  Status Truncate(const Statement& statement);
  Status Drop(const Statement& statement, const TableName& name);
  void Spare(const Statement& statement, const Membership& table);

  Status Alter(const Statement& routed, Membership table, const std::string& label);
  Status AlterColumns(const Statement& routed, const ShardChange& change, Membership& table,
                      const std::string& label);
  Status RunOnTable(const Statement& routed, const ShardChange& change, Membership& table,
                    const std::string& label);
  Status DropRetiredColumns(const Statement& routed, Membership table);

  Status Rename(const Statement& statement);
  Result<bool> RenameShard(const Statement& statement, const TableName& from, const TableName& to);
  Status SwapInGhost(const Statement& statement, const TableName& name);
  Status MoveTables(const Statement& statement);

  ServerSession& session() { return directory_.target().control(); }

  ShardDirectory& directory_;
  StepRunner& steps_;
  Log log_;
  bool spared_rows_ = false;
};

}  // namespace binrelay
