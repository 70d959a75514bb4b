#pragma once

#include <map>
#include <string>

#include "base/status.h"
#include "protocol/binlog/gtid.h"
#include "relaystore/store_folder.h"

namespace binrelay {

// What the source says of itself. It is saved, so that the relay can speak for a source that is
// down.
struct SourceProfile {
  std::string greeting_version;
  std::map<std::string, std::string, std::less<>> variables;  // Global ones, by lower-case name.

  // Empty if there is no such variable.
  std::string_view Get(std::string_view name) const;
  Flavor flavor() const { return FlavorOf(greeting_version); }
  // As in versioned comments: 80402 for 8.4.2.
  unsigned version_number() const;
  // Each series takes only its own wording of this.
  std::string_view BinlogStatusStatement() const;

  static Result<SourceProfile> Load(const StoreFolder& folder);
  Status Save(const StoreFolder& folder) const;

  friend bool operator==(const SourceProfile&, const SourceProfile&) = default;
};

}  // namespace binrelay
