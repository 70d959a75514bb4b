#include "relaystore/profile.h"

#include "relaystore/format/record.h"

namespace binrelay {

Result<StoredProfile> StoredProfile::Load(const StoreFolder& folder) {
  const std::string path = folder.ProfilePath();
  TRY_ASSIGN(const std::string payload,
             LoadRecord(folder.fs(), path, RecordKind::kProfile, folder.cipher()));
  ByteReader in(payload);
  StoredProfile profile{.greeting_version = std::string(in.VarBytes())};
  while (!in.empty()) {
    const std::string name(in.VarBytes());
    profile.variables[name] = in.VarBytes();
  }
  if (!in.ok()) return Status::Corrupt("the file is malformed").In(path);
  return profile;
}

Status StoredProfile::Save(const StoreFolder& folder) const {
  std::string payload;
  ByteWriter out(payload);
  out.VarBytes(greeting_version);
  for (const auto& [name, value] : variables) out.VarBytes(name).VarBytes(value);
  return SaveRecord(folder.fs(), folder.ProfilePath(), RecordKind::kProfile, payload,
                    folder.cipher());
}

}  // namespace binrelay
