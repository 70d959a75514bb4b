#pragma once

#include <atomic>
#include <optional>

#include "apply/history/activity/activity.h"
#include "apply/stream/change_stream.h"

namespace binrelay {

// Brings an Activity up to a store's end. It holds no file and reads no archive, and passes over
// what it cannot read, so a chart is never in the way of anything. For one thread at a time.
class ActivityCounter final : private ChangeHandler {
 public:
  // Counting breaks off once `stops` is set.
  ActivityCounter(const StoreFolder& folder, const std::atomic<bool>& stops);

  const Activity& activity() const { return activity_; }
  // Counts for about that long. Returns whether it has reached the end of the view.
  bool Count(const std::shared_ptr<const StoreView>& view, Duration limit);

 private:
  Result<bool> OnBegin(const SourceTransaction& transaction) override;
  Status OnRow(const RowChange& change) override;
  Status OnDdl(const Statement& /*statement*/) override { return Status::Ok(); }
  Status OnRowsAsStatement(const Statement& /*statement*/) override { return Status::Ok(); }
  Status OnSynced(const Position& position, const GtidSet& gtids, bool force) override;

  Place FindPlace(const StoreView& view) const;
  Status Open(const std::shared_ptr<const StoreView>& view);
  void PassOverFailure(const StoreView& view);

  std::shared_ptr<StoreReader> reader_;
  const std::atomic<bool>& stops_;
  Activity activity_;
  std::optional<ChangeStream> stream_;
  Place resumes_at_;  // After the file, if the stream cannot get through one.
  std::optional<Place> unreadable_;

  Place begun_;
  std::int64_t second_ = 0;
  std::map<std::shared_ptr<const TableMap>, RowCounts> rows_;  // Of the present transaction.
};

}  // namespace binrelay
