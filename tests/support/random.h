#pragma once

#include <cstdint>
#include <iterator>
#include <string>

namespace binrelay::test {

// Draws that a seed alone decides, with any compiler and standard library. Two draws must not be
// arguments of one call, since compilers evaluate those in different orders.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t Next();
  std::uint64_t Below(std::uint64_t limit) { return Next() % limit; }
  // Both ends are included.
  std::uint64_t Between(std::uint64_t low, std::uint64_t high) {
    return low + Below(high - low + 1);
  }
  // Never true for 0.
  bool OneIn(std::uint64_t odds) { return odds != 0 && Below(odds) == 0; }
  template <class Range>
  const auto& Pick(const Range& choices) {
    return choices[Below(std::size(choices))];
  }

  // Bytes that do not compress, and words that do.
  std::string Noise(std::size_t size);
  std::string Text(std::size_t size);

 private:
  std::uint64_t state_;
};

}  // namespace binrelay::test
