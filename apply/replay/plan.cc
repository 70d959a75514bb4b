#include "apply/replay/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/replay/later_updates.h"
#include "apply/stream/logged_time.h"
#include "apply/stream/when.h"
#include "base/text.h"
#include "base/wording.h"
#include "protocol/binlog/gtid_line.h"
#include "relaystore/read/slices.h"

namespace binrelay {
namespace {

Place PlaceOf(const Boundary& boundary) { return {boundary.segment->id(), boundary.offset}; }

// Whether a new primary's file repeats here what the old one's held.
bool IsRepeat(const Boundary& at) {
  return at.transaction && at.transaction->gtid && at.before.gtids.Contains(*at.transaction->gtid);
}

Status NotStored(std::string_view gtids) {
  return Status::NotFound(fmt::format("{} is not stored", gtids));
}

// Half an XA transaction would stay prepared for ever, or fail at its XA COMMIT.
Status CheckXaIsWhole(const std::vector<Boundary>& skipped, const Boundary& end) {
  for (const Boundary& one : skipped) {
    const Transaction& transaction = *one.transaction;
    const auto is_other_half = [&](const Boundary& other) {
      const bool decides = transaction.xa == Transaction::Xa::kDecides;
      const auto& prepared = (decides ? one : other).before.prepared_xa;
      const auto prepare = prepared.find(transaction.xid);
      return prepare != prepared.end() && prepare->second == PlaceOf(decides ? other : one) &&
             (decides || other.transaction->xid == transaction.xid);
    };
    const bool stays_undecided = transaction.xa == Transaction::Xa::kPrepares &&
                                 end.before.prepared_xa.contains(transaction.xid);
    if (transaction.xa == Transaction::Xa::kNone || stays_undecided) continue;
    if (std::ranges::any_of(skipped, is_other_half)) continue;
    return Status::Invalid(
        fmt::format("{} is one half of the XA transaction {}. Skip both its XA PREPARE and its XA "
                    "COMMIT or XA ROLLBACK",
                    transaction.gtid->ToString(), transaction.xid));
  }
  return Status::Ok();
}

class ReplayPlanner {
 public:
  ReplayPlanner(const StoreFolder& folder, const StoreView& view, const ReplayRequest& request)
      : folder_(folder), reader_(folder, 4 * kDefaultFrameBytes), view_(view), request_(request) {}

  Result<ReplayPlan> Run() {
    TRY_ASSIGN(const Boundary end, FindEnd());
    TRY_ASSIGN(StoreView cut, CutAt(reader_, view_, end));
    ReplayHistory history(view_, std::move(cut),
                          end.transaction ? std::optional(end) : std::nullopt);
    if (request_.skip) TRY(AddSkips(*request_.skip, end, history).In("--skip"));
    WarnAbout(end);
    return ReplayPlan{std::move(history), std::move(warnings_)};
  }

 private:
  Result<Boundary> FindEnd() {
    if (!request_.until) return EndOf(Candidates().back());
    Result<Boundary> end = Find(Trim(*request_.until));
    TRY(end.status().In("--until"));
    return end;
  }

  Result<Boundary> Find(std::string_view when) {
    TRY(When::Parse(when));
    if (const std::optional<WallTime> time = ParseTime(when)) return AtTime(*time);
    if (const std::optional<Gtid> gtid = Gtid::Parse(when)) return AtGtid(*gtid, Candidates());
    return AtPosition(*Position::Parse(when));
  }

  // The lineages that the request can mean, oldest first.
  std::vector<Lineage> Candidates() const {
    if (request_.epoch) return {LineageOf(*view_.InEpoch(*request_.epoch).front())};
    std::vector<Lineage> lineages = {view_.LineageAround(0)};
    while (lineages.back().last + 1 < view_.size()) {
      lineages.push_back(view_.LineageAround(lineages.back().last + 1));
    }
    return lineages;
  }

  Lineage LineageOf(const Segment& file) const {
    return view_.LineageAround(*view_.IndexOf(file.id()));
  }

  Boundary EndOf(Lineage lineage) const {
    const auto& last = view_[lineage.last];
    return {.segment = last, .offset = last->end, .before = last->after};
  }

  Result<Boundary> AtTime(WallTime asked) {
    TRY_ASSIGN(const LoggedTime logged, AsLogged(view_, asked));
    if (logged.warning) warnings_.push_back(*logged.warning);
    const WallTime time = logged.time;
    Lineage lineage;
    Boundary oldest;
    for (std::vector<Lineage> left = Candidates(); !left.empty(); left.pop_back()) {
      lineage = left.back();
      TRY_ASSIGN(oldest,
                 NextTransaction(reader_, view_, {view_[lineage.first]->id(), kFirstEventPos}));
      if (oldest.transaction && oldest.transaction->time < time) break;
    }
    if (oldest.transaction && time <= oldest.transaction->time) return AtOldest(time, oldest);
    TRY_ASSIGN(Boundary end,
               SeekTransaction(reader_, view_, lineage, [time](const TransactionSummary& summary) {
                 return summary.latest_time >= time;
               }));
    // A repeat bears the time at which the standby applied it, and the original came earlier.
    TRY_ASSIGN(end, PastRepeats(std::move(end)));
    if (end.transaction) return end;
    warnings_.push_back(fmt::format(
        "{} is after the newest stored transaction{}, so the replay goes to the end. A time "
        "without a zone is UTC",
        FormatTime(time),
        oldest.transaction ? ", which is from " + FormatTime(end.before.latest_time) : ""));
    return EndOf(lineage);
  }

