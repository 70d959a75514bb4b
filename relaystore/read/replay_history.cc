#include "relaystore/read/replay_history.h"

namespace binrelay {

ReplayHistory::ReplayHistory(const StoreView& whole, StoreView cut, std::optional<Boundary> next)
    : view_(std::make_shared<const StoreView>(std::move(cut))),
      next_(std::move(next)),
      hides_epochs_(whole.live->epoch() != view_->live->epoch()) {
  for (std::size_t i = view_->size() - 1; i < whole.size(); ++i) {
    i = whole.LineageAround(i).last;
    beyond_.Add(whole[i]->after.gtids);
  }
  beyond_ = beyond_.Minus(view_->End().gtids);
}

void ReplayHistory::Skip(const Boundary& transaction) {
  const Gtid& gtid = *transaction.transaction->gtid;
  skipped_[{gtid.origin, gtid.number}] = {
      gtid,
      {transaction.segment->id(), transaction.offset},
      flavor() == Flavor::kMariaDb ? transaction.before.gtids : GtidSet()};
}

// Before a gap, the same GTID may name another transaction.
bool ReplayHistory::Skips(const Gtid& gtid, SegmentId file) const {
  const auto found = skipped_.find({gtid.origin, gtid.number});
  return found != skipped_.end() && file >= found->second.place.segment;
}

std::vector<Gtid> ReplayHistory::SkippedAmong(const GtidSet& has) const {
  std::vector<Gtid> among;
  for (const auto& [key, skipped] : skipped_) {
    // A MariaDB server names only its last transaction in each domain.
    const std::optional<Gtid> position = has.Latest(skipped.gtid.origin.domain);
    if (position ? !skipped.before.Contains(*position) : has.Contains(skipped.gtid)) {
      among.push_back(skipped.gtid);
    }
  }
  return among;
}

std::vector<Gtid> ReplayHistory::SkippedBefore(Place place) const {
  std::vector<Gtid> before;
  for (const auto& [key, skipped] : skipped_) {
    if (skipped.place < place) before.push_back(skipped.gtid);
  }
  return before;
}

}  // namespace binrelay
