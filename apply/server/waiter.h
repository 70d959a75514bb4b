#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "net/connection.h"

namespace binrelay {

class ServerSession;
class Waiter;

// The clock, chance, waiting and servers of one thread. A simulation supplies its own.
class WaitLoop : public Scheduler {
 public:
  // For protocols other than SQL.
  virtual Runtime runtime() = 0;
  // Runs timers, posted calls and I/O. Checks `condition` before each turn.
  virtual void RunWhile(const std::function<bool()>& condition) = 0;
  // Logs in, waiting through `waiter`.
  virtual Result<std::unique_ptr<ServerSession>> Connect(Waiter& waiter,
                                                         const Endpoint& endpoint) = 0;
  // A number that no other process draws.
  virtual std::uint64_t DrawRandom() = 0;
};

// Lets one thread be written as plain blocking code, while all its connections make progress
// whenever it waits for any of them.
class Waiter {
 public:
  // With the real clock and real sockets.
  Waiter();
  explicit Waiter(std::unique_ptr<WaitLoop> loop) : loop_(std::move(loop)) {}

  WaitLoop& loop() { return *loop_; }

  // Returns also at `deadline`. Fails once cancelled.
  Status Until(const std::function<bool()>& done, Instant deadline = kNever);
  // Does what can be done without waiting.
  Status Poll();

  // T is a Status or a Result.
  template <class T>
  T Await(Task<T> task) {
    task.Start();
    TRY(Until([&task] { return task.done(); }));
    return task.TakeResult();
  }

  // Any thread may call these two.
  void Cancel();
  bool cancelled() const { return cancelled_; }

 private:
  std::unique_ptr<WaitLoop> loop_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace binrelay
