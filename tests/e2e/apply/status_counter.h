#pragma once

#include <cstdint>
#include <string>

#include "tests/harness/mysql/client.h"

namespace binrelay::harness {

// One of a server's global counters, by which a test can bound work without a clock.
inline std::uint64_t StatusCounter(Client& server, const std::string& name) {
  return std::stoull(server.Query("SHOW GLOBAL STATUS LIKE '" + name + "'").at(0).at("Value"));
}

}  // namespace binrelay::harness
