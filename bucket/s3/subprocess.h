#pragma once

#include <string>

#include "bucket/s3/cancellation.h"
#include "bucket/s3/environment.h"

namespace binrelay::s3 {

// Runs a shell command, and returns its standard output if it succeeds within `timeout`. The error
// holds neither the command nor anything that it printed, since both may have secrets.
Result<std::string> RunShellCommand(const std::string& command, const Environment& environment,
                                    Duration timeout, const Cancellation& cancellation);

}  // namespace binrelay::s3
