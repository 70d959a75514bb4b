#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>

namespace binrelay::harness {

// A place in a server's binlog.
struct BinlogStatus {
  std::string file;
  std::uint64_t position = 0;
  std::string gtid_set;  // Of everything before the place, in the form of CanonicalGtidSet().

  bool operator==(const BinlogStatus&) const = default;
};

std::ostream& operator<<(std::ostream& out, const BinlogStatus& status);

// Drops white space and sorts the comma-separated parts, in which servers differ.
std::string CanonicalGtidSet(std::string text);

}  // namespace binrelay::harness
