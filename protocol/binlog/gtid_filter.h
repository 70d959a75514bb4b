#pragma once

#include <cstdint>
#include <map>

#include "base/status.h"
#include "protocol/binlog/gtid_set.h"

namespace binrelay {

// Decides which transactions a consumer already has. A MySQL consumer names them all. A MariaDB
// consumer names its last one in each domain, and has whatever the log holds before that.
class GtidFilter {
 public:
  GtidFilter(Flavor flavor, GtidSet consumer) : flavor_(flavor), consumer_(std::move(consumer)) {}

  const GtidSet& consumer() const { return consumer_; }

  // Whether the consumer has everything up to a point where the log's GTIDs are `logged`.
  bool Covers(const GtidSet& logged) const;

  // Prepares for Has(), from a point where the log's GTIDs are `logged`, in a log that has reached
  // `available`.
  void StartAt(const GtidSet& logged, const GtidSet& available);
  // Takes the log's transactions in order. Fails if the log passes the consumer's MariaDB position
  // without holding it.
  Result<bool> Has(const Gtid& gtid);

 private:
  struct Target {
    Gtid gtid;
    bool is_logged;
  };

  Flavor flavor_;
  GtidSet consumer_;
  std::map<std::uint32_t, Target> not_reached_;  // By MariaDB domain.
};

// MariaDB's error for a position that it does not know.
Status UnknownMariaDbPosition(const Gtid& gtid);

}  // namespace binrelay
