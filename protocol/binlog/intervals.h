#pragma once

#include <cstdint>
#include <vector>

namespace binrelay {

// A set of integers, kept as sorted runs that neither touch nor overlap.
class Intervals {
 public:
  struct Run {
    std::uint64_t first;
    std::uint64_t last;  // Inclusive.
    friend bool operator==(Run, Run) = default;
  };

  bool empty() const { return runs_.empty(); }
  const std::vector<Run>& runs() const { return runs_; }

  void Add(Run run);
  bool Contains(Run run) const;
  Intervals Minus(const Intervals& other) const;

  friend bool operator==(const Intervals&, const Intervals&) = default;

 private:
  std::vector<Run> runs_;
};

}  // namespace binrelay
