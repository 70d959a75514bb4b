#pragma once

#include "apply/history/change_format.h"
#include "apply/history/row_matcher.h"
#include "apply/stream/change_screen.h"

namespace binrelay {

// Writes the changes that pass a filter to standard output. --since and --until are the caller's.
class ChangePrinter final : public ChangeHandler, public ChangeScreen {
 public:
  // All three must outlive it.
  ChangePrinter(const ChangeFilter& filter, const SchemaHistory& schemas, ChangeFormat& format,
                Log log);

  // The file that the next transactions are in.
  void EnterFile(std::shared_ptr<const SegmentHeader> file) { file_ = std::move(file); }
  // Whether the last transaction had no GTID. Nothing before the first.
  std::optional<bool> follows_anonymous() const { return follows_anonymous_; }
  // Between transactions: reports how far the stream has come, if the filter has hidden that.
  Status OnCaughtUp() override;
  // Output is written only in whole lines.
  Status Flush();
  // Fails if there were rows, and --where could be applied to none.
  Status CheckFilter() const { return matcher_.CheckApplied(); }

  bool WantsRows(const TableName& table, RowOp op) override;
  Result<bool> OnBegin(const SourceTransaction& transaction) override;
  Status OnRow(const RowChange& change) override;
  Status OnDdl(const Statement& statement) override;
  Status OnRowsAsStatement(const Statement& statement) override;
  Status OnSynced(const Position& position, const GtidSet& gtids, bool force) override;

 private:
  struct Synced {
    Position position;
    GtidSet gtids;
    bool force = false;
  };

  void WarnOfUnknown(const TableDescription& table);
  Status FlushIfFull();

  const ChangeFilter& filter_;
  ChangeFormat& format_;
  Log log_;
  DescriptionCache descriptions_;
  RowMatcher matcher_;

  std::shared_ptr<const SegmentHeader> file_;
  Place place_;  // Of the transaction.
  std::optional<bool> follows_anonymous_;
  bool has_printed_ = false;  // Since the last synced line.
  std::optional<Synced> unreported_;
  std::string out_;

  std::set<TableName> unknown_tables_;
  bool has_warned_of_checksums_ = false;
};

}  // namespace binrelay
