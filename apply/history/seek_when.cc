#include "apply/history/seek_when.h"

#include <fmt/core.h>

#include "apply/stream/logged_time.h"
#include "apply/stream/stored_events.h"
#include "relaystore/read/seek.h"

namespace binrelay {
namespace {

class WhenSeeker {
 public:
  using Found = Result<std::optional<StreamStart>>;

  WhenSeeker(const std::shared_ptr<StoreReader>& reader,
             const std::shared_ptr<const StoreView>& view, std::optional<std::uint32_t> epoch)
      : reader_(reader), view_(view), epoch_(epoch) {}

  Found operator()(WallTime time) const {
    const Segment& oldest = *(*view_)[0];
    TRY_ASSIGN(const LoggedTime logged, AsLogged(*view_, time));
    const WallTime goal =
        std::max(logged.time, WallTime(Duration(1)));  // No transaction at all has 0.
    if (oldest.header->before.latest_time >= goal) {
      return StreamStart{{oldest.id(), kFirstEventPos}, oldest.header->before};
    }
    const auto reached = [goal](const TransactionSummary& all) { return all.latest_time >= goal; };
    TRY_ASSIGN(const Boundary at,
               SeekTransaction(*reader_, *view_, {0, view_->size() - 1}, reached));
    TRY_ASSIGN(const std::optional<Place> earlier, EndsAfter(goal, at));
    if (!earlier) return at.transaction ? std::optional(StartAt(at)) : std::nullopt;
    TRY_ASSIGN(const Boundary statement, SeekOffset(*reader_, FileOf(*earlier), earlier->offset));
    return StartAt(statement);
  }

  // After a reset, the same GTID can name a transaction on either side of the gap.
  Found operator()(const Gtid& gtid) const {
    std::vector<Boundary> found;
    for (std::size_t next = 0; next < view_->size();) {
      const Lineage lineage = view_->LineageAround(next);
      next = lineage.last + 1;
      if (epoch_ && (*epoch_ < EpochOf(lineage.first) || *epoch_ > EpochOf(lineage.last))) continue;
      const Result<Boundary> at = SeekGtid(gtid, lineage);
      if (at.status().code() == Status::Code::kNotFound) continue;
      TRY(at.status());
      if (at->transaction && at->transaction->gtid == gtid) found.push_back(*at);
    }
    if (found.size() == 1) return StartAt(found.front());
    if (found.size() > 1) {
      return Status::Invalid(fmt::format("epochs {} and {} each have {}; choose one with --epoch",
                                         found[0].segment->epoch().number,
                                         found[1].segment->epoch().number, gtid.ToString()));
    }
    if (!view_->End().gtids.Contains(gtid)) return std::nullopt;
    return Status::NotFound(gtid.ToString() + " is not stored");
  }

  Found operator()(const Position& position) const {
    const bool may_be_newest = epoch_ ? *epoch_ == view_->live->epoch().number
                                      : view_->Named(position.file).size() <=
                                            (position.file == view_->live->name() ? 1U : 0U);
    if (may_be_newest && ComparePositions(position, view_->End().position) > 0) return std::nullopt;
    TRY_ASSIGN(const auto file, FileNamed(position.file));
    if (position.offset > file->end) {
      return Status::NotFound(fmt::format("{} ends at position {}", file->name(), file->end.value));
    }
    TRY_ASSIGN(const Boundary at, SeekOffset(*reader_, file, position.offset));
    const std::optional<Gtid> gtid = at.transaction ? at.transaction->gtid : std::nullopt;
    const bool is_repeat = gtid && file->epoch().start == Epoch::Start::kFailover &&
                           file->header->before.gtids.Contains(*gtid);
    if (!is_repeat) return StartAt(at);
    // Only its first copy counts, in the old primary's files.
    const Result<Boundary> first =
        SeekGtid(*gtid, view_->LineageAround(*view_->IndexOf(file->id())));
    if (first.status().code() == Status::Code::kNotFound) return StartAt(at);
    TRY(first.status());
    return StartAt(*first);
  }

 private:
  static StreamStart StartAt(const Boundary& at) {
    return {{at.segment->id(), at.offset}, at.before};
  }

  std::uint32_t EpochOf(std::size_t index) const { return (*view_)[index]->epoch().number; }
  const std::shared_ptr<const Segment>& FileOf(Place place) const {
    return (*view_)[*view_->IndexOf(place.segment)];
  }

  Result<std::shared_ptr<const Segment>> FileNamed(const std::string& name) const {
    StoreView::Segments files = view_->Named(name);
    std::erase_if(files,
                  [this](const auto& file) { return epoch_ && file->epoch().number != epoch_; });
    if (files.empty()) return Status::NotFound(name + " is not stored");
    if (files.size() == 1) return files.front();
    return Status::Invalid(
        fmt::format("epochs {} and {} each have a file {}; choose one with --epoch",
                    files[0]->epoch().number, files[1]->epoch().number, name));
  }

  Result<Boundary> SeekGtid(const Gtid& gtid, Lineage lineage) const {
    return SeekTransaction(*reader_, *view_, lineage, [&gtid](const TransactionSummary& all) {
      return all.gtids.Contains(gtid);
    });
  }

  // The index knows when DDL began, but its time is when it ended. This finds such a statement
  // among the last transactions before `at`.
  Result<std::optional<Place>> EndsAfter(WallTime time, const Boundary& at) const {
    TRY_ASSIGN(const std::optional<Place> from, LastFrameBefore(at));
    if (!from) return std::nullopt;
    StoredEvents events(Cursor(reader_, view_, *from));
    TransactionTracker tracker;
    for (Place begin = *from; events.place() < Place{at.segment->id(), at.offset};) {
      if (!tracker.inside()) begin = events.place();
      TRY_ASSIGN(const std::optional<Event> event, events.Next());
      if (!event) break;
      TRY_ASSIGN(const auto role, tracker.OnEvent(*event));
      if (role == TransactionTracker::Role::kEnds && tracker.transaction().end_time >= time) {
        return begin;
      }
    }
    return std::nullopt;
  }

  // The start of the frame with the transaction before `at`, unless it is known to hold no DDL.
  Result<std::optional<Place>> LastFrameBefore(const Boundary& at) const {
    for (std::size_t files = *view_->IndexOf(at.segment->id()) + 1; files > 0; --files) {
      const Segment& file = *(*view_)[files - 1];
      const bool is_own = file.id() == at.segment->id();
      if (is_own && at.is_first_in_file) continue;
      TRY_ASSIGN(Frames frames, reader_->FramesOf(file));
      while (!frames.empty() && ((is_own && frames.back()->start >= at.offset) ||
                                 frames.back()->summary.last == TransactionSummary::Last::kNone)) {
        frames.pop_back();
      }
      if (frames.empty()) continue;
      const bool is_part = frames.size() > 1 && frames.end()[-2]->kind == Frame::Kind::kContinues;
      if (is_part || frames.back()->tables || frames.back()->kind == Frame::Kind::kLost) break;
      return Place{file.id(), frames.back()->start};
    }
    return std::nullopt;
  }

  const std::shared_ptr<StoreReader>& reader_;
  const std::shared_ptr<const StoreView>& view_;
  std::optional<std::uint32_t> epoch_;
};

}  // namespace

Result<std::optional<StreamStart>> SeekWhen(const std::shared_ptr<StoreReader>& reader,
                                            const std::shared_ptr<const StoreView>& view,
                                            const When& when, std::optional<std::uint32_t> epoch) {
  return std::visit(WhenSeeker(reader, view, epoch), when.point());
}

}  // namespace binrelay
