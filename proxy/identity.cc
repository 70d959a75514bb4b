#include "proxy/identity.h"

#include "base/crypto.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

constexpr std::string_view kFileName = "identity";

// High enough to miss the ids that people choose, and low enough for tools that use signed ints.
std::uint32_t RandomServerId() {
  constexpr std::uint32_t kLowest = 1U << 30;
  return kLowest + ByteReader(RandomBytes(4)).U32() % kLowest;
}

}  // namespace

Identity Identity::Random() {
  return {RandomServerId(), Uuid::FromRandom(RandomBytes(Uuid::kBytes))};
}

Result<Identity> Identity::Load(const StoreFolder& folder) {
  const std::string path = folder.PathOf(kFileName);
  TRY_ASSIGN(const std::string payload, LoadRecord(folder.fs(), path, RecordKind::kIdentity));
  ByteReader in(payload);
  const Identity identity{in.U32(), Uuid::FromBytes(in.Take(Uuid::kBytes))};
  if (!in.finished()) return Status::Corrupt("the file is malformed").In(path);
  return identity;
}

Result<Identity> Identity::LoadOrCreate(const StoreFolder& folder) {
  Result<Identity> saved = Load(folder);
  if (!IsLoss(saved.status())) return saved;
  const Identity identity = Random();
  std::string payload;
  ByteWriter(payload).U32(identity.server_id).Raw(identity.uuid.bytes());
  TRY(SaveRecord(folder.fs(), folder.PathOf(kFileName), RecordKind::kIdentity, payload));
  return identity;
}

}  // namespace binrelay
