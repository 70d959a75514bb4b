#pragma once

#include <future>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "base/thread_name.h"
#include "net/loop.h"

namespace binrelay {

// A loop and the thread that runs it. Before Start() and after Stop(), the loop is the caller's.
class LoopThread {
 public:
  explicit LoopThread(std::size_t worker_threads, WorkerPool::Priority priority = {})
      : loop_(worker_threads, priority) {}
  ~LoopThread() { Stop(); }

  Loop& loop() { return loop_; }

  void Start(std::string name) {
    thread_ = std::thread([this, name = std::move(name)] {
      NameThisThread(name);
      loop_.Run();
    });
  }

  // Runs `call` on the loop, which must have been started, and returns its result.
  template <class Call>
  auto Run(Call call) {
    const auto task = std::make_shared<std::packaged_task<decltype(call())()>>(std::move(call));
    auto result = task->get_future();
    loop_.Post([task] { (*task)(); });
    return result.get();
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
