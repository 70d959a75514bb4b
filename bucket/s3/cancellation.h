#pragma once

#include <condition_variable>
#include <mutex>

#include "base/time.h"
#include "bucket/bucket.h"

namespace binrelay::s3 {

// Tells the threads that are blocked in a bucket's calls to give up, for good.
class Cancellation {
 public:
  void Cancel() {
    const std::scoped_lock lock(mutex_);
    is_cancelled_ = true;
    changed_.notify_all();
  }

  // An error once cancelled.
  Status Check() const {
    const std::scoped_lock lock(mutex_);
    return is_cancelled_ ? Status(kArchiveUnreachable, "the request was cancelled") : Status::Ok();
  }

  Status Sleep(Duration duration) const {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, duration, [this] { return is_cancelled_; });
    lock.unlock();
    return Check();
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  bool is_cancelled_ = false;
};

}  // namespace binrelay::s3
