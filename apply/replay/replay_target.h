#pragma once

#include "apply/replay/script_runner.h"
#include "apply/server/facts.h"
#include "relaystore/read/replay_history.h"

namespace binrelay {

// A server that can take a history's events, and on which no other replay is at work.
struct ReplayTarget {
  std::unique_ptr<ServerSession> control;  // For questions.
  ServerFacts facts;
  std::unique_ptr<ScriptRunner> runner;  // For the events.

  // If `is_told`, the operator names the start, so the server need not keep GTIDs.
  static Result<ReplayTarget> Open(Waiter& waiter, const Endpoint& endpoint,
                                   const ReplayHistory& history, bool is_told);

  // Whether it remembers the GTID of each transaction that it commits.
  bool keeps_gtids() const;
  // Whether its event scheduler is on, and has events to run.
  Result<bool> RunsEvents() const;
};

}  // namespace binrelay
