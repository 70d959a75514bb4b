#pragma once

#include <map>
#include <string>

#include "apply/server/session.h"

namespace binrelay {

// What a server says of itself.
struct ServerFacts {
  std::map<std::string, std::string, std::less<>> variables;  // The session's, as they are shown.
  std::map<std::uint16_t, std::string> collations;            // By id.

  static Result<ServerFacts> Read(ServerSession& session);
  // Its two halves. `show` is a form of SHOW VARIABLES.
  Status ReadVariables(ServerSession& session, std::string_view show);
  Status ReadCollations(ServerSession& session);

  // Empty if there is no such variable.
  std::string_view Get(std::string_view variable) const;
  bool is_mariadb() const;
  bool HasCollation(std::string_view name) const;
};

// Session variables, with values as SHOW VARIABLES would give them.
using SessionSettings = std::map<std::string, std::string>;

// A SET for those of `wanted` that the target has and that differ, since some need privileges even
// to be set to what they are. Empty if there are none.
std::string SetStatement(const SessionSettings& wanted, const ServerFacts& facts);

}  // namespace binrelay
