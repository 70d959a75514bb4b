#pragma once

#include "base/log.h"
#include "base/meters.h"
#include "net/channel.h"
#include "proxy/clients.h"
#include "proxy/dump/parameters.h"
#include "proxy/mirror.h"
#include "proxy/relay_info.h"

namespace binrelay {

struct DumpContext {
  Scheduler& scheduler;
  const RelayInfo& info;
  Mirror& mirror;
  Counter& sent_bytes;
  Channel& channel;  // The caller has its signal notified whenever the mirror changes.
  Clients& clients;
  Clients::Entry& client;
  const Log& log;
};

// Serves one dump. Returns OK once a non-blocking one has written its EOF. A MySQL error is for the
// caller to send; either way the connection is then closed.
Task<Status> ServeDump(const DumpContext& context, const DumpParameters& params);

}  // namespace binrelay
