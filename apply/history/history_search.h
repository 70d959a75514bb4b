#pragma once

#include <functional>

#include "apply/history/change_filter.h"
#include "apply/stream/change_screen.h"

namespace binrelay {

// The places between which --since and --until lie. `end` is not part of it.
struct HistoryRange {
  Place begin;
  Place end;
};

// Finds the transactions that may match a filter, and reads only the frames that the index cannot
// rule out. Memory does not grow with the history or with a transaction. It blocks on the store.
// Thread-safe.
class HistorySearch {
 public:
  // Whole transactions of one file that must be read: one frame's, or a single large one.
  struct Run {
    StreamStart start;
    FilePos end;
    bool follows_gap = false;  // It then holds nothing, and only stands for the gap.
  };

  // With an `epoch`, only that server's files are searched. Fails if --since or --until names a
  // position or GTID that is not stored.
  static Result<HistorySearch> Open(std::shared_ptr<StoreReader> reader,
                                    std::shared_ptr<const StoreView> view, ChangeFilter filter,
                                    std::optional<std::uint32_t> epoch = {});

  const ChangeFilter& filter() const { return filter_; }
  const HistoryRange& range() const { return range_; }
  // For the user: where the range is not what was asked for, as after a purge.
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Shows `handler`, in order and once, each committed transaction that was read and that --gtid
  // takes: OnBegin(), the rows that the filter TakesRows(), all its statements, and OnSynced().
  // Frames with a statement are always read, unless --gtid rules them out. The handler applies
  // --where and TakesStatement(). A gap comes as in a ChangeStream: OnBegin() must return false to
  // go past it.
  Status Visit(ChangeHandler& handler) const;

  // The two halves of Visit(), so that several threads can read. `screen` stands in for the
  // filter's choice of rows.
  Status ForEachRun(const std::function<Status(Run)>& visit) const;
  Status Read(const Run& run, ChangeHandler& handler, ChangeScreen& screen) const;
  const Segment& FileOf(const Run& run) const {
    return *(*view_)[*view_->IndexOf(run.start.place.segment)];
  }

 private:
  HistorySearch(std::shared_ptr<StoreReader> reader, std::shared_ptr<const StoreView> view,
                ChangeFilter filter);

  Status FindRange(std::optional<std::uint32_t> epoch);
  Status ForEachRunOf(const Segment& file, const std::function<Status(Run)>& visit) const;
  bool MayMatch(const FrameTables& tables) const;
  bool MayMatch(const GtidSet& gtids, const GtidSet& before) const;

  std::shared_ptr<StoreReader> reader_;
  std::shared_ptr<const StoreView> view_;
  ChangeFilter filter_;
  HistoryRange range_;
  TransactionSummary before_range_;
  std::vector<std::string> warnings_;
};

}  // namespace binrelay
