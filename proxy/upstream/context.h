#pragma once

#include <vector>

#include "base/log.h"
#include "protocol/binlog/start_point.h"
#include "proxy/clients.h"
#include "proxy/meters.h"
#include "proxy/mirror.h"
#include "proxy/relay_info.h"
#include "proxy/upstream/profile_keeper.h"
#include "relaystore/store.h"

namespace binrelay {

struct FollowOptions {
  std::vector<Address> failover;  // Other members of the source's GTID history.
  std::vector<Address> peers;     // Other relays of the same source.
  StartPoint start;
  bool semi_sync = false;
  // How long the source may send nothing, not even a heartbeat.
  Duration silence_timeout = std::chrono::seconds(15);
};

// What the parts of a follower share. All of it belongs to one loop.
struct FollowContext {
  Runtime runtime;
  FollowOptions options;
  StoreFolder folder;
  Store& store;
  const RelayInfo& info;
  Mirror& mirror;
  const Clients& clients;
  Meters& meters;
  ProfileKeeper& profiles;
  Log log;
};

}  // namespace binrelay
