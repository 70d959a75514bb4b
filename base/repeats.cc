#include "base/repeats.h"

#include <utility>

#include "base/checksum.h"

namespace binrelay {

std::optional<std::uint64_t> RepeatFilter::Admit(const std::string& line, Instant now) {
  constexpr std::size_t kMostRemembered = 10'000;
  const std::lock_guard lock(mutex_);
  if (entries_.size() >= kMostRemembered) entries_.clear();
  Entry& entry = entries_[Xxh3(line)];
  if (now - std::exchange(entry.last_seen, now) >= kPause) entry.passes = 0;
  if (entry.passes >= kFreePasses && now - entry.last_passed < kPause) {
    ++entry.left_out;
    return std::nullopt;
  }
  ++entry.passes;
  entry.last_passed = now;
  return std::exchange(entry.left_out, 0);
}

}  // namespace binrelay
