#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "base/scheduler.h"

namespace binrelay {

// The timers of one Scheduler, in the order that they expire. It must outlive them.
class TimerQueue {
 public:
  std::unique_ptr<Timer> NewTimer(std::function<void()> on_expiry);

  Instant Earliest() const { return due_.empty() ? kNever : due_.begin()->first.first; }
  // Timers that are set meanwhile wait for the next call, so that none can starve the loop.
  void RunDue(Instant now);

 private:
  class Entry;
  using Key = std::pair<Instant, std::uint64_t>;  // The number keeps equal times in order.
  using Due = std::map<Key, Entry*>;

  Due due_;
  std::uint64_t next_number_ = 0;
  Instant last_run_ = Instant::min();
};

}  // namespace binrelay
