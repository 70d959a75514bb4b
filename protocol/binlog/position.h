#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace binrelay {

// A byte offset in one kind of file. Offsets of different kinds do not mix.
template <class Tag>
struct Offset {
  std::uint64_t value = 0;

  friend constexpr auto operator<=>(Offset, Offset) = default;
  friend constexpr Offset operator+(Offset at, std::uint64_t bytes) { return {at.value + bytes}; }
  friend constexpr std::uint64_t operator-(Offset end, Offset start) {
    return end.value - start.value;
  }
  constexpr Offset& operator+=(std::uint64_t bytes) { return *this = *this + bytes; }
};

// An offset in a binlog file, as a replica counts it.
using FilePos = Offset<struct FilePosTag>;

inline constexpr std::string_view kBinlogMagic = "\376bin";
inline constexpr FilePos kFirstEventPos{kBinlogMagic.size()};

struct Position {
  std::string file;
  FilePos offset = kFirstEventPos;

  // From and to "binlog.000007:5120".
  static std::optional<Position> Parse(std::string_view text);
  std::string ToString() const;

  friend bool operator==(const Position&, const Position&) = default;
};

// Whether a source's name for a binlog is safe to store, log and use as a file name.
bool IsValidBinlogName(std::string_view name);

// The name that the server gives to the file after this one, if the name ends in a number.
std::optional<std::string> NextBinlogName(std::string_view name);

// Orders positions of one server by file number, then offset. Names with different stems are
// unordered.
std::partial_ordering ComparePositions(const Position& a, const Position& b);

}  // namespace binrelay
