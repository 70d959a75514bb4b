#include "net/worker_pool.h"

#include <unistd.h>

#include "base/thread_name.h"

namespace binrelay {

WorkerPool::WorkerPool(std::size_t threads, Priority priority) {
  while (threads_.size() < threads) threads_.emplace_back([this, priority] { Work(priority); });
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::Submit(std::function<void()> job) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  changed_.notify_one();
}

void WorkerPool::Work(Priority priority) {
  constexpr int kNiceness = 5;
  NameThisThread(priority == Priority::kBackground ? "read-worker" : "io-worker");
  if (priority == Priority::kBackground)
    std::ignore = nice(kNiceness);  // On Linux, of this thread.
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
  }
}

}  // namespace binrelay
