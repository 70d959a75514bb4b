#pragma once

#include "proxy/clients.h"
#include "proxy/meters.h"
#include "proxy/mirror.h"
#include "proxy/relay_info.h"

namespace binrelay {

class Purger;

// The thread-safe parts of one source's relay, for a server, which hands each on to what needs it.
struct RelayParts {
  const RelayInfo& info;
  Mirror& mirror;
  Clients& clients;
  Meters& meters;
  Purger* purger = nullptr;  // Without one, not even an admin account can purge.
};

}  // namespace binrelay
