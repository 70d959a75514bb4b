#pragma once

// Loops in virtual time, all on the calling thread. A seed decides the order of their work.

#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "base/scheduler.h"
#include "base/timer_queue.h"
#include "tests/support/random.h"

namespace binrelay::test {

// The time of one simulated world, which jumps from timer to timer. It must outlive its schedulers
// and their timers.
class SimClock {
 public:
  static constexpr Duration kPatience = std::chrono::minutes(1);

  Instant Now() const { return now_; }
  WallTime WallNow() const { return kWallStart + now_.time_since_epoch(); }
  TimerQueue& timers() { return timers_; }

  // Checks `done` between turns. False if `limit` passes first.
  bool RunUntil(const std::function<bool()>& done, Duration limit = kPatience);
  void RunFor(Duration duration);
  // Nothing if `limit` passes first, which cancels the task.
  template <class T>
  std::optional<T> Run(Task<T> task, Duration limit = kPatience) {
    task.Start();
    if (!RunUntil([&task] { return task.done(); }, limit)) return std::nullopt;
    return task.TakeResult();
  }

 private:
  static constexpr WallTime kWallStart{std::chrono::seconds(1'700'000'000)};

  Instant now_{std::chrono::hours(1)};
  TimerQueue timers_;
};

// One process's loop. Destroying it is a crash: what was offloaded or posted never runs, and the
// clock's other schedulers go on.
class SimScheduler final : public Scheduler {
 public:
  // Offloaded work starts after up to `max_delay`, and is reported done after as much again.
  SimScheduler(SimClock& clock, std::uint64_t seed,
               Duration max_delay = std::chrono::milliseconds(2));

  Instant Now() override { return clock_.Now(); }
  WallTime WallNow() override { return clock_.WallNow(); }
  std::unique_ptr<Timer> NewTimer(std::function<void()> on_expiry) override;
  void Offload(std::function<void()> work, std::function<void()> done) override;
  void Post(std::function<void()> call) override;

 private:
  Duration DrawDelay();
  void CallAfter(Duration delay, std::function<void()> call);

  SimClock& clock_;
  Random random_;
  Duration max_delay_;
  std::list<std::unique_ptr<Timer>> pending_;
};

}  // namespace binrelay::test
