#pragma once

#include <string>

#include "tests/harness/mysql/series.h"
#include "tests/harness/os/process.h"

namespace binrelay::harness {

// Creates `path` as the data folder of a new server, whose root account has no password.
// Initialising one takes seconds, so that happens once per series and the result is copied.
void CreateDataFolder(Series series, const std::string& path);

// The start of a command line for a server on such a folder.
Arguments ServerCommand(Series series, const std::string& data_folder);

}  // namespace binrelay::harness