  Result<Boundary> AtOldest(WallTime time, const Boundary& oldest) {
    const std::string fact =
        fmt::format("{} is before the oldest stored transaction, which is from {}",
                    FormatTime(time), FormatTime(oldest.transaction->time));
    // Any server that could go on from here already has something from after that time.
    if (oldest.before.latest_time >= std::max(time, WallTime(Duration(1)))) {
      return Status::NotFound(fact + "; the binlogs of that time have been purged");
    }
    if (time < oldest.transaction->time) {
      warnings_.push_back(fact + ", so nothing is replayed. A time without a zone is UTC");
    }
    return oldest;
  }

  Result<Boundary> AtGtid(const Gtid& gtid, const std::vector<Lineage>& lineages) {
    const auto reached = [&gtid](const TransactionSummary& summary) {
      return summary.gtids.Contains(gtid);
    };
    std::vector<Boundary> found;
    for (const Lineage lineage : lineages) {
      const Result<Boundary> at = SeekTransaction(reader_, view_, lineage, reached);
      if (at.status().code() == Status::Code::kNotFound) continue;
      TRY(at.status());
      if (at->transaction && at->transaction->gtid == gtid) found.push_back(*at);
    }
    if (found.empty()) return NotStored(gtid.ToString());
    if (found.size() == 1) return found.front();
    return Status::Invalid(fmt::format("epochs {} and {} each have {}; choose one with --epoch",
                                       found[0].segment->epoch().number,
                                       found[1].segment->epoch().number, gtid.ToString()));
  }

  Result<Boundary> AtPosition(const Position& position) {
    TRY_ASSIGN(const auto file, FileNamed(view_, position.file, request_.epoch));
    if (position.offset > file->end) {
      return Status::NotFound(fmt::format("{} ends at position {}", file->name(), file->end.value));
    }
    TRY_ASSIGN(Boundary end, NextTransaction(reader_, view_, {file->id(), position.offset}));
    if (!end.transaction) return EndOf(LineageOf(*file));
    // To stop before a transaction of the named epoch is to stop before its first copy.
    if (end.segment->epoch() == file->epoch()) {
      return IsRepeat(end) ? AtGtid(*end.transaction->gtid, {LineageOf(*file)}) : end;
    }
    TRY_ASSIGN(end, PastRepeats(std::move(end)));
    return end.transaction ? end : EndOf(LineageOf(*file));
  }

  Result<Boundary> PastRepeats(Boundary at) {
    if (!IsRepeat(at)) return at;
    const TransactionSummary known = at.before;
    return SeekTransaction(reader_, view_, LineageOf(*at.segment), [&known](const auto& summary) {
      return !known.gtids.Contains(summary.gtids);
    });
  }

  Status AddSkips(std::string_view text, const Boundary& end, ReplayHistory& history) {
    const Lineage lineage = LineageOf(*end.segment);
    TRY_ASSIGN(std::vector<Boundary> skipped, history.flavor() == Flavor::kMySql
                                                  ? FindSet(text, lineage)
                                                  : FindList(text, lineage));
    if (skipped.empty()) return Status::Invalid("no GTID is given");
    const std::size_t late =
        std::erase_if(skipped, [&end](const Boundary& at) { return PlaceOf(at) >= PlaceOf(end); });
    if (late > 0) {
      warnings_.push_back(fmt::format("the replay ends before {} of the GTIDs in --skip", late));
    }
    for (const Boundary& transaction : skipped) history.Skip(transaction);
    TRY(CheckXaIsWhole(skipped, end));
    WarnAboutLaterUpdates(history, skipped);
    return Status::Ok();
  }

  // A file that cannot be read must not keep the replay from getting as far as that file.
  void WarnAboutLaterUpdates(const ReplayHistory& history, const std::vector<Boundary>& skipped) {
    if (skipped.empty()) return;
    const Place first = PlaceOf(std::ranges::min(skipped, {}, PlaceOf));
    const Result<std::vector<LaterUpdate>> updates =
        FindLaterUpdates(folder_, history, first, skipped.size());
    if (!updates.ok()) {
      warnings_.push_back(
          "cannot tell whether later updates bring back the values of skipped ones: " +
          updates.status().ToString());
      return;
    }
    for (const LaterUpdate& update : *updates) {
      warnings_.push_back(fmt::format(
          "the skipped transaction {} updated {}, and so does the later transaction at {}. An "
          "update logs whole rows, so if both changed the same row, the later update brings the "
          "skipped values back. Check that table, or replay without --skip and use binrelay undo",
          update.skipped.ToString(), update.table.ToString(), update.at.ToString()));
    }
  }

