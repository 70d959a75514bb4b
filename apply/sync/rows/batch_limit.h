#pragma once

#include <algorithm>
#include <cstddef>

namespace binrelay {

// How much SQL a batch may gather. It shrinks while batches fail, as on a link that drops each
// connection after so many bytes, and grows back while they commit.
class BatchLimit {
 public:
  static constexpr std::size_t kLargest = std::size_t{4} << 20;

  std::size_t bytes() const { return bytes_; }

  // Five calls lead from the largest batch to one transaction in each.
  void Shrink() {
    bytes_ = bytes_ <= kSmallest ? 0 : std::max(kSmallest, bytes_ / 8);
    commits_ = 0;
  }
  // Growth takes a run of commits without a failure.
  void OnFailure() { commits_ = 0; }
  void OnCommit() {
    if (++commits_ < kCommitsToGrow) return;
    bytes_ = std::clamp(bytes_ * 2, kSmallest, kLargest);
    commits_ = 0;
  }

 private:
  static constexpr std::size_t kSmallest = std::size_t{1} << 10;
  static constexpr unsigned kCommitsToGrow = 4;

  std::size_t bytes_ = kLargest;
  unsigned commits_ = 0;
};

}  // namespace binrelay
