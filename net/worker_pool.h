#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace binrelay {

// Threads for one loop's blocking work. libuv's own pool serves the whole process, where a sync
// would queue behind every reader's decompression.
class WorkerPool {
 public:
  // Background threads give way to the others when cores are short.
  enum class Priority { kUsual, kBackground };

  WorkerPool(std::size_t threads, Priority priority);
  // Waits for the jobs that have started, and drops the rest.
  ~WorkerPool();

  void Submit(std::function<void()> job);

 private:
  void Work(Priority priority);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace binrelay
