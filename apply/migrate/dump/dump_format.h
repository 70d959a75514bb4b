#pragma once

#include <string>

namespace binrelay {

// What a dump does not record of how it was made.
struct DumpFormat {
  bool backslash_escapes = true;
  std::string csv_separator;  // Empty to find it in the header.
  bool csv_has_header = true;
  std::string csv_null = "\\N";
};

}  // namespace binrelay
