#include "apply/replay/replay_to_target.h"

#include <fmt/core.h>

#include "apply/replay/event_player.h"
#include "apply/replay/replay_start.h"
#include "apply/replay/replay_target.h"
#include "apply/replay/target_binlog.h"
#include "apply/replay/target_gtids.h"
#include "apply/stream/stored_events.h"
#include "base/text.h"
#include "relaystore/read/gtid_start.h"

namespace binrelay {
namespace {

// Walks a history from a start to its end, and has each transaction played, emptied or left out.
class HistoryWalk {
 public:
  HistoryWalk(const StoreFolder& folder, const ReplayHistory& history, const StreamStart& start,
              const ReplayTarget& target, ReplayObserver& observer)
      : history_(history),
        reader_(std::make_shared<StoreReader>(folder, 0)),
        events_(Cursor(reader_, history.view(), start.place)),
        had_(std::in_place, history.flavor(), start.had),
        runner_(*target.runner),
        player_(runner_, target.facts),
        observer_(observer) {
    const StoreView& view = *history.view();
    had_->StartAt(start.before.gtids, view.live->after.gtids);
    for (std::size_t i = *view.IndexOf(start.place.segment); i < view.size(); ++i) {
      total_bytes_ += view[i]->end - kFirstEventPos;
    }
    total_bytes_ -= start.place.offset - kFirstEventPos;
  }

  Result<ReplayCounts> Run() {
    observer_.OnStart(position());
    const Status walked = Walk();
    // What was read before an error is applied, so that the error says where the target is.
    TRY(walked.ok() ? player_.Finish() : runner_.Finish());
    TRY(walked);
    return counts_;
  }

  bool has_played_anonymous() const { return has_played_anonymous_; }

 private:
  enum class Fate { kPlayed, kEmptied, kLeftOut };

  Position position() const { return {events_.cursor().segment().name(), events_.place().offset}; }

  Status Walk() {
    for (Cursor& cursor = events_.cursor();;) {
      TRY(WalkFile());
      if (cursor.segment().id() == cursor.view().live->id()) return Status::Ok();
      TRY(cursor.EnterNextFile());
    }
  }

  Status WalkFile() {
    const Segment& file = events_.cursor().segment();
    runner_.SetSubject({position()});
    TRY(player_.EnterFile(*file.header));
    // After that comes only a transaction that a crash of the source cut off.
    TRY_ASSIGN(const FilePos end, WholeEnd(*reader_, file));
    while (events_.place().offset < end) TRY(Step());
    return Status::Ok();
  }

  Status Step() {
    const FilePos start = events_.place().offset;
    Result<std::optional<Event>> next = events_.Next();
    if (!next.ok() && !tracker_.inside()) runner_.SetSubject({position()});
    TRY(next.status());
    const Event& event = **next;
    Report(event.size());
    TRY_ASSIGN(const auto role, tracker_.OnEvent(event));
    const bool is_between = role == TransactionTracker::Role::kBetween;
    if (is_between && event.type() != EventType::kIncident) return Status::Ok();
    if (is_between || role == TransactionTracker::Role::kBegins) {
      const std::optional<Gtid> gtid = is_between ? std::nullopt : tracker_.transaction().gtid;
      runner_.SetSubject({{events_.cursor().segment().name(), start}, gtid});
      TRY_ASSIGN(fate_, Decide(gtid));
      if (fate_ == Fate::kEmptied) return player_.PlayEmpty(event);
    }
    return fate_ == Fate::kPlayed ? Play(event) : Status::Ok();
  }

  Result<Fate> Decide(const std::optional<Gtid>& gtid) {
    const SegmentHeader& file = *events_.cursor().segment().header;
    TRY_ASSIGN(const bool has, gtid ? AlreadyHas(had_, file, *gtid) : false);
    if (has) return Fate::kLeftOut;
    const bool skips = gtid && history_.Skips(*gtid, file.id);
    has_played_anonymous_ = has_played_anonymous_ || !gtid;
    ++(skips ? counts_.skipped : counts_.applied);
    return skips ? Fate::kEmptied : Fate::kPlayed;
  }

  Status Play(const Event& event) {
    if (event.type() != EventType::kTransactionPayload) return player_.Play(event);
    TRY(payload_.Open(event));
    while (true) {
      TRY_ASSIGN(const std::optional<Event> inner, payload_.Next());
      if (!inner) return Status::Ok();
      TRY(player_.Play(*inner));
    }
  }

  void Report(std::size_t bytes) {
    constexpr std::uint64_t kStep = 1 << 20;
    const std::uint64_t before = std::exchange(done_bytes_, done_bytes_ + bytes);
    if (before / kStep != done_bytes_ / kStep || done_bytes_ == total_bytes_) {
      observer_.OnProgress(done_bytes_, total_bytes_);
    }
  }

