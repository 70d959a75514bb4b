#include "base/wording.h"

#include <fmt/core.h>

namespace binrelay {

std::string Abbreviate(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  const auto start_of_character = [text](std::size_t at) {
    for (int steps = 0; steps < 3 && (text[at] & 0xc0) == 0x80; ++steps) --at;
    return at;
  };
  const std::size_t head = start_of_character(max_bytes / 3);
  const std::size_t tail = start_of_character(text.size() - max_bytes / 3);
  return fmt::format("{}[{} bytes left out]{}", text.substr(0, head), tail - head,
                     text.substr(tail));
}

}  // namespace binrelay
