#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/doorbell.h"
#include "base/published.h"
#include "net/connection.h"
#include "proxy/clients.h"
#include "proxy/identity.h"
#include "proxy/source_profile.h"
#include "relaystore/read/reader.h"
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
  enum class SemiSync { kOff, kActive, kDisabledOnSource, kUnsupportedBySource };

  State state = State::kConnecting;
  Status error;
  Address address;  // Where the source is, or was last.
  std::optional<Duration> lag;
  SemiSync semi_sync = SemiSync::kOff;
  std::shared_ptr<const SourceTip> tip;  // Only while following.
  // Where the source's binlog ended when this process first followed it: what "latest" means.
  std::optional<Position> first_end;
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

  Published<StoreView> view;
  Published<SourceProfile> profile;  // Null until the source has been reached once.
  Published<Link> link;
  Doorbell changed;     // Rung for a new view, profile, link state or tip.
  Doorbell tip_wanted;  // Rung by a consumer that is ahead of the relay.

  Clients clients;
};

}  // namespace binrelay
