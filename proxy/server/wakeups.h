#pragma once

#include <list>
#include <optional>

#include "base/notifier.h"
#include "base/scheduler.h"

namespace binrelay {

// Passes a Notifier's changes on to any number of one loop's coroutines, for one wake-up of that
// loop. With many subscribers the wake-ups are throttled, so that each sends several commits with
// one system call.
class Wakeups {
 public:
  Wakeups(Notifier& notifier, Scheduler& scheduler);

  // While it lives, each change notifies `signal`.
  class Subscription {
   public:
    Subscription(Wakeups& wakeups, Signal& signal);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

   private:
    Wakeups& wakeups_;
    std::list<Signal*>::iterator slot_;
  };

 private:
  void OnChange();

  Notifier& notifier_;
  Scheduler& scheduler_;
  std::list<Signal*> signals_;
  Instant next_wakeup_;
  std::unique_ptr<Timer> deferred_wakeup_;
  std::optional<Notifier::Listener> listener_;  // Only while there are signals.
};

}  // namespace binrelay
