#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/status.h"

namespace binrelay {

// The work that the arguments, without the program's name, ask for. For --help and --version that
// is to print them.
Result<std::function<Status()>> ParseCommandLine(const std::vector<std::string>& arguments);

}  // namespace binrelay
