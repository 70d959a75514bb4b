#pragma once

#include <memory>
#include <optional>

#include "base/status.h"
#include "base/time.h"
#include "net/address.h"
#include "protocol/binlog/gtid_set.h"
#include "protocol/binlog/position.h"

namespace binrelay {

// How far the source's own binlog had got, at some moment no earlier than `as_of`.
struct SourceStatus {
  Instant as_of;
  std::optional<Position> position;  // Nothing if the account may not ask for it.
  GtidSet gtids;
};

// The state of the relay's connection to its source.
struct Link {
  enum class State { kConnecting, kFollowing, kStopped };
  enum class SemiSync { kOff, kActive, kDisabledOnSource, kUnsupportedBySource, kTimedOut };

  State state = State::kConnecting;
  Status error;
  Address address;              // Where the source is, or was last.
  std::optional<Duration> lag;  // When the last commit or heartbeat came,
  WallTime lag_as_of;           // which was then.
  SemiSync semi_sync = SemiSync::kOff;
  std::shared_ptr<const SourceStatus> source_status;  // Only while following.
  // Where the source's binlog ended when this process first followed it: what "latest" means.
  std::optional<Position> first_end;

  // An idle source sends a heartbeat each second. Through a longer silence, the lag grows.
  std::optional<Duration> LagAt(WallTime now) const {
    const Duration silence = now - lag_as_of;
    return lag && silence > std::chrono::seconds(2) ? *lag + silence : lag;
  }
};

}  // namespace binrelay
