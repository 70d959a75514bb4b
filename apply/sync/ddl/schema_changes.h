#pragma once

#include <functional>
#include <optional>
#include <string>

#include "apply/sync/ddl/source_schema.h"
#include "apply/sync/ddl/step_runner.h"
#include "apply/sync/merge/former_merges.h"

namespace binrelay {

// What the applier is told of its source, beyond the binlog.
struct SourceSettings {
  std::string time_zone;  // What SYSTEM means there, if the operator has said it.
  // A global variable. Empty if it is not known.
  std::function<std::string(std::string_view)> variable = [](std::string_view) { return ""; };
};

// Takes one source's DDL through its model, the filters, the routes and the merging of shards to
// the target.
class SchemaChanges {
 public:
  // Why a statement, or some of it, is left out.
  using Omission = std::optional<std::string_view>;

  SchemaChanges(Target& target, Checkpoint& checkpoint, Migration& migration,
                const std::string& source, const SourceSettings& settings, Log log);

  // Call once the checkpoint is taken over. Waits for the lock.
  Status Open();
  SchemaLock::Holder& lock() { return lock_; }
  // The migration's, as this source reads names.
  const Rules& rules() const { return rules_; }
  void Postpone(std::function<bool(const TableName&)> names) {
    rules_.is_postponed = std::move(names);
  }
  const Log& log() const { return log_; }
  const schema::ServerRules& server() const { return server_; }
  const schema::Catalogue& catalogue() const { return store_.catalogue(); }
  // Null unless tables are rearranged.
  ShardDirectory* directory() { return rules_.rearrange() ? &directory_ : nullptr; }

  // The statement with its names as the source understood them. The calls below take this.
  Result<Statement> Understand(const Statement& statement) const;
  Result<Omission> ReasonToSkip(const Statement& statement);
  // For a statement that is not applied. With `is_target_untouched`, nobody has run it there
  // either.
  Status Follow(const Statement& statement, bool is_target_untouched);
  // All earlier rows must have committed. The last three arguments are those of DdlRunner::Run().
  Result<Omission> Apply(const Statement& statement, TransactionProgress& progress,
                         std::optional<std::string> replacement = {},
                         const Status& refusal = Status::Ok());
  // The changes of the model, which must commit with the checkpoint that passes their transaction.
  std::vector<SqlStatement> TakeUnsaved() { return store_.TakeUnsaved(); }

  // In place of Apply(), for a statement that alters one table: drops that, with its rows, and
  // creates it as the statement leaves it. It may be called again after a failure.
  Status Recreate(const Statement& statement, TransactionProgress& progress);
  // Tries that on a table of our own, without its foreign keys.
  Status CheckCanRecreate(const Statement& statement);
  // Reads a table that the model lacks from the target. Nothing may be in flight.
  Status Adopt(const TableName& name);

  // For an import, which may come to the same statement again. A database or table that is there
  // stays as it is, and a view is replaced.
  Status Import(const Statement& statement);

  // See TableWriters::Placer.
  Result<std::shared_ptr<const TableMap>> Place(const std::shared_ptr<const TableMap>& layout);

 private:
  bool HasBegun(const TransactionProgress& progress) const;
  bool WasBegunRearranged(const Statement& statement, const TransactionProgress& progress) const;
  Result<bool> Rearranges(const Statement& statement, const TransactionProgress& progress);
  Result<Ddl> Prepare(const Statement& statement, const TransactionProgress& progress);
  Result<Omission> Run(const Ddl& ddl, bool rearranges, TransactionProgress& progress,
                       std::optional<std::string> replacement);
  Status ImportUnrearranged(const Ddl& ddl, StepRunner& steps);
  Result<bool> IsAboutViews(const Statement& statement);
  bool IsAboutPartOfDatabase(const Statement& statement) const;
  Status ApplyToPartOfDatabase(const Ddl& ddl, StepRunner& steps);
  bool Wants(const TableName& name, const Statement& statement, std::string_view kind) const;
  Result<Ddl> WithoutUnwanted(const Ddl& ddl) const;
  Result<Omission> Rearrange(const Ddl& ddl, StepRunner& steps);

  Target& target_;
  Checkpoint& checkpoint_;
  const schema::ServerRules server_;
  Rules rules_;
  SchemaLock::Holder lock_;
  ShardDirectory directory_;
  SchemaStore store_;
  FormerMerges former_merges_{directory_, store_.catalogue()};
  SourceSchema source_;
  DdlRunner runner_;
  Log log_;
};

}  // namespace binrelay
