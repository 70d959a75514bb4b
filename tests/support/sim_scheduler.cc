#include "tests/support/sim_scheduler.h"

#include <algorithm>

namespace binrelay::test {

bool SimClock::RunUntil(const std::function<bool()>& done, Duration limit) {
  const Instant deadline = now_ + limit;
  while (!done()) {
    // Every turn takes time, so that a loop which only yields still reaches the deadline.
    const Instant next = std::max(timers_.Earliest(), now_ + Duration(1));
    now_ = std::min(next, deadline);
    if (next > deadline) return false;
    timers_.RunDue(now_);
  }
  return true;
}

void SimClock::RunFor(Duration duration) {
  RunUntil([] { return false; }, duration);
}

SimScheduler::SimScheduler(SimClock& clock, std::uint64_t seed, Duration max_delay)
    : clock_(clock), random_(seed), max_delay_(max_delay) {}

std::unique_ptr<Timer> SimScheduler::NewTimer(std::function<void()> on_expiry) {
  return clock_.timers().NewTimer(std::move(on_expiry));
}

void SimScheduler::Offload(std::function<void()> work, std::function<void()> done) {
  CallAfter(DrawDelay(), [this, work = std::move(work), done = std::move(done)] {
    work();
    CallAfter(DrawDelay(), done);
  });
}

void SimScheduler::Post(std::function<void()> call) { CallAfter(Duration(0), std::move(call)); }

Duration SimScheduler::DrawDelay() {
  return Duration(random_.Between(0, static_cast<std::uint64_t>(max_delay_.count())));
}

void SimScheduler::CallAfter(Duration delay, std::function<void()> call) {
  const auto slot = pending_.emplace(pending_.end());
  *slot = NewTimer([this, slot, call = std::move(call)] {
    pending_.erase(slot);
    call();
  });
  (*slot)->Set(Now() + delay);
}

}  // namespace binrelay::test
