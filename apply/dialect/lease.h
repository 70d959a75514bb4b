#pragma once

// The applier's lock where GET_LOCK will not do: a row of binrelay.lease, which names the session
// that holds it.
//
// Where the holder's session can be looked up, the lock lasts exactly as long as that session, and
// so outlasts any statement that it has been sent. Otherwise it lasts while it is renewed.

#include <optional>
#include <string>

#include "apply/dialect/dialect.h"

namespace binrelay {

// The servers that share a lease, as a session on one of them sees them. The defaults are for a
// cluster in which no server can see into another.
class LeaseCluster {
 public:
  // `server` tells the session's server from the others. Empty if nothing does.
  explicit LeaseCluster(std::string server) : server_(std::move(server)) {}
  virtual ~LeaseCluster() = default;

  const std::string& server() const { return server_; }
  // Whether the cluster is known to be this one server.
  virtual Result<bool> HasOneServer(ServerSession& /*session*/) const { return false; }
  // The table of information_schema that lists the sessions of all servers.
  virtual std::optional<std::string_view> ListOfAllSessions() const { return std::nullopt; }
  // What a holder that runs this statement is waiting for. Empty if that is not known.
  virtual Result<std::string> NameAwaited(ServerSession& /*session*/,
                                          std::string_view /*statement*/) const {
    return "";
  }
  // Whether an applier that knows no lease holds a lock of another kind.
  virtual Result<bool> HasOtherHolder(ServerSession& /*session*/,
                                      const std::string& /*name*/) const {
    return false;
  }

 private:
  std::string server_;
};

Result<LockOutcome> TakeLease(ServerSession& session, const std::string& name,
                              const LeaseCluster& cluster);

// For just before `session` is sent DDL. Whatever becomes of the holder, its lease then lasts until
// the statement has begun or can no longer arrive.
Status ExtendLeaseForDdl(ServerSession& session);

}  // namespace binrelay
