#include "proxy/server/wakeups.h"

namespace binrelay {

Wakeups::Wakeups(Notifier& notifier, Scheduler& scheduler)
    : notifier_(notifier),
      scheduler_(scheduler),
      deferred_wakeup_(scheduler.NewTimer([this] { OnChange(); })) {}

// A small send takes about a fifth of the pause, so many readers leave the loop mostly idle.
void Wakeups::OnChange() {
  constexpr Duration kPausePerSubscriber = std::chrono::microseconds(80);
  constexpr std::size_t kFewestToThrottle = 16;
  const Instant now = scheduler_.Now();
  if (signals_.size() >= kFewestToThrottle && now < next_wakeup_)
    return deferred_wakeup_->Set(next_wakeup_);
  next_wakeup_ = now + kPausePerSubscriber * std::ssize(signals_);
  for (Signal* subscriber : signals_) subscriber->Notify();
}

Wakeups::Subscription::Subscription(Wakeups& wakeups, Signal& signal)
    : wakeups_(wakeups), slot_(wakeups.signals_.insert(wakeups.signals_.end(), &signal)) {
  if (wakeups.listener_) return;
  wakeups.listener_.emplace(wakeups.notifier_, wakeups.scheduler_,
                            [&wakeups] { wakeups.OnChange(); });
}

Wakeups::Subscription::~Subscription() {
  wakeups_.signals_.erase(slot_);
  if (wakeups_.signals_.empty()) wakeups_.listener_.reset();
}

}  // namespace binrelay
