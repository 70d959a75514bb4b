#include "proxy/source_profile.h"

#include "protocol/wire/server_version.h"
#include "relaystore/profile.h"

namespace binrelay {

std::string_view SourceProfile::Get(std::string_view name) const {
  const auto found = variables.find(name);
  return found == variables.end() ? std::string_view() : found->second;
}

unsigned SourceProfile::version_number() const { return VersionNumber(Get("version")); }

std::string_view SourceProfile::BinlogStatusStatement() const {
  const bool is_new = flavor() == Flavor::kMySql && version_number() >= 80200;
  return is_new ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS";
}

Result<SourceProfile> SourceProfile::Load(const StoreFolder& folder) {
  TRY_ASSIGN(StoredProfile stored, StoredProfile::Load(folder));
  return SourceProfile{std::move(stored.greeting_version), std::move(stored.variables)};
}

Status SourceProfile::Save(const StoreFolder& folder) const {
  return StoredProfile{greeting_version, variables}.Save(folder);
}

}  // namespace binrelay
