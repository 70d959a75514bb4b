#include "tests/support/random.h"

#include <array>

#include "base/bytes.h"

namespace binrelay::test {

// SplitMix64, whose sequences are unrelated even for neighbouring seeds.
std::uint64_t Random::Next() {
  std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

std::string Random::Noise(std::size_t size) {
  std::string noise;
  while (noise.size() < size) ByteWriter(noise).U64(Next());
  noise.resize(size);
  return noise;
}

std::string Random::Text(std::size_t size) {
  constexpr std::array kWords = {"order ",   "paid ",   "shipped ", "north ", "street ", "blue ",
                                 "invoice ", "parcel ", "refund ",  "large ", "of ",     "the "};
  std::string text;
  while (text.size() < size) text += OneIn(8) ? std::to_string(Below(10'000)) : Pick(kWords);
  text.resize(size);
  return text;
}

}  // namespace binrelay::test
