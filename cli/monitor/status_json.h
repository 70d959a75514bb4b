#pragma once

#include "cli/monitor/report.h"

namespace binrelay {

// The body of GET /status.
std::string RenderStatusJson(const Report& report);

}  // namespace binrelay
