#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"
#include "net/connection.h"
#include "proxy/identity.h"

namespace binrelay {

// Who the relay of one source is. It does not change once the relay runs.
struct RelayInfo {
  std::string name;
  Identity identity;
  Endpoint source;
  Address listen;
  // The operator's word that, while this is the newest epoch, every consumer belongs to it.
  std::optional<std::uint32_t> assumed_epoch;
  WallTime started;
};

}  // namespace binrelay
