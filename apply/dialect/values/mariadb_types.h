#pragma once

// MariaDB's UUID, INET6 and INET4. The binlog has them as BINARY, and other servers keep them as
// text.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace binrelay {

struct MariaDbType {
  std::string_view name;
  std::size_t bytes = 0;
  std::size_t longest_text = 0;

  static std::optional<MariaDbType> Named(std::string_view name);
  // As MariaDB prints it. The binlog leaves out the zeros at a value's end.
  std::string Text(Bytes logged) const;
};

}  // namespace binrelay
