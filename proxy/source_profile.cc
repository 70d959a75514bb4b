#include "proxy/source_profile.h"

#include "protocol/wire/server_version.h"
#include "relaystore/format/record.h"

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
  const std::string path = folder.ProfilePath();
  TRY_ASSIGN(const std::string payload,
             LoadRecord(folder.fs(), path, RecordKind::kProfile, folder.cipher()));
  ByteReader in(payload);
  SourceProfile profile{.greeting_version = std::string(in.VarBytes())};
  while (!in.empty()) {
    const std::string name(in.VarBytes());
    profile.variables[name] = in.VarBytes();
  }
  if (!in.ok()) return Status::Corrupt("the file is malformed").In(path);
  return profile;
}

Status SourceProfile::Save(const StoreFolder& folder) const {
  std::string payload;
  ByteWriter out(payload);
  out.VarBytes(greeting_version);
  for (const auto& [name, value] : variables) out.VarBytes(name).VarBytes(value);
  return SaveRecord(folder.fs(), folder.ProfilePath(), RecordKind::kProfile, payload,
                    folder.cipher());
}

}  // namespace binrelay