  const ReplayHistory& history_;
  std::shared_ptr<StoreReader> reader_;
  StoredEvents events_;
  std::optional<GtidFilter> had_;
  TransactionTracker tracker_;
  PayloadReader payload_;
  Fate fate_ = Fate::kLeftOut;
  bool has_played_anonymous_ = false;

  ScriptRunner& runner_;
  EventPlayer player_;
  ReplayObserver& observer_;
  ReplayCounts counts_;
  std::uint64_t done_bytes_ = 0;
  std::uint64_t total_bytes_ = 0;
};

// A replay that is run again finds its own empty transactions there.
Status CheckLacksSkipped(Waiter& waiter, const Endpoint& target, const std::vector<Gtid>& behind) {
  if (behind.empty()) return Status::Ok();
  const Result<std::vector<Gtid>> left = NotLoggedAsEmpty(waiter, target, behind);
  if (left.ok() && left->empty()) return Status::Ok();
  const Status refusal = Status::Diverged(
      fmt::format("the target already has {}, which is named in --skip. Restore an older backup",
                  (left.ok() ? *left : behind).front().ToString()));
  if (left.ok()) return refusal;
  return refusal.Then(
      fmt::format("If an earlier replay applied that GTID as an empty transaction, remove the GTID "
                  "from --skip. binrelay could not read the target's binlog to check: {}",
                  left.status().ToString()));
}

// A MariaDB GTID names its server only by that id.
bool HasSourcesServerId(const ServerFacts& target, const StoreView& view) {
  const auto id = static_cast<std::uint32_t>(ParseUnsigned(target.Get("server_id")).value_or(0));
  return target.is_mariadb() && !view.End().gtids.Of(id).empty();
}

std::string WayOut(const Status& error, const ScriptSubject& at, bool keeps_gtids) {
  if (error.code() == Status::Code::kIo) {
    return keeps_gtids
               ? "Run replay again; it continues from where the target is"
               : "Without GTIDs it is unknown how far the target got, so restore the backup again";
  }
  constexpr std::uint16_t kGtidOutOfOrder = 1950;  // No fault of the transaction.
  const bool may_skip = at.gtid && error.server_errno() != kGtidOutOfOrder;
  return fmt::format(
      "All earlier transactions are applied. Fix the cause, and run replay again{}{}",
      keeps_gtids ? "" : ". To go further, use --start " + at.start.ToString(),
      may_skip ? ". To leave the transaction out, add --skip " + at.gtid->ToString() : "");
}

}  // namespace

Result<ReplayCounts> ReplayToTarget(const StoreFolder& folder, const ReplayHistory& history,
                                    const ReplayTargetOptions& options, ReplayObserver& observer) {
  const bool is_told = options.start.has_value();
  Waiter waiter;
  TRY_ASSIGN(const ReplayTarget target,
             ReplayTarget::Open(waiter, options.target, history, is_told));
  TRY_ASSIGN(const GtidSet has, ReadTargetGtids(*target.control, history, is_told));
  TRY_ASSIGN(const ReplayStart start,
             FindReplayStart(folder, history, has, options.start, options.epoch));
  TRY(CheckLacksSkipped(waiter, options.target, start.skipped_behind));
  TRY(CheckStrictOrder(*target.control, target.facts, folder, history, start.stream));
  const bool has_sources_id = HasSourcesServerId(target.facts, *history.view());
  if (has_sources_id) {
    observer.OnWarning(
        "the target has the source's server_id, so the GTIDs that it logged itself look like the "
        "source's. Check where the replay starts, and give a new --start if you run it again after "
        "an interruption");
  }

  HistoryWalk walk(folder, history, start.stream, target, observer);
  Result<ReplayCounts> counts = walk.Run();
  const bool knows_its_place =
      target.keeps_gtids() && !walk.has_played_anonymous() && !has_sources_id;
  if (!counts.ok()) {
    const ScriptSubject& at = target.runner->subject();
    return counts.status()
        .In("at " + at.start.ToString() + (at.gtid ? " (" + at.gtid->ToString() + ")" : ""))
        .Then(WayOut(counts.status(), at, knows_its_place));
  }
  counts->needs_new_start = !knows_its_place;
  if (const Status recorded = RecordTargetGtids(*target.control, history, start.assumed);
      !recorded.ok()) {
    observer.OnWarning(
        "the target has all the data, but its GTIDs could not be updated, so it cannot yet "
        "replicate by GTID: " +
        recorded.ToString());
  }
  if (const Result<bool> runs = target.RunsEvents(); runs.ok() && *runs) {
    observer.OnWarning(
        "the target's event scheduler is on, so its events may have repeated changes that the "
        "replay also applied. Recover with event_scheduler = OFF");
  }
  return counts;
}

}  // namespace binrelay
