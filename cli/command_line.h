#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/status.h"
#include "cli/manual/command_doc.h"

namespace binrelay {

// The work that the arguments, without the program's name, ask for in this environment. For --help
// and --version that is to print them.
Result<std::function<Status()>> ParseCommandLine(const std::vector<std::string>& arguments);

CommandDoc DescribeCommandLine();

}  // namespace binrelay
