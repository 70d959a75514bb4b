#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apply/stream/change_stream.h"
#include "apply/sync/ddl/schema_changes.h"
#include "apply/sync/reporter.h"

namespace binrelay {

// Fills tables from the source's data for one attempt, and tells it which rows to leave alone
// meanwhile. Only the applier's thread calls it. This class itself copies nothing.
class Copier {
 public:
  struct Context {
    const ApplierOptions& options;
    const Feed& feed;
    Migration& migration;
    Target& target;
    Checkpoint& checkpoint;
    SchemaChanges& schema;
    ApplierReporter& reporter;
    Holds::Hold& hold;
    // Commits all whole transactions that were read, saves the checkpoint, and forgets what is
    // known of the target's tables. From Start() on.
    std::function<Status()> settle;
    // The patterns of a recopy that an operator has asked for, and that is yet to come.
    std::function<std::vector<TablePattern>()> requested_recopy;
    Log log;
  };
  using Factory = std::function<std::unique_ptr<Copier>(Context)>;
  using Omission = SchemaChanges::Omission;
  // Runs a statement as the present transaction. It may be called again after a failure.
  using DdlRun = std::function<Result<Omission>(const Statement&)>;

  enum class RowFate {
    kApplied,
    kUnchecked,  // Applied without foreign key checks, since a related table is in copy.
    kLeftToCopy,
  };

  virtual ~Copier() = default;

  // These come in this order. Before the checkpoint is taken over:
  virtual Status Prepare() { return Status::Ok(); }
  // Inside the transaction that makes the first checkpoint, if a snapshot is wanted:
  virtual Status BeginSnapshot() { return Status::Ok(); }
  // Reads how far the copies have got. Fails while a load is unfinished.
  virtual Status Load() { return Status::Ok(); }
  // Makes the tables of a first snapshot, which gives the checkpoint its place.
  virtual Result<Progress> Seed(Progress stored) { return stored; }
  // Before the stream's first step. With `is_exact`, nothing after its place is applied.
  virtual Status Start(const ChangeStream& /*stream*/, bool /*is_exact*/) { return Status::Ok(); }

  // Between two steps of the stream. Returns whether it may take the next.
  virtual Result<bool> Advance(const ChangeStream& /*stream*/) { return true; }
  // While this holds, Advance() wants calling a few times a second, and at once on has_news().
  virtual bool is_active() const { return false; }
  virtual bool has_news() const { return false; }
  virtual std::optional<SegmentId> oldest_needed() const { return std::nullopt; }

  // For an operator, between transactions. Returns what will happen.
  virtual Result<std::string> Recopy(const std::vector<TablePattern>& /*patterns*/,
                                     const ChangeStream& /*stream*/) {
    return Status(kDecisionRefused, "this applier cannot copy tables");
  }

  virtual RowFate FateOf(const RowChange& /*change*/) const { return RowFate::kApplied; }
  // Whether a row of `table` has failed only because of a copy, so that the next attempt gets past
  // it.
  virtual bool Excuses(const Status& /*error*/, const TableName& /*table*/) { return false; }

  // Around every statement, whether or not it is applied.
  virtual Status BeforeStatement(const Statement& /*statement*/) { return Status::Ok(); }
  virtual Status AfterStatement(const Statement& /*statement*/) { return Status::Ok(); }
  // Between those two, for DDL that is to be applied. Where `run` fails, a copy may stand in.
  virtual Result<Omission> RunDdl(const Statement& statement, TransactionProgress& /*progress*/,
                                  const DdlRun& run) {
    return run(statement);
  }
  // What must commit with the checkpoint that passes the present transaction.
  virtual std::vector<SqlStatement> TakeUnsaved() { return {}; }
};

}  // namespace binrelay
