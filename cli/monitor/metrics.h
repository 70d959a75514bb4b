#pragma once

#include "cli/monitor/report.h"

namespace binrelay {

// The body of GET /metrics, in Prometheus's text format.
std::string RenderMetrics(const Report& report);

}  // namespace binrelay
