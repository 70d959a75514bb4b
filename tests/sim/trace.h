#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "tests/support/sim_scheduler.h"

namespace binrelay::test {

struct Outcome {
  std::string failure;       // The first broken check. Empty if all held.
  std::uint64_t digest = 0;  // Of everything that happened, and when.
  std::map<std::string, std::uint64_t, std::less<>> counts;  // How often each thing happened.
};

// The record of one simulated run.
class Trace {
 public:
  Trace(const SimClock& clock, bool verbose) : clock_(clock), verbose_(verbose) {}

  // Counts `what`. The detail is for a person who replays the run.
  void Note(std::string_view what, std::string_view detail = "");
  // For what is too frequent to note.
  void Mix(std::uint64_t value);
  void Fail(const std::string& why);

  bool failed() const { return !outcome_.failure.empty(); }
  const Outcome& outcome() const { return outcome_; }

 private:
  const SimClock& clock_;
  bool verbose_;
  Outcome outcome_;
};

}  // namespace binrelay::test
