#pragma once

// The configuration keys as environment variables: BINRELAY_, the section, the number of the table
// if there are several, and the key.

#include <string>
#include <vector>

#include "cli/config/sections.h"

namespace binrelay {

inline constexpr std::string_view kConfigVariable = "BINRELAY_CONFIG";
inline constexpr const char* kSourcePasswordVariable = "BINRELAY_SOURCE_PASSWORD";
inline constexpr const char* kTargetPasswordVariable = "BINRELAY_TARGET_PASSWORD";

// The variables of this process that begin with BINRELAY_ and are not empty.
ConfigVariables ReadVariables();

// Without a table's number.
std::string VariableOf(const ConfigKey& key);

// Passes over variables that name no key: Kubernetes, for one, sets BINRELAY_PORT by itself. An
// error names its variable.
Status ApplyVariables(const ConfigVariables& variables, Config& config);

// Notes which sources have a password variable of their own. Call it once all sources are known.
void FindPasswordVariables(const ConfigVariables& variables, Config& config);

// A warning for each variable that names no key, but nearly does, or names its flag.
std::vector<std::string> FindMisspeltVariables(const ConfigVariables& variables);

}  // namespace binrelay
