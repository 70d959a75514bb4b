#pragma once

#include "cli/manual/command_doc.h"

namespace binrelay {

// binrelay(1) in roff: the commands, their flags, and the configuration keys with their variables.
std::string ManPage(const CommandDoc& program);

}  // namespace binrelay