  Result<std::vector<Boundary>> FindSet(std::string_view text, Lineage lineage) {
    TRY_ASSIGN(GtidSet left, GtidSet::Parse(text));
    const GtidSet stored = view_[lineage.last]->after.gtids.Minus(view_.Purged(lineage));
    if (!stored.Contains(left)) return NotStored(OnOneLine(left.Minus(stored)));
    const auto reached = [&left](const TransactionSummary& summary) {
      return left.Intersects(summary.gtids);
    };
    std::vector<Boundary> found;
    while (!left.empty()) {
      TRY_ASSIGN(const Boundary first, SeekTransaction(reader_, view_, lineage, reached));
      TRY_ASSIGN(const GtidSet run, TakeRun(first, left, found));
      if (run.empty()) return NotStored(OnOneLine(left));
      left = left.Minus(run);
    }
    return found;
  }

  // Adds the transactions from `at` on to `found`, for as long as they are `wanted`, and returns
  // their GTIDs. For a long range, that is far faster than a search for each.
  Result<GtidSet> TakeRun(Boundary at, const GtidSet& wanted, std::vector<Boundary>& found) {
    GtidSet run;
    TransactionTracker tracker;
    for (Chunk unread{.start = at.offset}; unread.start < at.segment->end;) {
      if (unread.events.empty()) {
        TRY_ASSIGN(const Chunk frame, reader_.Read(*at.segment, unread.start));
        unread = frame.From(unread.start);
      }
      const std::optional<Event> event = TakeEvent(unread.events, at.segment->header->checksummed);
      if (!event) return Status::Corrupt("a stored event is malformed in " + at.segment->name());
      unread.start += event->size();
      TRY_ASSIGN(const auto role, tracker.OnEvent(*event));
      const Transaction& transaction = tracker.transaction();
      if (role == TransactionTracker::Role::kBetween) break;
      if (!transaction.gtid || !wanted.Contains(*transaction.gtid)) break;
      if (role != TransactionTracker::Role::kEnds) continue;
      at.transaction = transaction;
      found.push_back(at);
      run.Add(*transaction.gtid);
      at.before.Add(transaction, PlaceOf(at));
      at.offset = unread.start;
    }
    return run;
  }

  // In a GtidSet, a MariaDB GTID would stand for all before it too.
  Result<std::vector<Boundary>> FindList(std::string_view text, Lineage lineage) {
    std::vector<Boundary> found;
    for (const std::string_view item : Split(text, ',')) {
      const std::optional<Gtid> gtid = Gtid::Parse(Trim(item));
      if (!gtid) return Status::Invalid(fmt::format("'{}' is not a GTID such as 0-1-7", item));
      TRY_ASSIGN(found.emplace_back(), AtGtid(*gtid, {lineage}));
    }
    return found;
  }

  void WarnAbout(const Boundary& end) {
    const Lineage lineage = LineageOf(*end.segment);
    if (!end.transaction && lineage.last + 1 < view_.size()) {
      warnings_.push_back(fmt::format("the replay ends at the gap before epoch {}",
                                      view_[lineage.last + 1]->epoch().number));
    }
    if (const std::size_t count = end.before.prepared_xa.size(); count > 0) {
      warnings_.push_back(fmt::format(
          "the replay ends with {} prepared but not yet committed or rolled back. A prepared "
          "transaction keeps its locks until you commit it or roll it back; see XA RECOVER",
          Counted(count, "XA transaction")));
    }
  }

  const StoreFolder& folder_;
  StoreReader reader_;
  const StoreView& view_;
  const ReplayRequest& request_;
  std::vector<std::string> warnings_;
};

}  // namespace

Result<ReplayPlan> PlanReplay(const StoreFolder& folder, const StoreView& view,
                              const ReplayRequest& request) {
  return ReplayPlanner(folder, view, request).Run();
}

Result<std::shared_ptr<const Segment>> FileNamed(const StoreView& view, const std::string& name,
                                                 std::optional<std::uint32_t> epoch) {
  const StoreView::Segments files = view.Named(name);
  if (files.empty()) return Status::NotFound(name + " is not stored");
  if (files.size() == 1) return files.front();
  std::vector<std::string> epochs;
  for (const auto& file : files) {
    if (file->epoch().number == epoch) return file;
    epochs.push_back(std::to_string(file->epoch().number));
  }
  return Status::Invalid(fmt::format("epochs {} each have a file {}; choose one with --epoch",
                                     Join(epochs, " and "), name));
}

std::string DescribeTransaction(const Boundary& at) {
  const Transaction& transaction = *at.transaction;
  return fmt::format("{}:{} ({}{})", at.segment->name(), at.offset.value,
                     transaction.gtid ? transaction.gtid->ToString() + ", " : "",
                     FormatTime(transaction.time));
}

}  // namespace binrelay
