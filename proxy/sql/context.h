#pragma once

#include <memory>

#include "proxy/relay_parts.h"
#include "proxy/sql/sql_session.h"

namespace binrelay {

// All that one statement sees. It holds one view, so a position and a GTID set that it reports
// belong together. The store is not empty.
struct SqlContext {
  const RelayInfo& info;
  const Mirror& mirror;
  Clients& clients;
  std::shared_ptr<const StoreView> view;
  std::shared_ptr<const SourceProfile> profile;
  WallTime now;
  SqlSession session;
  PurgeCall purge;  // Only for an admin account.

  // Set when the statement reads something that describes the relay rather than the source.
  bool read_relay_state = false;

  bool is_mysql() const { return profile->flavor() == Flavor::kMySql; }
};

// The error for SQL that the relay does not evaluate itself, although the source might.
inline Status NotLocal() { return Status::NotFound("binrelay does not answer this statement"); }

}  // namespace binrelay
