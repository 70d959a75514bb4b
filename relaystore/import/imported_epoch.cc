#include "relaystore/import/imported_epoch.h"

#include "base/crypto.h"

namespace binrelay {
namespace {

// The upper half of the token. Those of other epochs are hashes.
constexpr std::uint64_t kImportMark = 0x494d5054;

bool IsImported(const Epoch& epoch) { return epoch.token >> 32 == kImportMark; }

}  // namespace

std::uint64_t NewImportToken() { return kImportMark << 32 | ByteReader(RandomBytes(4)).U32(); }

Authorship AuthorshipOf(const Origin& server, const Epoch& epoch) {
  const Origin& noted = epoch.origin;
  if (!IsImported(epoch) || noted.flavor != Flavor::kMySql || server.flavor != Flavor::kMySql) {
    return server.IsSameServer(noted) ? Authorship::kCertain : Authorship::kNone;
  }
  if (server.uuid == noted.uuid && noted.uuid != Uuid()) return Authorship::kCertain;
  return server.server_id == noted.server_id ? Authorship::kPossible : Authorship::kNone;
}

bool MayShareServer(const Epoch& one, const Epoch& other) {
  return AuthorshipOf(one.origin, other) != Authorship::kNone ||
         AuthorshipOf(other.origin, one) != Authorship::kNone;
}

}  // namespace binrelay
