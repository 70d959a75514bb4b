#include "apply/sync/merge/schema_lock.h"

namespace binrelay {

SchemaLock::Holder::Holder(SchemaLock& lock, Waiter& waiter)
    : lock_(lock), waiter_(waiter), wake_up_(lock.notifier_, waiter.loop(), [] {}) {}

Status SchemaLock::Holder::LockShared() {
  Unlock();
  return waiter_.Until([this] {
    const std::lock_guard lock(lock_.mutex_);
    is_held_ = lock_.waiting_ == 0;
    lock_.sharers_ += is_held_ ? 1 : 0;
    return is_held_;
  });
}

Status SchemaLock::Holder::Exclusively(const std::function<Status()>& change) {
  ++lock_.waiting_;
  Unlock();
  bool is_alone = false;
  Status outcome = waiter_.Until([&] {
    const std::lock_guard lock(lock_.mutex_);
    is_alone = lock_.sharers_ == 0 && !std::exchange(lock_.is_changing_, true);
    return is_alone;
  });
  if (outcome.ok()) outcome = change();
  {
    const std::lock_guard lock(lock_.mutex_);
    if (is_alone) lock_.is_changing_ = false;
    --lock_.waiting_;
  }
  lock_.notifier_.Notify();
  return outcome.ok() ? LockShared() : outcome;
}

void SchemaLock::Holder::Unlock() {
  {
    const std::lock_guard lock(lock_.mutex_);
    if (std::exchange(is_held_, false)) --lock_.sharers_;
  }
  lock_.notifier_.Notify();
}

}  // namespace binrelay
