#pragma once

#include <functional>
#include <optional>
#include <string>

#include "apply/stream/schemas/schema_log.h"
#include "protocol/wire/replies.h"
#include "relaystore/format/segment.h"

namespace binrelay {

// Runs one statement on a server, over a connection in utf8mb4.
using QueryFunction = std::function<Result<ResultSet>(const std::string& sql)>;

// The definitions that a live server shows to one account.
struct ServerSchema {
  Origin server;
  schema::ServerRules rules;
  SchemaSeed seed;  // Without a place.
  // The end of its binlog before and after. Nothing if it has none, or the account may not ask.
  std::optional<Position> from;
  std::optional<Position> until;

  // Takes no locks, and leaves the session as it was. It reads the tables that `wants` accepts,
  // and only lists the others.
  // What the account may not see is left out, and a relay shows nothing, since its position is not
  // that of the server whose definitions it would pass on.
  static Result<ServerSchema> Read(const QueryFunction& query,
                                   const std::function<bool(const TableName&)>& wants);
};

}  // namespace binrelay
