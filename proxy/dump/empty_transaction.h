#pragma once

#include <string>
#include <vector>

#include "protocol/binlog/event.h"
#include "protocol/binlog/position.h"

namespace binrelay {

// The events of a transaction that has the GTID of `gtid_event`, changes nothing, and ends at
// `end`.
std::vector<std::string> EmptyTransaction(const Event& gtid_event, FilePos end);

}  // namespace binrelay
