#pragma once

#include <string_view>

namespace binrelay {

// 80402 for "8.4.2-log". A part that is no number counts as 0.
unsigned VersionNumber(std::string_view version);

}  // namespace binrelay
