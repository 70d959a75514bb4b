#pragma once

#include <string>
#include <vector>

#include "proxy/mirror.h"

namespace binrelay {

// The body of GET /status. Any thread may call it.
std::string RenderStatusJson(const std::vector<const Mirror*>& mirrors);

}  // namespace binrelay
