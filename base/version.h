#pragma once

#include <string_view>

namespace binrelay {

std::string_view Version();

}  // namespace binrelay
