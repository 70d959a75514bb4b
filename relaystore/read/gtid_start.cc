#include "relaystore/read/gtid_start.h"

#include <utility>

namespace binrelay {

Result<GtidStart> FindGtidStart(StoreReader& reader, const StoreView& view, Lineage lineage,
                                const GtidFilter& had, const GtidSet& purged) {
  using Obstacle = GtidStart::Obstacle;
  if (!had.Covers(purged)) {
    return GtidStart{.obstacle = Obstacle::kPurged, .missing = purged.Minus(had.consumer())};
  }
  const auto lacks_some = [&had](const TransactionSummary& summary) {
    return !had.Covers(summary.gtids);
  };
  TRY_ASSIGN(Boundary boundary, SeekTransaction(reader, view, lineage, lacks_some));
  const bool follows_anonymous = boundary.before.last == TransactionSummary::Last::kAnonymous;
  return GtidStart{follows_anonymous ? Obstacle::kAnonymous : Obstacle::kNone, std::move(boundary)};
}

Result<bool> AlreadyHas(std::optional<GtidFilter>& had, const SegmentHeader& file,
                        const Gtid& gtid) {
  if (file.epoch.start == Epoch::Start::kFailover && file.before.gtids.Contains(gtid)) return true;
  return had ? had->Has(gtid) : false;
}

}  // namespace binrelay
