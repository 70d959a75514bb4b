#pragma once

#include <string>

#include "cli/monitor/report.h"

namespace binrelay {

// The body of GET /activity. It has table names and counts, and no row's values.
std::string RenderActivityJson(const Report& report);

}  // namespace binrelay
