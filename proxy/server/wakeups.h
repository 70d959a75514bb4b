#pragma once

#include <list>
#include <optional>

#include "base/doorbell.h"
#include "base/scheduler.h"

namespace binrelay {

// Passes a doorbell on to any number of one loop's coroutines, for one wake-up of that loop.
class Wakeups {
 public:
  Wakeups(Doorbell& bell, Scheduler& scheduler) : bell_(bell), scheduler_(scheduler) {}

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
  Doorbell& bell_;
  Scheduler& scheduler_;
  std::list<Signal*> signals_;
  std::optional<Doorbell::Listener> listener_;  // Only while there are signals.
};

}  // namespace binrelay
