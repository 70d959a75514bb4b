#pragma once

#include <bitset>
#include <optional>
#include <string>

namespace binrelay::schema {

// The bytes that the digits of b'...' stand for. Zeros in front fill the first byte.
inline std::optional<std::string> FromBits(std::string bits) {
  if (bits.find_first_not_of("01") != std::string::npos) return std::nullopt;
  bits.insert(0, (8 - bits.size() % 8) % 8, '0');
  std::string bytes;
  for (std::size_t at = 0; at < bits.size(); at += 8) {
    bytes += static_cast<char>(std::bitset<8>(bits, at, 8).to_ulong());
  }
  return bytes;
}

}  // namespace binrelay::schema
