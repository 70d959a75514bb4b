#include "apply/stream/logged_time.h"

#include <fmt/core.h>

#include "apply/schema/server_version.h"
#include "protocol/binlog/control_events.h"

namespace binrelay {

Result<LoggedTime> AsLogged(const StoreView& view, WallTime time) {
  constexpr unsigned kFirstWithMicroseconds = 80001;
  const WallTime second = std::chrono::floor<std::chrono::seconds>(time);
  for (std::size_t i = 0; second != time && i < view.size(); ++i) {
    if (view[i]->after.latest_time < second) continue;
    TRY_ASSIGN(const FormatDescription format,
               ParseFormatDescription(Event(view[i]->header->format_description(), true)));
    if (schema::ServerVersion::Parse(format.server_version).IsMySql(kFirstWithMicroseconds)) break;
    return LoggedTime{second,
                      fmt::format("the source logs whole seconds, so {} is rounded down to {}. To "
                                  "name a point within a second, give a GTID or a position",
                                  FormatTime(time), FormatTime(second))};
  }
  return LoggedTime{time};
}

}  // namespace binrelay
