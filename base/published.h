#pragma once

#include <memory>
#include <mutex>
#include <utility>

namespace binrelay {

// A value that its one owner replaces, and of which any thread may take an immutable snapshot.
template <class T>
class Published {
 public:
  std::shared_ptr<const T> Get() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }

  void Set(std::shared_ptr<const T> value) {
    const std::lock_guard lock(mutex_);
    value_.swap(value);  // The old value is freed after the lock is released.
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const T> value_;
};

}  // namespace binrelay
