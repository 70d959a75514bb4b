#include "proxy/server/wakeups.h"

namespace binrelay {

Wakeups::Subscription::Subscription(Wakeups& wakeups, Signal& signal)
    : wakeups_(wakeups), slot_(wakeups.signals_.insert(wakeups.signals_.end(), &signal)) {
  if (wakeups.listener_) return;
  wakeups.listener_.emplace(wakeups.bell_, wakeups.scheduler_, [&signals = wakeups.signals_] {
    for (Signal* subscriber : signals) subscriber->Notify();
  });
}

Wakeups::Subscription::~Subscription() {
  wakeups_.signals_.erase(slot_);
  if (wakeups_.signals_.empty()) wakeups_.listener_.reset();
}

}  // namespace binrelay
