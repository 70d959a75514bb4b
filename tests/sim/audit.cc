#include "tests/sim/audit.h"

#include <fmt/core.h>

#include <algorithm>

namespace binrelay::test {
namespace {

constexpr std::size_t kCacheBytes = std::size_t{1} << 20;

Status Broken(std::string what) { return Status::Corrupt(std::move(what)); }

Position EndOf(const Trail& trail) { return {trail.back().name, {trail.back().bytes.size()}}; }

}  // namespace

void Audit::OnView(const StoreView& view) {
  Report(Check(view));
  if (view.durable == nullptr) return;
  for (const auto& segment : view.Named(view.durable->position.file)) {
    if (segment->epoch().number != view.durable->epoch) continue;
    durable_ = std::max(durable_, Place{segment->id(), view.durable->position.offset});
  }
}

void Audit::OnBoot(const StoreView& view) {
  reader_ = std::make_unique<StoreReader>(folder_, kCacheBytes);
  holdings_.clear();
  const Place published = std::exchange(end_, {});
  Report(Check(view));
  if (end_ < published) stage_.trace.Note("boot without the unsynced tail", name_);
  if (end_ < durable_) Report(Broken("the store opens before what it called durable"));
  for (const Acknowledged& transaction : acknowledged_) Report(CheckHolds(transaction));
}

void Audit::OnAcknowledged(const History& history, std::size_t index) {
  Report(
      CheckHolds(acknowledged_.emplace_back(Acknowledged{index, history.fingerprints()[index]})));
}

const Audit::Holding& Audit::furthest() const {
  const Holding* furthest = &holdings_.front();
  for (const Holding& holding : holdings_) {
    if (holding.epoch.start == Epoch::Start::kGap || holding.count >= furthest->count) {
      furthest = &holding;
    }
  }
  return *furthest;
}

bool Audit::has_gap() const {
  return std::ranges::any_of(
      holdings_, [](const Holding& holding) { return holding.epoch.start == Epoch::Start::kGap; });
}

Status Audit::Check(const StoreView& view) {
  if ((view.empty() ? Place() : view.EndPlace()) < end_) return Broken("the store has shrunk");
  if (view.empty()) return Status::Ok();
  TRY(ReadNewBytes(view));
  TRY(Identify(holdings_.back()));
  const Holding& live = holdings_.back();
  if (!live.history->IsBetweenTransactions(*live.history->FileNamed(view.live->name()),
                                           view.live->end)) {
    return Broken("the store ends inside a transaction, at " + EndOf(live.trail).ToString());
  }
  return CheckGtids(view);
}

Status Audit::ReadNewBytes(const StoreView& view) {
  for (std::size_t i = view.IndexOf(end_.segment).value_or(0); i < view.size(); ++i) {
    const Segment& segment = *view[i];
    if (!holdings_.empty() && holdings_.back().epoch == segment.epoch()) {
      Trail& trail = holdings_.back().trail;
      if (segment.id() != end_.segment) trail.push_back({segment.name()});
      TRY(ReadRest(segment, trail.back()));
    } else {
      TRY(OpenEpoch(segment));
    }
    end_ = {segment.id(), segment.end};
  }
  return Status::Ok();
}

Status Audit::OpenEpoch(const Segment& first) {
  Holding holding{first.epoch(), {{first.name()}}};
  TRY(ReadRest(first, holding.trail.back()));
  TRY(Identify(holding));
  if (!holdings_.empty()) {
    TRY(Identify(holdings_.back()));
    TRY(CheckStart(holding, furthest()));
  }
  holdings_.push_back(std::move(holding));
  return Status::Ok();
}

Status Audit::ReadRest(const Segment& segment, FileCopy& copy) {
  while (copy.bytes.size() < segment.end.value) {
    const FilePos offset{copy.bytes.size()};
    TRY_ASSIGN(const Chunk chunk, reader_->Read(segment, offset));
    copy.bytes += chunk.From(offset).events;
  }
  return Status::Ok();
}

Status Audit::Identify(Holding& holding) const {
  const auto holds = [&](const History& history) { return history.Holds(holding.trail); };
  const auto found = std::find_if(stage_.histories.rbegin(), stage_.histories.rend(), holds);
  const Position end = EndOf(holding.trail);
  if (found == stage_.histories.rend()) {
    return Broken(fmt::format("epoch {}, up to {}, is not a prefix of any one history",
                              holding.epoch.number, end.ToString()));
  }
  if (Event(found->files().front().head, false).server_id() != holding.epoch.origin.server_id) {
    return Broken("an epoch names another server than the one that wrote it");
  }
  holding.history = &*found;
  holding.first = found->CountBefore(*found->FileNamed(holding.trail.front().name), {});
  holding.count = found->CountBefore(*found->FileNamed(end.file), end.offset);
  return Status::Ok();
}

Status Audit::CheckStart(const Holding& holding, const Holding& before) const {
  if (holding.epoch.start == Epoch::Start::kGap) {
    if (std::ranges::count(accepted_gaps_, end_) > 0) return Status::Ok();
    return Broken("there is a gap that no operator accepted");
  }
  if (holding.first > before.count) return Broken("a failover skipped transactions");
  if (holding.history->StartsLike(*before.history, before.count)) return Status::Ok();
  return Broken("a failover went to a server that lacks stored transactions");
}

Status Audit::CheckGtids(const StoreView& view) const {
  const GtidSet expected = furthest().history->GtidsOfFirst(furthest().count);
  const Coordinates end = view.End();
  if (end.gtids == expected) return Status::Ok();
  return Broken(fmt::format("position and GTID set disagree: at {} the set is '{}', not '{}'",
                            end.position.ToString(), end.gtids.ToString(), expected.ToString()));
}

Status Audit::CheckHolds(const Acknowledged& transaction) const {
  const bool holds = std::ranges::any_of(holdings_, [&](const Holding& holding) {
    return transaction.index < holding.count &&
           holding.history->fingerprints()[transaction.index] == transaction.fingerprint;
  });
  if (holds) return Status::Ok();
  return Broken(
      fmt::format("transaction {} was acknowledged but is not stored", transaction.index));
}

void Audit::Report(const Status& status) const {
  if (!status.ok()) stage_.trace.Fail(status.In(name_).ToString());
}

}  // namespace binrelay::test
