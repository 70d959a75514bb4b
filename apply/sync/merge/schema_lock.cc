#include "apply/sync/merge/schema_lock.h"

namespace binrelay {

SchemaLock::Holder::Holder(SchemaLock& schema_lock, Waiter& waiter)
    : lock_(schema_lock), waiter_(waiter), wake_up_(schema_lock.notifier_, waiter.loop(), [] {}) {}

Status SchemaLock::Holder::Take() {
  Rise();
  return waiter_.Until([this] {
    const std::lock_guard lock(lock_.mutex_);
    is_taken_ = lock_.waiting_ == 0;
    lock_.sharers_ += is_taken_ ? 1 : 0;
    return is_taken_;
  });
}

Status SchemaLock::Holder::Alone(const std::function<Status()>& change) {
  ++lock_.waiting_;
  Rise();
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
  return outcome.ok() ? Take() : outcome;
}

void SchemaLock::Holder::Rise() {
  {
    const std::lock_guard lock(lock_.mutex_);
    if (std::exchange(is_taken_, false)) --lock_.sharers_;
  }
  lock_.notifier_.Notify();
}

SchemaLock::Pending SchemaLock::pending() const {
  const std::lock_guard lock(mutex_);
  return pending_;
}

void SchemaLock::SetPending(const TableName& table, std::vector<std::string> shards) {
  const std::lock_guard lock(mutex_);
  pending_[table] = std::move(shards);
  if (pending_[table].empty()) pending_.erase(table);
}

}  // namespace binrelay
