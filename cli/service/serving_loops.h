#pragma once

#include <deque>

#include "cli/service/loop_thread.h"

namespace binrelay {

// The running threads that serve consumers. Each of them serves every ServingPort.
class ServingLoops {
 public:
  explicit ServingLoops(std::size_t count);

  std::size_t size() const { return threads_.size(); }
  LoopThread& operator[](std::size_t index) { return threads_[index]; }

 private:
  std::deque<LoopThread> threads_;
};

}  // namespace binrelay
