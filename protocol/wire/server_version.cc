#include "protocol/wire/server_version.h"

#include "base/text.h"

namespace binrelay {

unsigned VersionNumber(std::string_view version) {
  const auto parts = Split(Split(version, '-').front(), '.');
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    number = number * 100 + (i < parts.size() ? ParseUnsigned(parts[i]).value_or(0) : 0);
  }
  return static_cast<unsigned>(number);
}

}  // namespace binrelay
