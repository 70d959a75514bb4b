#pragma once

#include <string>

namespace binrelay::harness {

// Every test server has this account, with the rights to replicate and to read.
inline constexpr const char* kReplicationUser = "repl";
inline constexpr const char* kReplicationPassword = "open-sesame";

// Where to log in and as whom: a server, a relay or a proxy in front of one.
struct Endpoint {
  int port = 0;
  std::string user = kReplicationUser;
  std::string password = kReplicationPassword;
  std::string host = "127.0.0.1";

  // `parameters` is such as "ssl-mode=DISABLED". Nothing is percent-encoded.
  std::string Url(const std::string& parameters = "") const {
    const std::string name = host.find(':') == std::string::npos ? host : "[" + host + "]";
    return "mysql://" + user + (password.empty() ? "" : ":" + password) + "@" + name + ":" +
           std::to_string(port) + (parameters.empty() ? "" : "?" + parameters);
  }
};

}  // namespace binrelay::harness
