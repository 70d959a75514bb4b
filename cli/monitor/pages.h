#pragma once

#include "cli/monitor/http.h"
#include "cli/monitor/report.h"

namespace binrelay {

// All that the relay answers over HTTP. `report` is called for each request, from any thread.
HttpPages MonitoringPages(const std::function<Report()>& report);

}  // namespace binrelay
