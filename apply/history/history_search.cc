#include "apply/history/history_search.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/history/seek_when.h"
#include "apply/stream/change_stream.h"
#include "apply/stream/reasons.h"

namespace binrelay {
namespace {

class FilterScreen final : public ChangeScreen {
 public:
  explicit FilterScreen(const ChangeFilter& filter) : filter_(filter) {}
  bool WantsRows(const TableName& table, RowOp op) override { return filter_.TakesRows(table, op); }

 private:
  const ChangeFilter& filter_;
};

// Keeps from a handler the transactions that --gtid leaves out.
class GtidGate final : public ChangeHandler {
 public:
  GtidGate(const ChangeFilter& filter, ChangeHandler& handler)
      : filter_(filter), handler_(handler) {}

  Result<bool> OnBegin(const SourceTransaction& transaction) override {
    is_open_ = filter_.TakesGtid(transaction.gtid);
    return is_open_ ? handler_.OnBegin(transaction) : false;
  }
  Status OnRow(const RowChange& change) override { return handler_.OnRow(change); }
  Status OnDdl(const Statement& statement) override { return handler_.OnDdl(statement); }
  Status OnRowsAsStatement(const Statement& statement) override {
    return handler_.OnRowsAsStatement(statement);
  }
  Status OnSynced(const Position& position, const GtidSet& gtids, bool force) override {
    return is_open_ ? handler_.OnSynced(position, gtids, force) : Status::Ok();
  }

