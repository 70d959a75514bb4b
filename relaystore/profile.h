#pragma once

#include <map>
#include <string>

#include "base/status.h"
#include "relaystore/store_folder.h"

namespace binrelay {

// The file in which a store keeps what its source has said of itself.
struct StoredProfile {
  std::string greeting_version;
  std::map<std::string, std::string, std::less<>> variables;

  static Result<StoredProfile> Load(const StoreFolder& folder);
  Status Save(const StoreFolder& folder) const;
};

}  // namespace binrelay
