#include "cli/commands/stop_signal.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/thread_name.h"
#include "cli/signals.h"

namespace binrelay {

struct StopSignal::State {
  Duration patience;
  sigset_t signals = BlockSignals({SIGTERM, SIGINT});
  std::atomic<bool> has_come = false;
  std::mutex mutex;
  std::condition_variable changed;
  bool is_idle = false;
};

StopSignal::StopSignal(Duration patience) : state_(std::make_shared<State>()) {
  state_->patience = patience;
}

void StopSignal::Watch(std::function<void()> clean_up) {
  std::thread([state = state_, clean_up = std::move(clean_up)] {
    NameThisThread("clean-up");
    int received = 0;
    sigwait(&state->signals, &received);
    std::unique_lock lock(state->mutex);
    state->has_come = true;
    state->changed.wait_for(lock, state->patience, [&state] { return state->is_idle; });
    clean_up();
    std::_Exit(128 + received);
  }).detach();
}

bool StopSignal::has_come() const { return state_->has_come; }

void StopSignal::WhileIdle(const std::function<void()>& wait) const {
  const auto become = [this](bool is_idle) {
    std::unique_lock lock(state_->mutex);
    state_->is_idle = is_idle || has_come();
    state_->changed.notify_all();
    state_->changed.wait(lock, [this] { return !has_come(); });
  };
  become(true);
  wait();
  become(false);
}

}  // namespace binrelay
