#pragma once

#include <mutex>
#include <set>
#include <string>

#include "proxy/dump/start.h"
#include "relaystore/read/replay_history.h"

namespace binrelay {

// For `replay --listen`: admits only the replicas that its history can bring to its end.
// Thread-safe.
class ReplayGate {
 public:
  explicit ReplayGate(ReplayHistory history) : history_(std::move(history)) {}

  const ReplayHistory& history() const { return history_; }

  // As FindDumpStart(), but nobody waits, since the history does not grow. May block.
  Result<DumpStart> Admit(const StartQuery& query) const;
  // So that the replica can reconnect, although it then has that GTID.
  void NoteEmptied(const DumpParameters& replica, const Gtid& gtid);

 private:
  Status CheckLacks(const DumpParameters& replica, const std::vector<Gtid>& skipped) const;
  Status CheckServerId(const DumpParameters& replica, Place start) const;
  Status PastTheEnd(std::string_view evidence) const;

  const ReplayHistory history_;
  mutable std::mutex mutex_;
  std::set<std::string> emptied_;
};

}  // namespace binrelay
