#pragma once

#include "apply/stream/schema_watch.h"
#include "apply/stream/start.h"
#include "apply/stream/transaction_decoder.h"
#include "protocol/binlog/gtid_filter.h"
#include "protocol/binlog/transaction_tracker.h"

namespace binrelay {

// The committed changes in a store, each once and in order, also across a failover. Memory does not
// grow with the size of a transaction. It blocks on the disk, and is of no use after an error.
class ChangeStream {
 public:
  ChangeStream(std::shared_ptr<StoreReader> reader, std::shared_ptr<const StoreView> view,
               const StreamStart& start);

  // From now on, shows `observer` the rows of one database ahead of each transaction.
  void Watch(std::string schema, SchemaObserver& observer) {
    watch_.emplace(std::move(schema), observer);
  }

  // From now on, decodes only the rows that `screen` wants.
  void Screen(ChangeScreen& screen) { decoder_.Screen(screen); }

  // Takes a view that is no older than the last. Fails if the file being read has been purged.
  Status Refresh(std::shared_ptr<const StoreView> view);
  const StoreView& view() const { return *view_; }

  // Goes past one transaction, or one thing between two. False at the end of the view.
  Result<bool> Step(ChangeHandler& handler);

  // After the last step that is complete, or for which OnSynced() is being called.
  const Bookmark& bookmark() const { return mark_; }
  // The same point in the store, between steps.
  Place place() const { return events_.place(); }
  // The XA transactions that are prepared and undecided there.
  const std::map<Xid, Place>& prepared_xa() const { return prepared_; }

 private:
  // What is known of a transaction, or of a lone event, before any of it is decoded.
  struct Survey {
    enum class Kind { kNothing, kIncident, kCommitted, kRolledBack };
    Kind kind = Kind::kNothing;
    Transaction transaction;
    StoredEvents after;
  };

  Result<Survey> LookAhead(StoredEvents events);
  Status Pass(const Survey& survey, ChangeHandler& handler);
  Result<bool> Deliver(const Survey& survey, ChangeHandler& handler);
  Result<bool> DeliverPrepared(const Xid& xid, ChangeHandler& handler);
  Status EnterNextFile(ChangeHandler& handler);
  SourceTransaction Here(const Transaction& transaction) const;
  void ForgetHadOnceCovered();

  std::shared_ptr<StoreReader> reader_;
  std::shared_ptr<const StoreView> view_;
  StoredEvents events_;
  Bookmark mark_;
  std::optional<GtidFilter> had_;
  std::map<Xid, Place> prepared_;
  TransactionTracker tracker_;
  TransactionDecoder decoder_;
  std::optional<SchemaWatch> watch_;
};

}  // namespace binrelay
