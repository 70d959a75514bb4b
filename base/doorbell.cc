#include "base/doorbell.h"

namespace binrelay {

Doorbell::Listener::Listener(Doorbell& bell, Scheduler& scheduler, std::function<void()> on_ring)
    : bell_(bell), scheduler_(scheduler) {
  state_->on_ring = std::move(on_ring);
  const std::lock_guard lock(bell_.mutex_);
  bell_.listeners_.push_back(this);
}

Doorbell::Listener::~Listener() {
  const std::lock_guard lock(bell_.mutex_);
  std::erase(bell_.listeners_, this);
}

void Doorbell::Ring() {
  const std::lock_guard lock(mutex_);
  for (Listener* listener : listeners_) {
    if (listener->state_->pending.exchange(true)) continue;
    listener->scheduler_.Post([alive = std::weak_ptr<Listener::State>(listener->state_)] {
      if (const auto state = alive.lock()) {
        state->pending = false;
        state->on_ring();
      }
    });
  }
}

}  // namespace binrelay
