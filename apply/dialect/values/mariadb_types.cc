#include "apply/dialect/values/mariadb_types.h"

#include <fmt/core.h>

#include <array>
#include <cstdint>

#include "base/text.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

constexpr auto kMariaDbTypes =
    std::to_array<MariaDbType>({{"uuid", 16, 36}, {"inet6", 16, 39}, {"inet4", 4, 15}});

// A table keeps some UUIDs with their groups reversed, but the binlog has all in printed order.
std::string UuidText(Bytes bytes) {
  const std::string hex = ToLower(ToHex(bytes));
  return fmt::format("{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4),
                     hex.substr(16, 4), hex.substr(20));
}

std::string Inet4Text(Bytes bytes) {
  const auto at = [bytes](std::size_t i) { return BigEndian(bytes.substr(i, 1)); };
  return fmt::format("{}.{}.{}.{}", at(0), at(1), at(2), at(3));
}

// Unlike inet_ntop(), MariaDB writes "::" even for a single group of zeros.
std::string Inet6Text(Bytes bytes) {
  constexpr std::size_t kGroups = 8;
  const auto group = [bytes](std::size_t i) { return BigEndian(bytes.substr(2 * i, 2)); };
  std::size_t gap = 0, gap_length = 0;
  for (std::size_t i = 0, zeros = 0; i < kGroups; ++i) {
    zeros = group(i) == 0 ? zeros + 1 : 0;
    if (zeros <= gap_length) continue;
    gap = i + 1 - zeros;
    gap_length = zeros;
  }
  if (gap == 0 && gap_length == 6) return "::" + Inet4Text(bytes.substr(12));
  if (gap == 0 && gap_length == 5 && group(5) == 0xffff) {
    return "::ffff:" + Inet4Text(bytes.substr(12));
  }
  const auto groups = [&group](std::size_t begin, std::size_t end) {
    std::string text;
    for (std::size_t i = begin; i < end; ++i) {
      text += fmt::format("{}{:x}", i == begin ? "" : ":", group(i));
    }
    return text;
  };
  if (gap_length == 0) return groups(0, kGroups);
  return groups(0, gap) + "::" + groups(gap + gap_length, kGroups);
}

}  // namespace

std::optional<MariaDbType> MariaDbType::Named(std::string_view name) {
  for (const MariaDbType& type : kMariaDbTypes) {
    if (type.name == name) return type;
  }
  return std::nullopt;
}

std::string MariaDbType::Text(Bytes logged) const {
  std::string value(logged);
  value.resize(bytes, '\0');
  return name == "uuid" ? UuidText(value) : name == "inet6" ? Inet6Text(value) : Inet4Text(value);
}

}  // namespace binrelay
