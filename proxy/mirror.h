#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/meters.h"
#include "base/notifier.h"
#include "base/published.h"
#include "net/connection.h"
#include "proxy/clients.h"
#include "proxy/identity.h"
#include "proxy/source_profile.h"
#include "relaystore/read/reader.h"
#include "relaystore/retention/holds.h"
#include "relaystore/view.h"

namespace binrelay {

// How far the source's own binlog had got, at some moment no earlier than `as_of`.
struct SourceTip {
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
  std::shared_ptr<const SourceTip> tip;  // Only while following.
  // Where the source's binlog ended when this process first followed it: what "latest" means.
  std::optional<Position> first_end;

  // An idle source sends a heartbeat each second. Through a longer silence, the lag grows.
  std::optional<Duration> LagAt(WallTime now) const {
    const Duration silence = now - lag_as_of;
    return lag && silence > std::chrono::seconds(2) ? *lag + silence : lag;
  }
};

// Totals since the relay started.
struct Meters {
  Counter received_bytes = 0;
  Counter sealed_bytes = 0;
  Counter sent_bytes = 0;
  Counter purged_files = 0;
  Counter reconnects = 0;
  Counter source_errors = 0;
  Counter disk_errors = 0;
  Counter client_errors = 0;
  Histogram syncs;
  Histogram acknowledgements;  // From a commit's arrival.
};

// One source as every thread sees it. The follower's loop publishes; the others take snapshots.
struct Mirror {
  // These do not change once the relay runs.
  std::string name;
  Identity identity;
  Endpoint source;
  Address listen;
  // The operator's word that, while this is the newest epoch, every consumer belongs to it.
  std::optional<std::uint32_t> assumed_epoch;
  WallTime started;
  std::shared_ptr<StoreReader> reader;
  // Purges the files before this one, as far as nothing needs them. It blocks, and needs the
  // follower's loop to be running on another thread.
  std::function<Status(SegmentId)> purge_before;

  Published<StoreView> view;
  Published<SourceProfile> profile;  // Null until the source has been reached once.
  Published<Link> link;
  Notifier changed;     // Rung for a new view, profile, link state or tip.
  Notifier tip_wanted;  // Rung by a consumer that is ahead of the relay.

  Clients clients;
  Holds holds;
  Meters meters;
};

}  // namespace binrelay
