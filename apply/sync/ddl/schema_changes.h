#pragma once

#include "apply/sync/ddl/step_runner.h"
#include "apply/sync/merge/shard_directory.h"

namespace binrelay {

// Takes one source's DDL through the filters, the routes and the merging of shards to the target.
class SchemaChanges {
 public:
  SchemaChanges(Target& target, Checkpoint& checkpoint, Migration& migration,
                const std::string& source, DdlRunner::ZoneOfSource zone, Log log);

  // Waits for the lock.
  Status Open();
  SchemaLock::Holder& lock() { return lock_; }
  // Null unless tables are rearranged.
  ShardDirectory* directory() { return rules_.rearrange() ? &directory_ : nullptr; }

  // Why the statement is to be left out whole, if it is.
  Result<std::optional<std::string_view>> ReasonToSkip(const Statement& statement);

  // All earlier rows must have committed. The arguments are those of DdlRunner::Run(). Returns why
  // some of the statement was left out, if it was.
  Result<std::optional<std::string_view>> Apply(const Statement& statement,
                                                TransactionProgress& progress,
                                                std::optional<std::string> replacement = {},
                                                const Status& refusal = Status::Ok());

  // For an import, which may come to the same statement again. A database or table that is there
  // stays as it is, and a view is replaced.
  Status Import(const Statement& statement);

 private:
  Result<bool> IsAboutViews(const Statement& statement);
  bool IsAboutPartOfDatabase(const Statement& statement) const;
  Status ApplyToPartOfDatabase(const Statement& statement, StepRunner& steps);
  bool Wants(const TableName& name, std::string_view kind) const;
  Result<Statement> WithoutUnwanted(const Statement& statement) const;
  Result<std::optional<std::string_view>> Rearrange(const Statement& statement, StepRunner& steps);

  Target& target_;
  Checkpoint& checkpoint_;
  const Rules& rules_;
  SchemaLock::Holder lock_;
  ShardDirectory directory_;
  DdlRunner ddl_;
  Log log_;
};

}  // namespace binrelay
