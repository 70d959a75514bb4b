// Backups, failovers and replays, for the tests of recovery.
#pragma once

#include <string>

#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/daemon.h"

namespace binrelay::harness {

// A consistent dump of `databases` with their stored programs, which names its GTIDs.
std::string MakeBackup(const Server& source, const Arguments& databases);
// Leaves `spare` as a new server would be after loading `backup`.
void RestoreBackup(const std::string& backup, Replica& spare);

void MakeStandby(Replica& standby, const Server& primary);
// Kills the primary once the standby has all, and promotes the standby.
void FailOver(Server& primary, Replica& standby);

// Runs a statement, and returns the GTID that it got.
std::string GtidOf(Server& server, const std::string& statement);

// A running `binrelay replay --listen`. `arguments` name the history and its end.
class ReplayListener {
 public:
  explicit ReplayListener(const Arguments& arguments);
  // Sends SIGTERM, and fails the test unless the exit status is 0.
  ~ReplayListener();

  Endpoint endpoint() const { return {.port = port_.number()}; }
  std::string Log() const { return daemon_.Log(); }
  // Makes `replica` follow by GTID, and waits until it has the whole history.
  void Feed(Replica& replica) const;

 private:
  TempDir dir_;
  Port port_;
  Daemon daemon_{"binrelay replay"};
};

}  // namespace binrelay::harness
