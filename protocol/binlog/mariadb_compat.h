#pragma once

#include <optional>
#include <string>

#include "base/status.h"
#include "protocol/binlog/event.h"

namespace binrelay {

// What a dump client said that it understands of MariaDB's own events.
struct MariaDbClient {
  static constexpr unsigned kUnderstandsAll = 4;

  unsigned capability = 0;  // @mariadb_slave_capability
  bool wants_annotations = false;

  // Nothing if the event is sent as it is. Otherwise an ordinary event of the same length to send
  // instead, or an empty string if the client copes with its absence.
  Result<std::optional<std::string>> Replacement(const Event& event) const;
};

}  // namespace binrelay
