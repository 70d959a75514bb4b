#pragma once

#include "apply/stream/change_stream.h"
#include "apply/sync/checkpoint.h"
#include "apply/sync/rows/batch.h"
#include "apply/sync/rows/batch_limit.h"

namespace binrelay {

// How to go about transactions that have failed together, to get past them or find the culprit.
struct RetryPolicy {
  Place until;          // Transactions up to here go to one worker, and the rest applies to them.
  bool singly = false;  // One source transaction to each of the target's.
  bool row_by_row = false;      // One row to each statement.
  std::size_t split_bytes = 0;  // Unless 0, commits each time this much of a transaction is sent.
};

// Gathers writes into batches, and has one batch at the target while the next is being gathered.
// A worker is a connection, which commits its share of a batch together with its row of the
// checkpoint. After an error the pipeline is of no further use.
class Pipeline {
 public:
  struct Reach {
    Bookmark applied;
    Bookmark saved;  // The checkpoint's mark, which trails after a batch on several workers.
  };

  struct Context {
    Target& target;
    Checkpoint& checkpoint;
    const ChangeStream& stream;
    const DdlSessions& ddl_sessions;  // They move with the stream.
    RetryPolicy retry;
    BatchLimit& batch_limit;
    // Called when a batch has committed on all its workers, or bookkeeping has been passed.
    std::function<void(const Reach&)> on_reach;
  };

  Pipeline(Context context, Progress stored);
  Status OpenWorkers(std::size_t count);

  // Returns false for a transaction that the target has already. `progress` must live to its end.
  bool Begin(const TransactionProgress& progress);
  bool wants_row_by_row() const { return IsRetrying() && retry_.row_by_row; }
  // `upstream` is the write's origin path before the source.
  Status Add(Write write, const std::string& upstream);
  // Call once the stream's bookmark is past the transaction. `with_checkpoint` commit together with
  // the mark that passes it.
  Status End(std::vector<SqlStatement> with_checkpoint = {});
  // The same for one that only changes binrelay's own rows on the source. That is no cause to save
  // the checkpoint, or two appliers that feed each other would answer each other's saves for ever.
  Status EndBookkeeping();

  // Sends the whole transactions that are waiting, once the target has finished the batch before.
  Status Send();
  // The same, and waits for them too.
  Status Drain();
  // The same, and then saves the mark if it trails.
  Status Settle();
  bool has_rows_of_present() const { return is_in_parts_ || !present_.writes.empty(); }
  // Takes note of what has finished, without waiting.
  Status Poll();
  bool busy() const;
  // Whether Poll() has something to take note of.
  bool has_finished() const { return in_flight_ && !busy(); }

  bool has_committed() const { return has_committed_; }
  // The time of the oldest transaction that has not committed.
  std::optional<WallTime> oldest_time() const;
  // Whether an error came from a batch, and that batch's last transaction if it had any.
  bool has_failed() const { return failed_.has_value(); }
  const std::optional<SourceTransaction>& failed() const { return failed_->last; }
  const SqlStatement& failed_statement() const { return failed_statement_; }

 private:
  struct InFlight {
    std::optional<SourceTransaction> last;
    std::optional<WallTime> oldest;
    std::optional<Reach> reaches;  // Nothing for a part of a transaction.
    bool commits = true;
  };

  bool IsRetrying() const;
  bool has_unsent() const;
  Status SendPart();
  std::vector<SqlStatement> StatementsFor(const std::vector<Batch::Member*>& members, bool begins,
                                          bool is_concurrent) const;
  Status Launch(std::vector<std::vector<SqlStatement>> transactions, InFlight flight);
  Status AwaitInFlight();
  Status Collect();

  Target& target_;
  Checkpoint& checkpoint_;
  const ChangeStream& stream_;
  const Bookmark& mark_;
  const DdlSessions& ddl_sessions_;
  RetryPolicy retry_;
  BatchLimit& batch_limit_;
  std::function<void(const Reach&)> on_reach_;
  std::vector<std::unique_ptr<ServerSession>> workers_;
  std::size_t largest_statement_;

  Progress sent_;
  Bookmark settled_;  // Only bookkeeping lies between the mark that was sent and this.
  std::size_t unsaved_bookkeeping_ = 0;
  bool is_settled_unreported_ = false;
  bool has_committed_ = false;
  TransactionSet ahead_;
  Batch batch_;
  bool finishes_unfinished_ = false;
  std::vector<SqlStatement> with_checkpoint_;
  bool is_stored_mark_behind_ = false;  // After a batch on several workers.
  std::optional<InFlight> in_flight_;
  std::optional<InFlight> failed_;
  SqlStatement failed_statement_;

  // The present transaction.
  const TransactionProgress* progress_ = nullptr;
  Batch::Member present_;
  bool follows_settled_ = false;
  bool is_in_parts_ = false;
  std::size_t uncommitted_bytes_ = 0;  // Of its parts that were sent.
};

}  // namespace binrelay
