#pragma once

// What every unit test shares: checks of a Status or Result, and the loop of a property test.

#include <gtest/gtest.h>

#include <cstdlib>
#include <source_location>
#include <stdexcept>

#include "base/status.h"
#include "base/text.h"
#include "tests/support/random.h"

namespace binrelay::test {

// Ends the test on an error, also from inside a helper.
inline void Must(const Status& status, std::source_location at = std::source_location::current()) {
  if (status.ok()) return;
  ADD_FAILURE_AT(at.file_name(), static_cast<int>(at.line())) << status.ToString();
  throw std::runtime_error("the test cannot go on");
}

template <class T>
T Must(Result<T> result, std::source_location at = std::source_location::current()) {
  Must(result.status(), at);
  return *std::move(result);
}

// Whether a Status or Result is an error of this kind, whose message contains `words`.
template <class Outcome>
testing::AssertionResult Fails(const Outcome& outcome, Status::Code code,
                               std::string_view words = "") {
  const Status& status = StatusOf(outcome);
  if (status.code() == code && Contains(status.message(), words)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "it gives " << (status.ok() ? "OK" : status.ToString());
}

inline std::string Hex(std::string_view digits) { return FromHex(digits).value(); }

// Runs `property(seed)` for seeds 1 to `count`, and stops at the first that fails. In the
// environment, BINRELAY_SEED replays one seed and BINRELAY_SEEDS replaces the count.
template <class Property>
void ForEachSeed(std::uint64_t count, Property property) {
  const auto setting = [](const char* name) {
    const char* const text = std::getenv(name);
    return ParseUnsigned(text == nullptr ? "" : text);
  };
  const auto only = setting("BINRELAY_SEED");
  const std::uint64_t last = only.value_or(setting("BINRELAY_SEEDS").value_or(count));
  for (std::uint64_t seed = only.value_or(1); seed <= last && !testing::Test::HasFailure();
       ++seed) {
    SCOPED_TRACE("replay with BINRELAY_SEED=" + std::to_string(seed));
    property(seed);
  }
}

}  // namespace binrelay::test
