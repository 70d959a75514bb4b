#pragma once

#include <list>
#include <optional>

#include "base/notifier.h"
#include "base/scheduler.h"

namespace binrelay {

// Passes a doorbell on to any number of one loop's coroutines, for one wake-up of that loop.
// A crowd of them is woken less often, so that each sends several commits with one system call.
class Wakeups {
 public:
  Wakeups(Notifier& notifier, Scheduler& scheduler);

  // While it lives, each ring notifies `signal`.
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
  void OnRing();

  Notifier& notifier_;
  Scheduler& scheduler_;
  std::list<Signal*> signals_;
  Instant next_round_;
  std::unique_ptr<Timer> late_round_;
  std::optional<Notifier::Listener> listener_;  // Only while there are signals.
};

}  // namespace binrelay
