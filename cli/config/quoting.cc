#include "cli/config/quoting.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/wording.h"
#include "cli/config/limits.h"

namespace binrelay {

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
