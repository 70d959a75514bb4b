#pragma once

// What a state machine is given in place of a clock and threads. libuv implements it in the
// product, and a seeded simulation in the tests.

#include <coroutine>
#include <functional>
#include <memory>
#include <optional>

#include "base/task.h"
#include "base/time.h"

namespace binrelay {

// Calls a function later, from the scheduler's loop. Destroying it cancels the call, and is allowed
// during the call.
class Timer {
 public:
  virtual ~Timer() = default;
  // Replaces the time set before. A past time means the loop's next turn; kNever cancels.
  virtual void Set(Instant when) = 0;
};

// What work off the loop may have to wait for. A network can take so long that such work has
// threads of its own.
enum class Blocking { kOnDisk, kOnNetwork };

// One loop. Everything except Post() is called from its thread.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  virtual Instant Now() = 0;
  virtual WallTime WallNow() = 0;
  virtual std::unique_ptr<Timer> NewTimer(std::function<void()> on_expiry) = 0;
  // Runs `work`, which may block, on another thread, and afterwards `done` on the loop.
  virtual void Offload(std::function<void()> work, std::function<void()> done) = 0;
  virtual void OffloadNetworkWork(std::function<void()> work, std::function<void()> done) {
    Offload(std::move(work), std::move(done));
  }
  // Runs `call` on the loop. Any thread may post.
  virtual void Post(std::function<void()> call) = 0;
};

// Lets one coroutine sleep until something may have changed. The sleeper checks its own condition
// after every wake-up; it is never resumed from inside Notify().
class Signal {
 public:
  explicit Signal(Scheduler& scheduler);
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;

  class [[nodiscard]] Awaiter {
   public:
    Awaiter(Signal& signal, Instant deadline) : signal_(signal), deadline_(deadline) {}
    Awaiter(const Awaiter&) = delete;
    Awaiter& operator=(const Awaiter&) = delete;
    ~Awaiter() { signal_.sleeper_ = nullptr; }

    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> sleeper);
    void await_resume() {}

   private:
    Signal& signal_;
    Instant deadline_;
  };

  // Resumes after a Notify() or at `deadline`.
  Awaiter Wait(Instant deadline = kNever) { return {*this, deadline}; }
  // Lets the loop's other work have a turn.
  Awaiter Yield() { return Wait(Instant::min()); }
  // Does nothing unless a coroutine is waiting.
  void Notify();

 private:
  std::unique_ptr<Timer> timer_;
  std::coroutine_handle<> sleeper_;
};

// Runs `work` off the loop and yields its result. If the task is cancelled, the work still runs to
// its end, so it must own whatever it uses.
template <class T>
Task<T> RunOffLoop(Scheduler& scheduler, std::function<T()> work,
                   Blocking blocking = Blocking::kOnDisk) {
  const auto finished = std::make_shared<Signal>(scheduler);
  const auto result = std::make_shared<std::optional<T>>();
  std::function<void()> run = [result, work = std::move(work)] { result->emplace(work()); };
  std::function<void()> wake = [alive = std::weak_ptr<Signal>(finished)] {
    if (const auto signal = alive.lock()) signal->Notify();
  };
  if (blocking == Blocking::kOnDisk) {
    scheduler.Offload(std::move(run), std::move(wake));
  } else {
    scheduler.OffloadNetworkWork(std::move(run), std::move(wake));
  }
  co_await finished->Wait();
  co_return std::move(**result);
}

}  // namespace binrelay
