#pragma once

#include <string>

namespace binrelay {

// One value as a dump or a SELECT gives it.
struct Datum {
  enum class Kind {
    kNull,
    kNumber,  // For an ENUM or a SET, its number.
    kText,    // In the character set that the inserter was told.
    kBytes,   // In the column's own.
  };

  Kind kind = Kind::kNull;
  std::string bytes;
};

}  // namespace binrelay
