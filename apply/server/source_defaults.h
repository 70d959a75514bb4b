#pragma once

#include <functional>
#include <string>

#include "apply/server/facts.h"

namespace binrelay {

// The settings that a source's sessions start with, as far as generated columns depend on them.
struct SourceDefaults {
  std::string time_zone;         // Empty if it is not known.
  std::string system_time_zone;  // An abbreviation, which stands for the zone SYSTEM.
  SessionSettings others;

  // `global` gives a variable, or nothing. `system_zone` is what the operator says SYSTEM means.
  static SourceDefaults From(const std::function<std::string(std::string_view)>& global,
                             const std::string& system_zone);
  static Result<SourceDefaults> Read(ServerSession& session, const std::string& system_zone);
};

// Whether a time zone is written as an offset, such as "+08:00", and so has no daylight saving.
inline bool IsFixedOffset(std::string_view zone) {
  return zone.starts_with('+') || zone.starts_with('-');
}

}  // namespace binrelay
