#pragma once

#include <functional>

#include "proxy/clients.h"
#include "proxy/meters.h"
#include "proxy/mirror.h"
#include "proxy/relay_info.h"

namespace binrelay {

// Purges all before that file for an operator, or says why it cannot. It blocks.
using PurgeCall = std::function<Status(SegmentId first_kept)>;

// The thread-safe parts of one source's relay, for a server, which hands each on to what needs it.
struct RelayParts {
  const RelayInfo& info;
  Mirror& mirror;
  Clients& clients;
  Meters& meters;
  PurgeCall purge;  // Without one, not even an admin account can purge.
};

}  // namespace binrelay
