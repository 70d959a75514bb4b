#pragma once

// For error messages about what a user has typed.

#include <string>
#include <string_view>

#include "base/status.h"

namespace binrelay {

// Abbreviates the message of an error of Code::kInvalid, at kMaxUsageErrorBytes.
Status Abbreviate(const Status& error);

// Takes time in proportion to the product of the lengths.
std::size_t EditDistance(std::string_view from, std::string_view to);

}  // namespace binrelay
