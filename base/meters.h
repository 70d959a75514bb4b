#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/time.h"

namespace binrelay {

using Counter = std::atomic<std::uint64_t>;

// Counts durations by size. Any thread may add and read.
class Histogram {
 public:
  static constexpr auto kUpperSeconds = std::to_array(
      {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0});

  void Add(Duration time) {
    std::size_t bucket = 0;
    while (bucket < kUpperSeconds.size() && Seconds(time) > kUpperSeconds[bucket]) ++bucket;
    ++counts_[bucket];
    microseconds_ += time.count();
  }

  // Of those above the bound before. The last bucket has no bound.
  std::uint64_t count(std::size_t bucket) const { return counts_[bucket]; }
  Duration sum() const { return Duration(microseconds_); }

 private:
  std::array<Counter, kUpperSeconds.size() + 1> counts_{};
  std::atomic<Duration::rep> microseconds_ = 0;
};

}  // namespace binrelay
