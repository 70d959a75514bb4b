#include "base/scheduler.h"

namespace binrelay {

Signal::Signal(Scheduler& scheduler)
    : timer_(scheduler.NewTimer([this] {
        if (sleeper_) std::exchange(sleeper_, nullptr).resume();
      })) {}

void Signal::Notify() {
  if (sleeper_) timer_->Set(Instant::min());
}

void Signal::Awaiter::await_suspend(std::coroutine_handle<> sleeper) {
  signal_.sleeper_ = sleeper;
  signal_.timer_->Set(deadline_);
}

}  // namespace binrelay
