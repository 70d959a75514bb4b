#pragma once

#include "apply/stream/changes.h"
#include "apply/stream/schema_history.h"

namespace binrelay {

// Passes a stream on, with what the schema history knows filled into each row's table.
class DescribingHandler final : public ChangeHandler {
 public:
  // `history` and `next` must outlive it.
  DescribingHandler(const SchemaHistory& history, bool adds_names, ChangeHandler& next)
      : descriptions_(history), adds_names_(adds_names), next_(next) {}

  Result<bool> OnBegin(const SourceTransaction& transaction) override {
    place_ = transaction.place;
    return next_.OnBegin(transaction);
  }
  Status OnRow(const RowChange& change) override {
    const TableDescription& table = descriptions_.Describe(change.table, place_);
    return next_.OnRow({change.op, adds_names_ ? table.named : table.typed, change.before,
                        change.after, change.checks_foreign_keys});
  }
  Status OnDdl(const Statement& statement) override { return next_.OnDdl(statement); }
  Status OnRowsAsStatement(const Statement& statement) override {
    return next_.OnRowsAsStatement(statement);
  }
  Status OnSynced(const Position& position, const GtidSet& gtids, bool force) override {
    return next_.OnSynced(position, gtids, force);
  }
  Status OnCaughtUp() override { return next_.OnCaughtUp(); }

 private:
  DescriptionCache descriptions_;
  bool adds_names_;
  ChangeHandler& next_;
  Place place_;
};

}  // namespace binrelay
