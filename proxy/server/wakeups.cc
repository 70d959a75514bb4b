#include "proxy/server/wakeups.h"

namespace binrelay {

Wakeups::Wakeups(Notifier& notifier, Scheduler& scheduler)
    : notifier_(notifier),
      scheduler_(scheduler),
      late_round_(scheduler.NewTimer([this] { OnRing(); })) {}

// A small send takes about a fifth of its share, so a crowd leaves the loop mostly idle.
void Wakeups::OnRing() {
  constexpr Duration kShareOfEach = std::chrono::microseconds(80);
  constexpr std::size_t kSmallestCrowd = 16;
  const Instant now = scheduler_.Now();
  if (signals_.size() >= kSmallestCrowd && now < next_round_) return late_round_->Set(next_round_);
  next_round_ = now + kShareOfEach * std::ssize(signals_);
  for (Signal* subscriber : signals_) subscriber->Notify();
}

Wakeups::Subscription::Subscription(Wakeups& wakeups, Signal& signal)
    : wakeups_(wakeups), slot_(wakeups.signals_.insert(wakeups.signals_.end(), &signal)) {
  if (wakeups.listener_) return;
  wakeups.listener_.emplace(wakeups.notifier_, wakeups.scheduler_,
                            [&wakeups] { wakeups.OnRing(); });
}

Wakeups::Subscription::~Subscription() {
  wakeups_.signals_.erase(slot_);
  if (wakeups_.signals_.empty()) wakeups_.listener_.reset();
}

}  // namespace binrelay
