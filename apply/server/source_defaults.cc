#include "apply/server/source_defaults.h"

#include <utility>

namespace binrelay {

SourceDefaults SourceDefaults::From(const std::function<std::string(std::string_view)>& global,
                                    const std::string& system_zone) {
  SourceDefaults defaults{global("time_zone"), global("system_time_zone")};
  std::string& zone = defaults.time_zone;
  if ((zone == "SYSTEM" || zone.empty()) && !system_zone.empty()) zone = system_zone;
  if ((zone == "SYSTEM" ? defaults.system_time_zone : zone) == "UTC") zone = "+00:00";
  for (const char* name : {"default_week_format", "div_precision_increment", "lc_time_names"}) {
    if (std::string value = global(name); !value.empty()) defaults.others[name] = std::move(value);
  }
  return defaults;
}

Result<SourceDefaults> SourceDefaults::Read(ServerSession& session,
                                            const std::string& system_zone) {
  ServerFacts globals;
  TRY(globals.ReadVariables(session, "SHOW GLOBAL VARIABLES"));
  return From([&globals](std::string_view name) { return std::string(globals.Get(name)); },
              system_zone);
}

}  // namespace binrelay
