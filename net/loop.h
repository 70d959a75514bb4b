#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/timer_queue.h"
#include "net/transport.h"
#include "net/worker_pool.h"

struct uv_loop_s;

namespace binrelay {

// The real Scheduler and Network: a libuv loop with threads for its blocking work. It must outlive
// all that was made with it. One thread at a time may use it, except for Post() and Stop().
class Loop final : public Scheduler, public Network {
 public:
  explicit Loop(std::size_t worker_threads, WorkerPool::Priority priority = {});
  ~Loop() override;

  Runtime runtime() { return {*this, *this}; }

  // Runs until Stop().
  void Run();
  void Stop();

  // Checks `condition` before each turn. A turn ends after anything has happened.
  void RunWhile(const std::function<bool()>& condition);
  template <class T>
  T RunUntilDone(Task<T> task) {
    task.Start();
    RunWhile([&] { return !task.done(); });
    return task.TakeResult();
  }

  Instant Now() override;
  WallTime WallNow() override;
  std::unique_ptr<Timer> NewTimer(std::function<void()> on_expiry) override;
  void Offload(std::function<void()> work, std::function<void()> done) override;
  void OffloadNetworkWork(std::function<void()> work, std::function<void()> done) override;
  void Post(std::function<void()> call) override;
  std::unique_ptr<Transport> Connect(const Address& address) override;

  // Becomes ready once all the work that has been offloaded so far has ended.
  std::future<void> EndOfOffloadedWork();

  // For the sockets on this loop.
  uv_loop_s* uv();
  std::span<char> read_buffer() { return read_buffer_; }

 private:
  struct Handles;

  void Submit(WorkerPool& workers, std::function<void()> work, std::function<void()> done);
  void RunPosted();

  std::unique_ptr<Handles> handles_;
  TimerQueue timers_;
  std::vector<char> read_buffer_;
  bool stopped_ = false;

  std::mutex mutex_;
  std::vector<std::function<void()>> posted_;

  // Each job holds it, and the last to let go of it keeps the promise.
  std::shared_ptr<std::promise<void>> work_ended_;
  std::unique_ptr<WorkerPool> workers_;
  std::unique_ptr<WorkerPool> network_workers_;  // Started on first use.
};

}  // namespace binrelay
