#pragma once

#include <string>

namespace binrelay::harness {

// A file of the checkout, named from its top.
std::string SourcePath(const std::string& relative);

// A file of the cache that scripts/setup fills.
std::string CachePath(const std::string& relative);

// The binrelay program of this build.
std::string RelayProgram();

}  // namespace binrelay::harness
