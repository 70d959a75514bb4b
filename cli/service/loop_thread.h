#pragma once

#include <thread>

#include "net/loop.h"

namespace binrelay {

// A loop and the thread that runs it. Before Start() and after Stop(), the loop is the caller's.
class LoopThread {
 public:
  explicit LoopThread(std::size_t worker_threads, WorkerPool::Priority priority = {})
      : loop_(worker_threads, priority) {}
  ~LoopThread() { Stop(); }

  Loop& loop() { return loop_; }

  void Start() {
    thread_ = std::thread([this] { loop_.Run(); });
  }

  void Stop() {
    if (!thread_.joinable()) return;
    loop_.Stop();
    thread_.join();
  }

 private:
  Loop loop_;
  std::thread thread_;
};

}  // namespace binrelay
