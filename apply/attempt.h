#pragma once

#include "apply/pipeline.h"
#include "apply/reporter.h"
#include "apply/rows/catalogue.h"
#include "apply/schema_changes.h"
#include "apply/stream/change_stream.h"

namespace binrelay {

// Why an attempt ended.
struct Halt {
  Status error;
  Trouble trouble = Trouble::kLasting;
  std::optional<SourceTransaction> at;
  bool is_in_round =
      false;  // Then the cause may be any transaction of a round that ends with `at`.
  bool can_replace = false;  // Whether a statement is what failed.
  bool made_progress = false;
};

// An operator's decision about one transaction.
struct Ruling {
  Place place;
  Decision decision;
};

// Applying from the checkpoint on, over one set of connections, until anything fails. Nothing in
// memory survives that: what the checkpoint does not cover is read from the store again.
class Attempt final : private ChangeHandler {
 public:
  struct Context {
    const ApplierOptions& options;
    const Feed& feed;
    Migration& migration;
    Waiter& waiter;
    ApplierReporter& reporter;
    Holds::Hold& hold;
    Caution caution;
    std::optional<Ruling>& ruling;  // A replacement is taken from it once it has run.
    Log log;
  };

  explicit Attempt(Context context) : context_(std::move(context)) {}
  Halt Run();

 private:
  Status Open();
  Result<Progress> TakeOver();
  void HoldFrom(const Bookmark& saved);
  Status CheckTargetIsNotSource(const StoreView& view) const;
  Result<Progress> FirstProgress() const;
  Status Follow();
  Status Idle();
  Status GiveWay();

  Result<bool> OnBegin(const SourceTransaction& transaction) override;
  Status OnRow(const RowChange& change) override;
  Status OnDdl(const Statement& statement) override;
  Status OnRowsAsStatement(const Statement& statement) override;
  Status OnSynced(const Position& position, const GtidSet& gtids, bool force) override;

  Status AddRow(const RowChange& change);
  Status RunStatement(const Statement& statement, const Status& refusal);
  const Decision* DecisionHere() const;
  void Skip(std::string_view kind);
  Status PollNowAndThen();

  Context context_;
  std::unique_ptr<Target> target_;
  std::optional<Checkpoint> checkpoint_;
  std::optional<SchemaChanges> schema_;
  std::optional<ChangeStream> stream_;
  std::optional<Catalogue> catalogue_;
  std::optional<Pipeline> pipeline_;
  std::optional<TransactionProgress> present_;
  bool is_in_statement_ = false;
  bool made_progress_ = false;
  std::pair<std::uint64_t, std::string> held_file_;  // Its epoch's token, and its name.
  unsigned steps_since_poll_ = 0;
  Instant next_ownership_check_;
};

}  // namespace binrelay
