#include "apply/replay/replay_start.h"

#include <fmt/core.h>

#include "apply/replay/plan.h"
#include "protocol/binlog/gtid_line.h"
#include "relaystore/read/gtid_start.h"
#include "relaystore/read/slices.h"

namespace binrelay {
namespace {

Status TargetIsPast(const ReplayHistory& history, std::string_view evidence) {
  return Status::Diverged(fmt::format(
      "the target is already past {}, where this replay ends: {}. Restore an older backup",
      history.view()->End().position.ToString(), evidence));
}

Status CheckIsNotPast(const ReplayHistory& history, const GtidSet& has) {
  const GtidSet past = history.PastTheEnd(has);
  if (!past.empty()) return TargetIsPast(history, "it has " + OnOneLine(past));
  const GtidSet stored = history.view()->End().gtids;
  for (const Gtid& position : has.Latest()) {
    if (stored.Contains(position) || !stored.Latest(position.origin.domain)) continue;
    return Status::Diverged(fmt::format("the target is at {}, which is not in the stored history",
                                        position.ToString()));
  }
  return Status::Ok();
}

// After a reset or a restored backup, the GTIDs from before a gap name other transactions, or none.
Status CheckIsAfterGap(const StoreView& view, const GtidSet& has) {
  const std::size_t first = view.NewestLineage().first;
  GtidSet earlier;
  for (const auto& end : view.PurgedBeforeGap()) earlier.Add(end->after.gtids);
  for (std::size_t i = 0; i < first; ++i) earlier.Add(view[i]->after.gtids);
  if (!has.Intersects(earlier.Minus(view[first]->header->before.gtids))) return Status::Ok();
  return Status::Diverged(
      fmt::format("the target has GTIDs from before the gap at the start of epoch {0}, and a "
                  "replay never crosses a gap. Choose an --until before the gap. Or, if the backup "
                  "was taken after the gap, add --epoch {0}",
                  view[first]->epoch().number));
}

Result<StreamStart> StartAfter(StoreReader& reader, const ReplayHistory& history,
                               const GtidSet& has, const GtidSet& purged) {
  const StoreView& view = *history.view();
  TRY_ASSIGN(const GtidStart start, FindGtidStart(reader, view, view.NewestLineage(),
                                                  GtidFilter(history.flavor(), has), purged));
  if (start.obstacle == GtidStart::Obstacle::kPurged) {
    return Status::NotFound(
        fmt::format("the target lacks {}, and those transactions are purged or were never stored. "
                    "Restore a newer backup. If the backup does contain them and only its GTIDs "
                    "are missing, give the backup's position with --start",
                    OnOneLine(start.missing)));
  }
  if (start.obstacle == GtidStart::Obstacle::kAnonymous) {
    return Status::Diverged(
        "the stored binlogs have transactions without GTIDs, so the target's GTIDs do not say "
        "where to start. Give the backup's position with --start FILE:POS");
  }
  const Boundary& next = start.boundary;
  return StreamStart{{next.segment->id(), next.offset}, next.before, has};
}

// The point that a backup's position names, with the GTIDs that its own server had there.
Result<Boundary> BackupPoint(const StoreFolder& folder, const ReplayHistory& history,
                             const Position& position, std::optional<std::uint32_t> epoch) {
  const StoreView& view = *history.view();
  const Result<std::shared_ptr<const Segment>> file = FileNamed(view, position.file, epoch);
  const bool is_beyond = file.ok() ? *file == view.live && position.offset > view.live->end
                                   : ComparePositions(position, view.End().position) > 0;
  if (is_beyond) return TargetIsPast(history, "--start says that it is at " + position.ToString());
  TRY(file.status());
  if (history.hides_epochs() && epoch != (*file)->epoch().number) {
    return Status::Invalid(
        fmt::format("the source has changed, and a later source may also have had a file {}. If "
                    "the backup is from epoch {}, add --epoch {}",
                    position.file, (*file)->epoch().number, (*file)->epoch().number));
  }
  if (*view.IndexOf((*file)->id()) < view.NewestLineage().first) {
    return Status::Diverged(fmt::format("there is a gap after {}, and a replay never crosses a gap",
                                        position.ToString()));
  }
  StoreReader reader(folder, kDefaultFrameBytes);
  TRY_ASSIGN(const bool is_edge, IsEventEdge(reader, **file, position.offset));
  TRY_ASSIGN(Boundary point, SeekOffset(reader, OnItsOwn(**file), position.offset));
  if (!is_edge || point.offset < position.offset) {
    return Status::Invalid(position.ToString() + " is not between two transactions");
  }
  point.offset = position.offset;
  return point;
}

class StartFinder {
 public:
  StartFinder(const StoreFolder& folder, const ReplayHistory& history, const GtidSet& has)
      : folder_(folder),
        reader_(folder, kDefaultFrameBytes),
        history_(history),
        view_(*history.view()),
        oldest_(*view_[view_.NewestLineage().first]),
        has_(has) {}

