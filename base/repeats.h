#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/time.h"

namespace binrelay {

// Keeps one failure from filling a log. Thread-safe.
class RepeatFilter {
 public:
  // A line passes this often, and then once in each pause, until it has not come for a pause.
  static constexpr std::uint64_t kFreePasses = 3;
  static constexpr Duration kPause = std::chrono::minutes(10);

  // Nothing if the line is to be left out, and otherwise how often it was since it last passed.
  std::optional<std::uint64_t> Admit(const std::string& line, Instant now);

 private:
  struct Entry {
    std::uint64_t passes = 0;
    std::uint64_t left_out = 0;
    Instant last_seen;
    Instant last_passed;
  };

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Entry> entries_;  // By the line's hash.
};

}  // namespace binrelay
