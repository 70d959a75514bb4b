#include <fmt/core.h>

#include "proxy/dump/start.h"
#include "relaystore/read/gtid_start.h"

namespace binrelay {
namespace {

// Messages are cut at 511 bytes, and the missing set, which comes last, matters more.
std::string Abridged(const GtidSet& gtids) {
  constexpr std::size_t kRoom = 80;
  const std::string text = gtids.ToString();
  return text.size() <= kRoom ? text : text.substr(0, kRoom) + "...";
}

Status NeedsPurged(const DumpParameters& params, const GtidSet& missing) {
  if (params.flavor == Flavor::kMariaDb) {
    return DumpParameters::Refusal(
        fmt::format("Could not find GTID state requested by slave in any binlog files. Probably "
                    "the slave state "
                    "is too old and required binlog files have been purged. The missing "
                    "transactions end at '{}'",
                    missing.ToString()));
  }
  const std::string_view cause =
      params.wording == Wording::kNew
          ? "Cannot replicate because the source purged required binary logs. Replicate the "
            "missing transactions from elsewhere, or provision a new replica from backup."
          : "The slave is connecting using CHANGE MASTER TO MASTER_AUTO_POSITION = 1, but the "
            "master has purged binary logs containing GTIDs that the slave requires.";
  return DumpParameters::Refusal(fmt::format(
      "{} The GTID set sent by the replica is '{}', and the missing transactions are '{}'", cause,
      Abridged(*params.request.gtids), missing.ToString()));
}

// The GTIDs of every history that ends before `lineage`.
GtidSet GtidsBefore(const StoreView& view, Lineage lineage) {
  GtidSet gtids;
  for (const auto& end : view.PurgedBeforeGap()) gtids.Add(end->after.gtids);
  for (; lineage.first > 0; lineage = view.LineageAround(lineage.first - 1)) {
    gtids.Add(view[lineage.first - 1]->after.gtids);
  }
  return gtids;
}

// A consumer is served from the history that its GTIDs come from. After a reset, the same GTIDs
// can name transactions on both sides of a gap.
Result<Lineage> ChooseLineage(const StartQuery& query, const GtidSet& has) {
  const StoreView& view = *query.view;
  Lineage lineage = view.NewestLineage();
  const bool has_purged_history = !view.PurgedBeforeGap().empty();
  while ((lineage.first > 0 || has_purged_history) && !query.assumes_newest_epoch()) {
    const GtidSet before_gap = GtidsBefore(view, lineage);
    const GtidSet& after_gap = view[lineage.last]->after.gtids;
    if (has.Intersects(after_gap.Minus(before_gap))) break;
    const Segment& first = *view[lineage.first];
    const GtidSet forgotten = before_gap.Minus(first.header->before.gtids);
    // After a restored backup, even the GTIDs that both sides share do not say which is meant.
    if (has.Intersects(first.epoch().origin.Issued(forgotten)) ||
        (!forgotten.empty() && has.Intersects(after_gap))) {
      return DumpParameters::Refusal(fmt::format(
          "The GTID set is ambiguous: the relay has a gap before {}, and the same GTIDs name "
          "different transactions before and after that gap. A consumer whose data is from before "
          "the gap must be set up again from a new backup or snapshot. {}",
          first.name(), query.AssumeEpochAdvice()));
    }
    if (has.empty()) break;
    if (lineage.first == 0) {
      if (!has.Intersects(before_gap)) return view.NewestLineage();
      return DumpParameters::Refusal(
          "The GTID set is from before a gap in the relay's binlogs, and the relay has purged the "
          "binlogs from before that gap. Set up this consumer again from a new backup or snapshot");
    }
    const Lineage older = view.LineageAround(lineage.first - 1);
    if (older.first == 0 && !has.Intersects(before_gap)) return view.NewestLineage();
    lineage = older;
  }
  return lineage;
}

// Whether the consumer has transactions of the source that the relay has yet to fetch.
Result<bool> IsAhead(const StartQuery& query, const GtidSet& has) {
  const GtidSet stored = query.view->End().gtids;
  if (query.params.flavor == Flavor::kMySql) {
    const GtidSet extra = query.view->live->epoch().origin.Issued(has.Minus(stored));
    if (extra.empty()) return false;
    if (!query.CannotBeAwaited(
            [&](const SourceStatus& status) { return !status.gtids.Contains(extra); })) {
      return true;
    }
    return query.params.MySqlRefusal(fmt::format(
        "Replica has more GTIDs than the source has, using the source's SERVER_UUID. The source "
        "may have lost the end of its binary log. The extra transactions are '{}'",
        extra.ToString()));
  }
  bool is_ahead = false;
  for (const Gtid& position : has.Latest()) {
    if (stored.Contains(position) || !stored.Latest(position.origin.domain)) continue;
    if (query.CannotBeAwaited(
            [&](const SourceStatus& status) { return !status.gtids.Contains(position); })) {
      return UnknownMariaDbPosition(position);
    }
    is_ahead = true;
  }
  return is_ahead;
}

Result<Boundary> FindFirstMissing(const StartQuery& query, Lineage lineage,
                                  const GtidFilter& filter) {
  const StoreView& view = *query.view;
  const Result<GtidStart> start =
      FindGtidStart(*query.reader, view, lineage, filter, view.Purged(lineage));
  if (start.status().code() == Status::Code::kNotFound) {
    return DumpParameters::Refusal("Cannot replicate a missing transaction: " +
                                   start.status().ToString());
  }
  TRY(start.status());
  if (start->obstacle == GtidStart::Obstacle::kPurged)
    return NeedsPurged(query.params, start->missing);
  if (start->obstacle == GtidStart::Obstacle::kAnonymous) {
    return DumpParameters::Refusal(fmt::format(
        "Cannot replicate anonymous transaction when AUTO_POSITION = 1, before file {}, position "
        "{}. Replicate by file and position until the consumer has received a transaction with a "
        "GTID after that position, and then switch to GTIDs",
        start->boundary.segment->name(), start->boundary.offset.value));
  }
  return start->boundary;
}

}  // namespace

Result<std::optional<DumpStart>> StartByGtids(const StartQuery& query) {
  const GtidSet& has = *query.params.request.gtids;
  TRY_ASSIGN(const Lineage lineage, ChooseLineage(query, has));
  if (lineage.last == query.view->size() - 1) {
    TRY_ASSIGN(const bool is_ahead, IsAhead(query, has));
    if (is_ahead) return std::nullopt;
  }
  GtidFilter filter(query.params.flavor, has);
  TRY_ASSIGN(const Boundary boundary, FindFirstMissing(query, lineage, filter));
  filter.StartAt(boundary.before.gtids, (*query.view)[lineage.last]->after.gtids);
  DumpStart start{.place = {boundary.segment->id(), kFirstEventPos}, .filter = std::move(filter)};
  if (!boundary.is_first_in_file) {
    start.place.offset = boundary.offset;
    start.jumped_over = boundary.before.gtids;
  }
  return start;
}

}  // namespace binrelay
