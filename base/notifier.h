#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/scheduler.h"

namespace binrelay {

// Tells other loops that something has changed. Notifications that come close together arrive as
// one.
class Notifier {
 public:
  class Listener {
   public:
    // `on_change` runs on the scheduler's loop, where the listener is also made and destroyed.
    Listener(Notifier& notifier, Scheduler& scheduler, std::function<void()> on_change);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

   private:
    friend class Notifier;
    struct State {
      std::function<void()> on_change;
      std::atomic<bool> pending = false;
    };

    Notifier& notifier_;
    Scheduler& scheduler_;
    std::shared_ptr<State> state_ = std::make_shared<State>();
  };

  // Any thread may call it.
  void Notify();

 private:
  std::mutex mutex_;
  std::vector<Listener*> listeners_;
};

}  // namespace binrelay
