#include "cli/config/quoting.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "cli/config/limits.h"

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

Status Abbreviate(const Status& error) {
  if (error.code() != Status::Code::kInvalid || error.message().size() <= kMaxUsageErrorBytes) {
    return error;
  }
  return Status::Invalid(Abbreviate(error.message(), kMaxUsageErrorBytes));
}

std::size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace binrelay
