#pragma once

// Pieces of messages.

#include <concepts>
#include <string>
#include <string_view>

namespace binrelay {

// Such as "1 row" and "2 rows". For nouns whose plural adds an s.
std::string Counted(std::integral auto count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

// The two ends of a text that is longer than `max_bytes`, and how much is left out between them.
std::string Abbreviate(std::string_view text, std::size_t max_bytes = 200);

}  // namespace binrelay
