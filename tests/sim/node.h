#pragma once

#include <memory>
#include <optional>

#include "proxy/relay.h"
#include "proxy/server/server.h"
#include "tests/sim/audit.h"
#include "tests/support/memory_file_system.h"

namespace binrelay::test {

// A machine that runs the real relay, and starts it again whenever it dies.
class Node {
 public:
  Node(Stage& stage, const RelayOptions& options);

  const RelayOptions& options() const { return options_; }
  const Audit& audit() const { return audit_; }
  // Null while the relay is down.
  const Link* link() const { return link_.get(); }
  // Whether it has ever said that its source does not continue the store.
  bool has_diverged() const { return has_diverged_; }

  // Call between any two turns of the clock.
  void Watch();
  void OnAcknowledged(const History& history, std::size_t index);

  // Each is kill -9 or a power loss.
  void Crash();
  void CrashAmidWrites();
  void ShutDown();
  void BreakDisk();
  void FillDisk();
  // Mends the disk, and calls off a crash.
  void Calm();

  void AcceptHistory(const StartPoint& start);
  // Crashes and boots once more, and then does what binrelay verify does.
  void Verify();

 private:
  // What dies with the relay.
  struct Process {
    Process(SimClock& clock, std::uint64_t seed, Duration delay) : scheduler(clock, seed, delay) {}

    SimScheduler scheduler;
    std::unique_ptr<Relay> relay;
    std::optional<Server> server;
    std::optional<Task<Status>> closing;
  };

  void Boot();
  void LoseAnIndex();
  void OnLink(std::shared_ptr<const Link> link);

  Stage& stage_;
  RelayOptions options_;
  SimNetwork::Host host_;
  MemoryFileSystem disk_;
  StoreFolder folder_;
  Duration disk_delay_;
  bool disk_is_faulty_ = false;
  Audit audit_;
  std::unique_ptr<Timer> boot_timer_;
  std::optional<Process> process_;
  std::shared_ptr<const StoreView> view_;
  std::shared_ptr<const Link> link_;
  bool has_diverged_ = false;
};

}  // namespace binrelay::test