  Result<ReplayStart> ByOwnGtids() {
    TRY_ASSIGN(StreamStart start,
               StartAfter(reader_, history_, has_, view_.Purged(view_.NewestLineage())));
    return ReplayStart{.stream = std::move(start)};
  }

  Result<ReplayStart> ByWord(const StartPoint& told, std::optional<std::uint32_t> epoch) {
    if (told.kind == StartPoint::Kind::kGtids) return ByGtids(told.gtids);
    if (told.kind == StartPoint::Kind::kEarliest) {
      return At({oldest_.id(), kFirstEventPos}, oldest_.header->before);
    }
    if (told.kind == StartPoint::Kind::kLatest) {
      return Status::Invalid("a replay from the latest transaction would apply nothing");
    }
    TRY_ASSIGN(const Boundary own, BackupPoint(folder_, history_, told.position, epoch));
    const auto& file = view_[*view_.IndexOf(own.segment->id())];
    TRY_ASSIGN(const Boundary point, SeekOffset(reader_, file, own.offset));
    // A backup of the standby may lack what the store has from the old primary.
    const bool lags = file->epoch().start == Epoch::Start::kFailover &&
                      !own.before.gtids.Contains(point.before.gtids.Minus(view_.unlogged));
    return lags ? ByGtids(own.before.gtids) : At({file->id(), own.offset}, point.before);
  }

 private:
  Result<ReplayStart> ByGtids(const GtidSet& told) {
    TRY(CheckIsNotPast(history_, told));
    GtidSet all = told;
    all.Add(has_);
    TRY_ASSIGN(StreamStart start, StartAfter(reader_, history_, all, oldest_.header->before.gtids));
    return ReplayStart{std::move(start), told, history_.SkippedAmong(told)};
  }

  ReplayStart At(Place place, const TransactionSummary& before) const {
    GtidSet assumed = before.gtids;
    assumed.Add(view_.unlogged);
    return {{place, before, has_}, std::move(assumed), history_.SkippedBefore(place)};
  }

  const StoreFolder& folder_;
  StoreReader reader_;
  const ReplayHistory& history_;
  const StoreView& view_;
  const Segment& oldest_;
  const GtidSet& has_;
};

}  // namespace

Result<ReplayStart> FindReplayStart(const StoreFolder& folder, const ReplayHistory& history,
                                    const GtidSet& has, const std::optional<StartPoint>& told,
                                    std::optional<std::uint32_t> epoch) {
  if (!told && !epoch) TRY(CheckIsAfterGap(*history.view(), has));
  TRY(CheckIsNotPast(history, has));
  StartFinder finder(folder, history, has);
  Result<ReplayStart> start = told ? finder.ByWord(*told, epoch) : finder.ByOwnGtids();
  if (!start.ok()) return told ? start.status().In("--start") : start.status();
  for (Gtid& gtid : history.SkippedAmong(has)) start->skipped_behind.push_back(std::move(gtid));
  return start;
}

}  // namespace binrelay
