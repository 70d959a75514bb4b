#pragma once

#include <optional>
#include <string>

#include "relaystore/view.h"

namespace binrelay {

// A time as the binlogs can tell it from others.
struct LoggedTime {
  WallTime time;
  std::optional<std::string> warning;  // If it is not the time that was asked for.
};

// MariaDB and MySQL 5.7 log whole seconds, so a transaction from 12:00:00.9 bears a time before
// 12:00:00.5. For their files `time` is rounded down, so that nothing later counts as earlier.
Result<LoggedTime> AsLogged(const StoreView& view, WallTime time);

}  // namespace binrelay