 private:
  const ChangeFilter& filter_;
  ChangeHandler& handler_;
  bool is_open_ = false;
};

Status PassGap(const Segment& next, ChangeHandler& handler) {
  const SourceTransaction gap{.start = {next.name()},
                              .place = {next.id(), kFirstEventPos},
                              .time = next.header->before.latest_time,
                              .is_gap = true};
  TRY_ASSIGN(const bool is_wanted, handler.OnBegin(gap));
  if (!is_wanted) return Status::Ok();
  return {kHistoryGap,
          fmt::format("there is a gap before {} of epoch {}: binrelay accept-history was used to "
                      "accept binlogs that do not continue the earlier ones",
                      next.name(), next.epoch().number)};
}

}  // namespace

Result<HistorySearch> HistorySearch::Open(std::shared_ptr<StoreReader> reader,
                                          std::shared_ptr<const StoreView> view,
                                          ChangeFilter filter, std::optional<std::uint32_t> epoch) {
  HistorySearch search(std::move(reader), std::move(view), std::move(filter));
  TRY(search.FindRange(epoch));
  return search;
}

HistorySearch::HistorySearch(std::shared_ptr<StoreReader> reader,
                             std::shared_ptr<const StoreView> view, ChangeFilter filter)
    : reader_(std::move(reader)), view_(std::move(view)), filter_(std::move(filter)) {}

Status HistorySearch::FindRange(std::optional<std::uint32_t> epoch) {
  const StoreView::Segments files =
      epoch ? view_->InEpoch(*epoch) : StoreView::Segments{(*view_)[0], view_->live};
  if (files.empty()) return Status::Invalid(fmt::format("there is no epoch {}", *epoch));
  const StreamStart oldest{{files.front()->id(), kFirstEventPos}, files.front()->header->before};
  const StreamStart newest{{files.back()->id(), files.back()->end}, files.back()->after};

  const auto seek = [&](std::string_view flag, const When& when) -> Result<StreamStart> {
    const Result<std::optional<StreamStart>> found = SeekWhen(reader_, view_, when, epoch);
    TRY(found.status().In(flag));
    if (*found) return **found;
    if (std::holds_alternative<WallTime>(when.point())) return StreamStart{view_->EndPlace()};
    return Status::NotFound(fmt::format("{}: {} is not stored", flag, when.ToString()));
  };
  TRY_ASSIGN(StreamStart since, filter_.since ? seek("--since", *filter_.since) : oldest);
  TRY_ASSIGN(const StreamStart until, filter_.until ? seek("--until", *filter_.until) : newest);
  if (filter_.since && filter_.until && until.place < since.place) {
    return Status::Invalid(fmt::format("--until {} comes before --since {}",
                                       filter_.until->ToString(), filter_.since->ToString()));
  }
  if (since.place < oldest.place) since = oldest;
  range_ = {since.place, std::max(since.place, std::min(until.place, newest.place))};
  before_range_ = std::move(since.before);

  const auto* const time = filter_.since ? std::get_if<WallTime>(&filter_.since->point()) : nullptr;
  const WallTime purged = (*view_)[0]->header->before.latest_time;
  if (time != nullptr && purged != WallTime() && *time <= purged) {
    warnings_.push_back("the binlogs up to " + FormatTime(purged) + " have been purged");
  } else if (time != nullptr && range_.begin == view_->EndPlace()) {
    warnings_.push_back(fmt::format(
        "--since {} is after the newest stored transaction. A time without a zone is UTC",
        FormatTime(*time)));
  }
  return Status::Ok();
}

Status HistorySearch::Visit(ChangeHandler& handler) const {
  FilterScreen screen(filter_);
  return ForEachRun([&](const Run& run) { return Read(run, handler, screen); });
}

Status HistorySearch::ForEachRun(const std::function<Status(Run)>& visit) const {
  const std::size_t first = *view_->IndexOf(range_.begin.segment);
  const std::size_t last = *view_->IndexOf(range_.end.segment);
  for (std::size_t i = first; i <= last; ++i) {
    const Segment& file = *(*view_)[i];
    if (i > first) {
      const Segment& previous = *(*view_)[i - 1];
      TRY(Cursor(reader_, view_, {previous.id(), previous.end}).EnterNextFile());  // None is lost.
      if (IsAfterGap(previous, file)) {
        TRY(visit({.start = {{file.id(), kFirstEventPos}}, .follows_gap = true}));
      }
    }
    if (MayMatch(file.after.gtids, file.header->before.gtids)) TRY(ForEachRunOf(file, visit));
  }
  return Status::Ok();
}

Status HistorySearch::ForEachRunOf(const Segment& file,
                                   const std::function<Status(Run)>& visit) const {
  TRY_ASSIGN(const Frames frames, reader_->FramesOf(file));
  Milestone at{.before = file.header->before};
  bool may_change_tables = false;
  for (const auto& frame : frames) {
    may_change_tables = may_change_tables || MayMatch(frame->tables);
    if (frame->kind == Frame::Kind::kContinues) continue;
    const Place begin = std::max(range_.begin, {file.id(), at.offset});
    const Place end = std::min(range_.end, {file.id(), frame->end});
    if (std::exchange(may_change_tables, false) && begin < end &&
        MayMatch(frame->summary.gtids, at.before.gtids)) {
      TRY(visit({{begin, begin == range_.begin ? before_range_ : at.before}, end.offset}));
    }
    at.Pass(*frame);
  }
  return Status::Ok();
}

bool HistorySearch::MayMatch(const FrameTables& tables) const {
  const auto is_taken = [this](const TableName& table) { return filter_.TakesTable(table); };
  return !tables || (!filter_.row_ops.empty() && std::ranges::any_of(*tables, is_taken));
}

bool HistorySearch::MayMatch(const GtidSet& gtids, const GtidSet& before) const {
  return !filter_.gtids || filter_.gtids->IsIn(gtids, before);
}

Status HistorySearch::Read(const Run& run, ChangeHandler& handler, ChangeScreen& screen) const {
  if (run.follows_gap) return PassGap(FileOf(run), handler);
  ChangeStream stream(reader_, view_, run.start);
  stream.Screen(screen);
  GtidGate gate(filter_, handler);
  while (stream.place().offset < run.end) {
    const Status step = stream.Step(gate).status();
    if (!step.ok()) return step.In("at " + stream.bookmark().position.ToString());
  }
  return Status::Ok();
}

}  // namespace binrelay
