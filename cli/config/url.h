#pragma once

#include <string>
#include <string_view>

#include "net/connection.h"

namespace binrelay {

struct ServerUrl {
  Endpoint endpoint;
  bool has_password = false;  // Also if it is the empty one.
};

// Reads mysql://user[:password]@host[:port][?name=value&...], and loads the TLS files that it
// names. An error never repeats what could be part of the password.
Result<ServerUrl> ParseServerUrl(std::string_view text);

// Blanks out the password if `argument` holds a URL with one. The length stays the same.
std::string HidePassword(std::string argument);
// Removes the password and its colon instead.
std::string WithoutPassword(std::string url);

}  // namespace binrelay
