#pragma once

// For error messages about what a user has typed.

#include <string>
#include <string_view>

#include "base/status.h"

namespace binrelay {

// The two ends of a text that is longer than `max_bytes`, and how much is left out between them.
std::string Abbreviate(std::string_view text, std::size_t max_bytes = 200);
// The same for the message of an error of Code::kInvalid, at kMaxUsageErrorBytes.
Status Abbreviate(const Status& error);

// Takes time in proportion to the product of the lengths.
std::size_t EditDistance(std::string_view from, std::string_view to);

}  // namespace binrelay
