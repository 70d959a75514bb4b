#include "base/timer_queue.h"

#include <algorithm>

namespace binrelay {

class TimerQueue::Entry final : public Timer {
 public:
  Entry(TimerQueue& queue, std::function<void()> on_expiry)
      : queue_(queue), on_expiry_(std::move(on_expiry)), slot_(queue.due_.end()) {}
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() override { Cancel(); }

  void Set(Instant when) override {
    Cancel();
    if (when == kNever) return;
    const Key key(std::max(when, queue_.last_run_), queue_.next_number_++);
    slot_ = queue_.due_.emplace(key, this).first;
  }

  void Expire() {
    Cancel();
    const std::function<void()> call = on_expiry_;  // The call may destroy this timer.
    call();
  }

 private:
  void Cancel() {
    if (slot_ != queue_.due_.end()) queue_.due_.erase(std::exchange(slot_, queue_.due_.end()));
  }

  TimerQueue& queue_;
  std::function<void()> on_expiry_;
  Due::iterator slot_;
};

std::unique_ptr<Timer> TimerQueue::NewTimer(std::function<void()> on_expiry) {
  return std::make_unique<Entry>(*this, std::move(on_expiry));
}

void TimerQueue::RunDue(Instant now) {
  last_run_ = now;
  const Key limit(now, next_number_);
  while (!due_.empty() && due_.begin()->first < limit) due_.begin()->second->Expire();
}

}  // namespace binrelay
