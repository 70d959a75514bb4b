#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/scheduler.h"

namespace binrelay {

// Tells other loops that something has changed. Rings that come close together are heard as one.
class Doorbell {
 public:
  class Listener {
   public:
    // `on_ring` runs on the scheduler's loop, where the listener is also made and destroyed.
    Listener(Doorbell& bell, Scheduler& scheduler, std::function<void()> on_ring);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

   private:
    friend class Doorbell;
    struct State {
      std::function<void()> on_ring;
      std::atomic<bool> pending = false;
    };

    Doorbell& bell_;
    Scheduler& scheduler_;
    std::shared_ptr<State> state_ = std::make_shared<State>();
  };

  // Any thread may ring.
  void Ring();

 private:
  std::mutex mutex_;
  std::vector<Listener*> listeners_;
};

}  // namespace binrelay
