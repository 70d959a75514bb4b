#include "tests/sim/trace.h"

#include <fmt/core.h>

#include "base/checksum.h"

namespace binrelay::test {

void Trace::Note(std::string_view what, std::string_view detail) {
  if (failed()) return;
  ++outcome_.counts[std::string(what)];
  Mix(Xxh3(what) ^ Xxh3(detail));
  if (verbose_)
    fmt::print("{:.6f} {}  {}\n", Seconds(clock_.Now().time_since_epoch()), what, detail);
}

void Trace::Mix(std::uint64_t value) {
  const auto now = static_cast<std::uint64_t>(clock_.Now().time_since_epoch().count());
  outcome_.digest = Random(outcome_.digest ^ value).Next() + now;
}

void Trace::Fail(const std::string& why) {
  if (failed()) return;
  Note("FAILED", why);
  outcome_.failure = why;
}

}  // namespace binrelay::test
