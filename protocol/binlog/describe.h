#pragma once

// Events in words, as SHOW BINLOG EVENTS gives them.

#include <string>

#include "protocol/binlog/event.h"

namespace binrelay {

std::string_view EventTypeName(EventType type);

// Empty for an event that has nothing worth saying, or is malformed.
std::string DescribeEvent(const Event& event);

}  // namespace binrelay
