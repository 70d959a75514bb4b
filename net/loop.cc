#include "net/loop.h"

#include <uv.h>

#include <algorithm>

#include "net/tcp_transport.h"

namespace binrelay {
namespace {

constexpr std::size_t kReadBufferBytes = std::size_t{256} << 10;

std::shared_ptr<std::promise<void>> PromiseKeptOnRelease() {
  return {new std::promise<void>, [](std::promise<void>* promise) {
            std::unique_ptr<std::promise<void>>(promise)->set_value();
          }};
}

}  // namespace

struct Loop::Handles {
  uv_loop_t loop;
  uv_async_t posted;
  uv_timer_t alarm;  // Ends the wait for I/O when the earliest of our timers is due.
};

Loop::Loop(std::size_t worker_threads, WorkerPool::Priority priority)
    : handles_(std::make_unique<Handles>()),
      read_buffer_(kReadBufferBytes),
      work_ended_(PromiseKeptOnRelease()),
      workers_(std::make_unique<WorkerPool>(worker_threads, priority)) {
  // These fail only in a process that cannot open a few descriptors.
  if (uv_loop_init(uv()) != 0) std::abort();
  const auto on_posted = [](uv_async_t* async) { static_cast<Loop*>(async->data)->RunPosted(); };
  if (uv_async_init(uv(), &handles_->posted, on_posted) != 0) std::abort();
  handles_->posted.data = this;
  uv_timer_init(uv(), &handles_->alarm);
}

Loop::~Loop() {
  workers_.reset();
  network_workers_.reset();
  posted_.clear();
  uv_close(reinterpret_cast<uv_handle_t*>(&handles_->posted), nullptr);
  uv_close(reinterpret_cast<uv_handle_t*>(&handles_->alarm), nullptr);
  uv_run(uv(), UV_RUN_DEFAULT);  // Lets closed sockets free themselves.
  uv_loop_close(uv());
}

uv_loop_t* Loop::uv() { return &handles_->loop; }

void Loop::Run() {
  RunWhile([this] { return !stopped_; });
  stopped_ = false;
}

void Loop::Stop() {
  Post([this] { stopped_ = true; });
}

void Loop::RunWhile(const std::function<bool()>& condition) {
  // libuv may fire the alarm before it polls. Stopping keeps that poll from then blocking.
  const auto on_alarm = [](uv_timer_t* alarm) { uv_stop(alarm->loop); };
  while (condition()) {
    const Instant next = timers_.Earliest();
    const Instant now = Now();
    if (next > now && next != kNever) {
      const auto wait = std::chrono::ceil<std::chrono::milliseconds>(next - now).count();
      uv_update_time(uv());
      uv_timer_start(&handles_->alarm, on_alarm, static_cast<std::uint64_t>(wait), 0);
    }
    uv_run(uv(), next <= now ? UV_RUN_NOWAIT : UV_RUN_ONCE);
    timers_.RunDue(Now());
  }
}

Instant Loop::Now() {
  return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
}

WallTime Loop::WallNow() { return WallClockNow(); }

std::unique_ptr<Timer> Loop::NewTimer(std::function<void()> on_expiry) {
  return timers_.NewTimer(std::move(on_expiry));
}

void Loop::Offload(std::function<void()> work, std::function<void()> done) {
  Submit(*workers_, std::move(work), std::move(done));
}

void Loop::OffloadNetworkWork(std::function<void()> work, std::function<void()> done) {
  constexpr std::size_t kThreads = 8;
  if (network_workers_ == nullptr) {
    network_workers_ = std::make_unique<WorkerPool>(kThreads, WorkerPool::Priority::kBackground);
  }
  Submit(*network_workers_, std::move(work), std::move(done));
}

void Loop::Submit(WorkerPool& workers, std::function<void()> work, std::function<void()> done) {
  workers.Submit(
      [this, ended = work_ended_, work = std::move(work), done = std::move(done)]() mutable {
        std::exchange(work, nullptr)();  // What it holds is released before the loop goes on.
        Post(std::move(done));
      });
}

std::future<void> Loop::EndOfOffloadedWork() {
  return std::exchange(work_ended_, PromiseKeptOnRelease())->get_future();
}

void Loop::Post(std::function<void()> call) {
  {
    const std::lock_guard lock(mutex_);
    posted_.push_back(std::move(call));
  }
  uv_async_send(&handles_->posted);
}

void Loop::RunPosted() {
  std::vector<std::function<void()>> calls;
  {
    const std::lock_guard lock(mutex_);
    calls.swap(posted_);
  }
  for (const auto& call : calls) call();
}

std::unique_ptr<Transport> Loop::Connect(const Address& address) {
  return ConnectTcp(*this, address);
}

}  // namespace binrelay
