#pragma once

// Coroutines let a protocol be written as the sequence that it is, while it stays a state machine
// that some loop drives. A coroutine and all that it awaits run on one thread.

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace binrelay {

// A coroutine that yields a T. It does nothing until it is started or awaited. Destroying the Task
// cancels it: its locals are destroyed where it last waited, so RAII releases what it held.
// References passed to a coroutine must outlive its Task.
template <class T>
class [[nodiscard]] Task {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct ResumeAwaiter : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle finished) noexcept {
      return finished.promise().awaiter;
    }
  };

  struct promise_type {
    // Without a constructor, the members below would be filled from the coroutine's arguments.
    promise_type() = default;

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    ResumeAwaiter final_suspend() noexcept { return {}; }
    void return_value(T value) { result.emplace(std::move(value)); }
    void unhandled_exception() { std::terminate(); }

    bool started = false;
    std::coroutine_handle<> awaiter = std::noop_coroutine();
    std::optional<T> result;
  };

  Task() = default;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  // Runs the coroutine up to its first wait. From then on it proceeds beside the caller.
  void Start() {
    if (!std::exchange(handle_.promise().started, true)) handle_.resume();
  }
  bool done() const { return handle_.done(); }
  T TakeResult() { return *std::move(handle_.promise().result); }

  // Starting here, not by symmetric transfer, keeps the stack flat in a loop over tasks that never
  // wait, also in builds without tail calls.
  bool await_ready() {
    Start();
    return done();
  }
  void await_suspend(std::coroutine_handle<> awaiter) { handle_.promise().awaiter = awaiter; }
  T await_resume() { return TakeResult(); }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace binrelay
