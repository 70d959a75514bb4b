#pragma once

#include "cli/manual/command_doc.h"

namespace binrelay {

// A script to source. It does not need the bash-completion package.
std::string BashCompletion(const CommandDoc& program);
// The file _binrelay, for a folder in $fpath. It can also be sourced after compinit.
std::string ZshCompletion(const CommandDoc& program);

}  // namespace binrelay
