#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/sim/applier/database.h"
#include "tests/sim/trace.h"

namespace binrelay::test {

// The model target as a client meets it: connections, the time that statements take, and faults.
// Every fault strikes at a statement, and most often at COMMIT or DDL.
class ModelServer {
 public:
  // Gets the replies in order. Code::kIo says that the connection is gone, and may come at any
  // time.
  using Receiver = std::function<void(Result<ResultSet>)>;

  ModelServer(SimClock& clock, Trace& trace, ModelDatabase& database, std::uint64_t seed,
              std::function<void()> kill_client);

  const std::string& version() const { return variables_.at("version"); }

  // Gives the connection's id.
  Result<std::uint64_t> Connect(Receiver receiver);
  // These two do nothing once the connection is gone.
  void Send(std::uint64_t id, std::string sql);
  void HangUp(std::uint64_t id);

  void EndFaults() { faults_left_ = 0; }
  // Whether a session has outlived its client.
  bool has_orphans() const;

 private:
  enum class Fault : std::uint8_t {
    kCutBefore,
    kCutDuring,  // The statement runs on, perhaps for seconds.
    kLostReply,
    kCutAfter,
    kCrashBefore,
    kCrashAfter,
    kKill,  // Of the client. The statement runs on.
    kDeadlock,
    kLockTimeout,
    kSlow,
    kNone,
  };

  struct Link {
    ModelSession* session = nullptr;
    Receiver receiver;  // Empty once the client is gone.
    std::unique_ptr<Timer> timer;
    std::uint64_t newest_at_cut = 0;  // Later connections are the client's new ones.
    std::deque<std::string> inbox;
    // These two are about the first statement in the inbox, once it has begun.
    std::optional<Fault> fault;
    Instant gives_up = kNever;
  };

  void Step(Link& link);
  Fault DrawFault(std::string_view sql);
  bool Begin(Link& link);
  Result<ResultSet> Execute(Link& link);
  void Finish(Link& link, Result<ResultSet> reply);
  void NoteDecisive(const Link& link, std::string_view sql);
  void Schedule(Link& link);
  void Cut(Link& link);
  void Crash();
  void WakeBlocked();
  Instant Within(Duration longest);

  SimClock& clock_;
  Trace& trace_;
  ModelDatabase& database_;
  Random random_;
  std::function<void()> kill_client_;
  std::map<std::string, std::string> variables_;
  std::vector<Fault> faults_;  // Those of this run.
  std::uint64_t faults_left_;
  std::uint64_t fault_one_in_;
  Instant down_until_;
  std::map<std::uint64_t, Link> links_;
};

}  // namespace binrelay::test
