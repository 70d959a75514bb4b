// Waiting for an applier, and making one wait.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {

// Until the applier of the relay's source number `index` is at the end of the binlog of `source`.
// Throws its error if it stops.
inline void WaitForApplier(Relay& relay, Server& source, std::size_t index = 0) {
  relay.WaitForStatus("has applied all", [&](const RelayStatus& /*first*/) {
    const RelayStatus::Applier applier = relay.Status(index).applier;
    if (applier.state == "stopped") throw std::runtime_error(applier.error);
    return applier.applied == source.Status();
  });
}

// The id of a session that waits for a metadata lock, or "NULL".
inline std::string WaitingSession(TargetServer& target) {
  return target.sql().Value(
      "SELECT MAX(id) FROM information_schema.processlist WHERE state LIKE '%metadata lock'");
}

// Has the source run `ddl`, which on the target then waits for a lock on `table` of brt until the
// returned client ends. Also returns the id of the session that waits.
inline std::pair<Client, std::string> HoldUpDdl(Server& source, TargetServer& target,
                                                const std::string& table, const std::string& ddl) {
  Client blocker(target.root());
  RunAll(blocker, {"BEGIN", "SELECT * FROM brt." + table});
  source.Execute(ddl);
  std::string session;
  WaitUntil("the statement waits for the lock", [&] {
    session = WaitingSession(target);
    return session != "NULL";
  });
  return {std::move(blocker), session};
}

}  // namespace binrelay::harness
