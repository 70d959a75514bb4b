#pragma once

#include <string_view>

#include "cli/config/config.h"

namespace binrelay {

// Adds what a TOML document says to `config`. An error names its line.
Status ParseConfigFile(std::string_view text, Config& config);

}  // namespace binrelay
