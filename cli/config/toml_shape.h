#pragma once

#include <string_view>

#include "base/status.h"

namespace binrelay {

// Refuses a document that is too deep or has too many items, before toml++ sees it. That library
// recurses once for each part of a dotted key, and takes quadratic time in the number of tables.
// Mistakes of syntax are left to it.
Status CheckTomlShape(std::string_view text);

}  // namespace binrelay
