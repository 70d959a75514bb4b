#pragma once

#include <deque>

#include "apply/server/waiter.h"

namespace binrelay {

// Workers, each with a thread and a waiter of its own.
class WorkerGroup {
 public:
  explicit WorkerGroup(std::size_t size) : waiters_(size) {}

  std::size_t size() const { return waiters_.size(); }
  // Outside Run(), the caller may use it, to open sessions for that worker.
  Waiter& waiter(std::size_t worker) { return waiters_[worker]; }

  // Runs `work` for each worker, and returns the first error, at which all others are cancelled.
  // Meanwhile `leader` waits, and calls `tick` a few times a second.
  Status Run(Waiter& leader, const std::function<Status(std::size_t worker)>& work,
             const std::function<void()>& tick);

 private:
  std::deque<Waiter> waiters_;
};

}  // namespace binrelay
