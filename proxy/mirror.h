#pragma once

#include <memory>

#include "base/notifier.h"
#include "base/published.h"
#include "proxy/link.h"
#include "proxy/source_profile.h"
#include "relaystore/read/reader.h"
#include "relaystore/retention/holds.h"
#include "relaystore/view.h"

namespace binrelay {

class ReplayGate;

// All that a reader of one source's binlogs needs, on any thread. The follower's loop publishes,
// and readers take snapshots.
struct Mirror {
  std::shared_ptr<StoreReader> reader;
  Holds holds;

  Published<StoreView> view;
  Published<SourceProfile> profile;  // Null until the source has been reached once.
  Published<Link> link;
  Notifier changed;        // For a new view, profile, link state or source status.
  Notifier status_wanted;  // By a consumer that is ahead of the relay.

  std::shared_ptr<ReplayGate> replay;  // Only under `replay --listen`, which has no follower.
};

}  // namespace binrelay
