#pragma once

#include <map>
#include <utility>
#include <vector>

#include "relaystore/read/seek.h"

namespace binrelay {

// The history that a point-in-time recovery gives to a server: a store up to some point, with some
// transactions emptied.
class ReplayHistory {
 public:
  // `cut` is `whole` up to the point, and `next` the first transaction of its lineage after that.
  ReplayHistory(const StoreView& whole, StoreView cut, std::optional<Boundary> next);

  // `transaction` lies in view(), and has a GTID.
  void Skip(const Boundary& transaction);

  const std::shared_ptr<const StoreView>& view() const { return view_; }
  Flavor flavor() const { return view_->live->epoch().origin.flavor; }
  const std::optional<Boundary>& next() const { return next_; }
  // Whether the store has epochs after view(), whose files may have the same names.
  bool hides_epochs() const { return hides_epochs_; }

  bool skips_any() const { return !skipped_.empty(); }
  bool Skips(const Gtid& gtid, SegmentId file) const;
  // The skipped transactions that a server has behind it, given its GTIDs or its place.
  std::vector<Gtid> SkippedAmong(const GtidSet& has) const;
  std::vector<Gtid> SkippedBefore(Place place) const;
  // Those of a server's GTIDs that lie after the end of view().
  GtidSet PastTheEnd(const GtidSet& has) const { return has.Minus(has.Minus(beyond_)); }

 private:
  struct Skipped {
    Gtid gtid;
    Place place;
    GtidSet before;  // Only for MariaDB.
  };

  std::shared_ptr<const StoreView> view_;
  std::optional<Boundary> next_;
  bool hides_epochs_;
  GtidSet beyond_;
  std::map<std::pair<GtidOrigin, std::uint64_t>, Skipped> skipped_;
};

}  // namespace binrelay
