#include "apply/server/waiter.h"

namespace binrelay {

Status Waiter::Until(const std::function<bool()>& done, Instant deadline) {
  bool expired = false;
  const std::unique_ptr<Timer> alarm = loop_.NewTimer([&expired] { expired = true; });
  alarm->Set(deadline);
  loop_.RunWhile([&] { return !cancelled_ && !expired && !done(); });
  return cancelled_ ? Status::Io("binrelay is stopping") : Status::Ok();
}

Status Waiter::Poll() {
  return Until([] { return false; }, Instant::min());
}

void Waiter::Cancel() {
  cancelled_ = true;
  loop_.Post([] {});
}

}  // namespace binrelay
