#pragma once

#include <string>

#include "apply/sync/options.h"
#include "protocol/binlog/start_point.h"

namespace binrelay {

// All that an operator can ask of a running relay. SIGHUP, the commands and SQL only carry a
// request here, and its answer back. Any thread may call, and a call may block for some seconds.
// A text that comes back says what has been done, or what will be.
class Control {
 public:
  virtual ~Control() = default;

  // Reads the configuration again, and takes over all that needs no restart.
  virtual Result<std::string> Reload() = 0;

  // These fail with Code::kNotFound if no source of that name is running.
  virtual Result<std::string> Decide(const std::string& source, Decision decision) = 0;
  virtual Result<std::string> AcceptHistory(const std::string& source, const StartPoint& start) = 0;
  virtual Status Purge(const std::string& source, SegmentId first_kept) = 0;
};

}  // namespace binrelay
