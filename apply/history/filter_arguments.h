#pragma once

#include <optional>
#include <string>
#include <vector>

namespace binrelay {

// The filters of `find`, `undo` and `tail`, as they were typed. See ChangeFilter.
struct FilterArguments {
  std::optional<std::string> since;
  std::optional<std::string> until;
  std::optional<std::string> gtids;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::vector<std::string> ops;
  std::vector<std::string> where;
};

}  // namespace binrelay
