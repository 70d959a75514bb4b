#include "base/notifier.h"

namespace binrelay {

Notifier::Listener::Listener(Notifier& notifier, Scheduler& scheduler,
                             std::function<void()> on_change)
    : notifier_(notifier), scheduler_(scheduler) {
  state_->on_change = std::move(on_change);
  const std::lock_guard lock(notifier_.mutex_);
  notifier_.listeners_.push_back(this);
}

Notifier::Listener::~Listener() {
  const std::lock_guard lock(notifier_.mutex_);
  std::erase(notifier_.listeners_, this);
}

void Notifier::Notify() {
  const std::lock_guard lock(mutex_);
  for (Listener* listener : listeners_) {
    if (listener->state_->pending.exchange(true)) continue;
    listener->scheduler_.Post([alive = std::weak_ptr<Listener::State>(listener->state_)] {
      if (const auto state = alive.lock()) {
        state->pending = false;
        state->on_change();
      }
    });
  }
}

}  // namespace binrelay
