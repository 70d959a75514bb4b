#pragma once

#include <atomic>

#include "net/loop.h"

namespace binrelay {

// Lets one thread be written as plain blocking code, while all its connections make progress
// whenever it waits for any of them.
class Waiter {
 public:
  Loop& loop() { return loop_; }

  // Returns also at `deadline`. Fails once cancelled.
  Status Until(const std::function<bool()>& done, Instant deadline = kNever);
  // Does what can be done without waiting.
  Status Poll();

  // T is a Status or a Result.
  template <class T>
  T Await(Task<T> task) {
    task.Start();
    TRY(Until([&task] { return task.done(); }));
    return task.TakeResult();
  }

  // Any thread may call these two.
  void Cancel();
  bool cancelled() const { return cancelled_; }

 private:
  Loop loop_{0};
  std::atomic<bool> cancelled_ = false;
};

}  // namespace binrelay
