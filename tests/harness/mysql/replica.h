#pragma once

#include <optional>
#include <string>

#include "tests/harness/mysql/server.h"

namespace binrelay::harness {

struct ReplicaError {
  unsigned number = 0;  // 0 for none.
  std::string message;
};

// A server that replicates, steered in the same words whatever its series.
class Replica : public Server {
 public:
  using Server::Server;

  // Each stops any earlier replication and starts anew from `source`, without TLS. `options` are
  // further clauses of CHANGE REPLICATION SOURCE, in its wording: "SOURCE_SSL = 1".
  void FollowByGtid(const Endpoint& source, const std::string& options = "");
  // Without `start`, from the source's oldest file.
  void FollowByPosition(const Endpoint& source, const std::optional<BinlogStatus>& start = {},
                        const std::string& options = "");

  void StartReplication() { Execute(Reword("START REPLICA")); }
  void StopReplication() { Execute(Reword("STOP REPLICA")); }

  // SHOW REPLICA STATUS, with the column names of MySQL 8.4.
  Client::Row ReplicaStatus();
  // The place up to which the source's events are applied. It has no GTID set.
  BinlogStatus Applied();
  ReplicaError LastIoError();
  ReplicaError WaitForIoError();

  // Waits until everything before `target` is applied. Throws if replication stops on an error.
  void WaitUntilApplied(const BinlogStatus& target);
  void WaitUntilCaughtUp(Server& primary) { WaitUntilApplied(primary.Status()); }

 private:
  void Follow(const Endpoint& source, const std::string& start, const std::string& options);
  bool HasApplied(const BinlogStatus& target);
  std::string Reword(const std::string& statement) const;

  bool by_gtid_ = false;
};

}  // namespace binrelay::harness
