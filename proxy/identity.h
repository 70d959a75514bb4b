#pragma once

#include <cstdint>
#include <optional>

#include "base/status.h"
#include "protocol/binlog/gtid.h"
#include "relaystore/store_folder.h"

namespace binrelay {

// Who the relay is, to one source and to that source's consumers. It is never the source's own
// identity, which would stop that server from ever replicating from the relay.
struct Identity {
  std::uint32_t server_id = 0;
  Uuid uuid;

  static Identity Random();
  static Result<Identity> Load(const StoreFolder& folder);
  // The folder's saved identity; if it has none, a random one is saved first.
  static Result<Identity> LoadOrCreate(const StoreFolder& folder);
};

}  // namespace binrelay
