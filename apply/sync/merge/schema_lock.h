#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "apply/server/waiter.h"
#include "base/notifier.h"

namespace binrelay {

// A lock among the appliers of several sources. Those that write rows share it, and one that
// changes a table has it alone. Thread-safe.
class SchemaLock {
 public:
  // One applier's hold on it.
  class Holder {
   public:
    Holder(SchemaLock& lock, Waiter& waiter);
    Holder(const Holder&) = delete;
    Holder& operator=(const Holder&) = delete;
    ~Holder() { Unlock(); }

    // Lets go of it, and waits until no table is changing. Afterwards any may have changed.
    Status LockShared();
    void Unlock();
    // If so, its holder commits what it has sent, and calls LockShared() again.
    bool is_wanted() const { return lock_.waiting_ > 0; }
    // Runs `change` while no other applier writes, and then shares the lock again.
    Status Exclusively(const std::function<Status()>& change);

   private:
    SchemaLock& lock_;
    Waiter& waiter_;
    Notifier::Listener wake_up_;
    bool is_held_ = false;
  };

 private:
  std::mutex mutex_;
  std::size_t sharers_ = 0;
  std::atomic<std::size_t> waiting_ = 0;  // For it alone, or having it so.
  bool is_changing_ = false;
  Notifier notifier_;
};

}  // namespace binrelay
