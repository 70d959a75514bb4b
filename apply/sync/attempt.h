#pragma once

#include "apply/stream/change_stream.h"
#include "apply/sync/copier.h"
#include "apply/sync/ddl/schema_changes.h"
#include "apply/sync/mailbox.h"
#include "apply/sync/origin/origin_reader.h"
#include "apply/sync/pipeline.h"
#include "apply/sync/reporter.h"
#include "apply/sync/rows/table_writers.h"

namespace binrelay {

// Why an attempt ended.
struct Failure {
  Status error;
  ErrorClass error_class = ErrorClass::kPermanent;
  std::optional<SourceTransaction> at;
  // Whether the cause may be any transaction of a batch that ends with `at`.
  bool is_in_batch = false;
  bool can_replace = false;    // Whether a statement is what failed.
  bool is_readable = false;    // Whether the transaction can be read, also if it is skipped.
  bool was_applying = false;   // Whether the attempt got as far as reading changes.
  bool made_progress = false;  // Whether it committed anything, or had nothing left to do.
};

// An operator's decision about one transaction.
struct PendingDecision {
  Place place;
  Decision decision;
  bool is_readable = false;
};

// What an operator has told the applier, which outlasts an attempt.
struct Steering {
  Mailbox mailbox;
  std::optional<PendingDecision> decided;  // A replacement is taken from it once it has run.
  bool lifts_pause = false;                // Until the target's record of it is gone.
  std::atomic<bool> is_past_until = false;
};

// Applying from the checkpoint on, over one set of connections, until anything fails. Nothing in
// memory survives that: what the checkpoint does not cover is read from the store again.
class Attempt final : private ChangeHandler {
 public:
  struct Context {
    const ApplierOptions& options;
    const Feed& feed;
    Migration& migration;
    const Copier::Factory& new_copier;
    Waiter& waiter;
    ApplierReporter& reporter;
    Holds::Hold& hold;
    RetryPolicy retry;
    BatchLimit& batch_limit;
    Steering& steering;
    Log log;
  };

  explicit Attempt(Context context) : context_(std::move(context)) {}
  Failure Run();

 private:
  Status Open();
  Result<Progress> TakeOver();
  void HoldFrom(const Bookmark& saved);
  void MoveHold();
  void NameSource(const Origin& server);
  Status CheckTargetIsNotSource(const StoreView& view) const;
  Result<Progress> FirstProgress() const;
  Status Follow();
  Status Idle(Instant deadline = kNever);
  Status GiveWay();
  Status Settle();

  // attempt_steering.cc
  Status HeedStoredState(const Progress& stored);
  Status HeedOperator();
  Status Pause();
  std::vector<TablePattern> RequestedRecopy() const;
  Status Recopy();
  const When* until() const;
  Status UntilReached() const;
  Status AwaitDelay(WallTime committed);
  Status ExplainFence(const Status& error);

  Result<bool> OnBegin(const SourceTransaction& transaction) override;
  Status OnRow(const RowChange& change) override;
  Status OnDdl(const Statement& statement) override;
  Status OnRowsAsStatement(const Statement& statement) override;
  Status OnSynced(const Position& position, const GtidSet& gtids, bool force) override;

  Status AddRow(const RowChange& logged);
  Status OnStatement(const Statement& logged, const Status& refusal);
  Status RunStatement(const Statement& statement, const Status& refusal);
  Status RunOrPass(const Statement& statement, const Status& refusal);
  Status PassStatement(const Statement& statement, bool is_target_untouched);
  const Decision* DecisionHere() const;
  void Skip(std::string_view kind);
  Status PollNowAndThen();

  Context context_;
  std::unique_ptr<Target> target_;
  std::optional<Checkpoint> checkpoint_;
  std::optional<SchemaChanges> schema_;
  std::optional<OriginReader> origins_;
  std::optional<ChangeStream> stream_;
  std::optional<TableWriters> writers_;
  std::optional<Pipeline> pipeline_;
  std::unique_ptr<Copier> copier_;
  std::optional<TransactionProgress> present_;
  std::optional<StatementKind> running_;  // The statement that is being applied.
  bool is_skipped_ = false;               // By an operator.
  bool has_caught_up_ = false;
  std::uint64_t named_file_ = 0;  // The digest of the file whose server the marks name.
  std::pair<std::uint64_t, std::string> held_file_;  // Its epoch's token, and its name.
  SegmentId needed_by_checkpoint_;
  unsigned steps_since_poll_ = 0;
  Instant next_ownership_check_;
};

}  // namespace binrelay
