#include "relaystore/keys/keyring.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/crypto.h"
#include "base/text.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

constexpr std::array<std::string_view, 2> kKeyringFiles = {"keyring", "keyring.copy"};

Result<Keyring> LoadCopy(const StoreFolder& folder, std::string_view name) {
  const std::string path = folder.PathOf(name);
  TRY_ASSIGN(const std::string payload, LoadRecord(folder.fs(), path, RecordKind::kKeyring));
  ByteReader in(payload);
  Keyring keyring = Keyring::Read(in);
  if (!in.finished()) return Status::Corrupt("the keyring is malformed").In(path);
  return keyring;
}

// As `sha256sum` starts for the key's 32 bytes.
std::string FingerprintOf(KeyId id) {
  std::string bytes;
  ByteWriter(bytes).U64(id.value);
  return ToHex(bytes);
}

}  // namespace

Result<MasterKeys> MasterKeys::Parse(std::string_view text, std::string path) {
  std::vector<SecretKey> keys;
  std::size_t number = 0;
  for (const std::string_view line : Split(text, '\n')) {
    ++number;
    const std::string_view digits = Trim(line.substr(0, line.find('#')));
    if (digits.empty()) continue;
    const std::optional<std::string> secret = FromHex(digits);
    if (!secret || secret->size() != kKeyBytes) {
      return Status::Invalid(fmt::format(
          "line {} of {} is not 64 hex digits; openssl rand -hex 32 makes a key", number, path));
    }
    keys.push_back(SecretKey::Of(*secret));
  }
  if (keys.empty()) return Status::Invalid(path + " has no key; openssl rand -hex 32 makes one");
  return MasterKeys{std::move(path), Cipher(std::move(keys))};
}

Result<Keyring> Keyring::Load(const StoreFolder& folder) {
  const Result<Keyring> first = LoadCopy(folder, kKeyringFiles[0]);
  if (!IsLoss(first.status())) return first;
  const Result<Keyring> second = LoadCopy(folder, kKeyringFiles[1]);
  if (!IsLoss(second.status())) return second;
  const Status& fault = (first.status().code() == Status::Code::kCorrupt ? first : second).status();
  if (fault.code() == Status::Code::kNotFound) return Keyring();
  return Status(
      kMissingKey,
      fault.ToString() + "; no copy of the keyring is intact, so restore one from a backup");
}

Status Keyring::Save(const StoreFolder& folder) const {
  std::string payload;
  ByteWriter out(payload);
  Write(out);
  for (const std::string_view name : kKeyringFiles) {
    TRY(SaveRecord(folder.fs(), folder.PathOf(name), RecordKind::kKeyring, payload));
  }
  return Status::Ok();
}

bool Keyring::IsSavedIn(const StoreFolder& folder) const {
  return empty() || std::ranges::all_of(kKeyringFiles, [&](std::string_view name) {
           const Result<Keyring> saved = LoadCopy(folder, name);
           return saved.ok() && *saved == *this;
         });
}

Keyring Keyring::Read(ByteReader& in) {
  Keyring keyring;
  for (std::uint64_t count = in.Varint(); count > 0 && in.ok(); --count) {
    keyring.keys_.push_back({KeyId{in.U64()}, std::string(in.VarBytes())});
  }
  return keyring;
}

void Keyring::Write(ByteWriter& out) const {
  out.Varint(keys_.size());
  for (const WrappedKey& key : keys_) out.U64(key.id.value).VarBytes(key.message);
}

Result<Cipher> Keyring::Unlock(const std::optional<MasterKeys>& master) const {
  if (!empty() && !master) return Status(kMissingKey, "the data is encrypted; give --key-file");
  std::vector<SecretKey> keys;
  for (const WrappedKey& key : keys_) {
    TRY_ASSIGN(keys.emplace_back(), Unwrap(key, *master));
  }
  return Cipher(std::move(keys));
}

bool Keyring::IsUnlockedIn(const Cipher& cipher) const {
  return std::ranges::all_of(keys_,
                             [&cipher](const WrappedKey& key) { return cipher.Has(key.id); });
}

// A later key follows from the one before it and the new master key, so two relays that share an
// archive arrive at the same.
Status Keyring::Rotate(const MasterKeys& master) {
  if (empty()) keys_.push_back(Wrap(SecretKey::Of(RandomBytes(kKeyBytes)), master));
  if (Cipher::KeyOf(keys_.back().message) == master.cipher.current()) return Status::Ok();
  TRY_ASSIGN(const SecretKey last, Unwrap(keys_.back(), master));
  keys_.push_back(Wrap(master.cipher.Derive(last.secret), master));
  return Status::Ok();
}

Status Keyring::Rewrap(const MasterKeys& master) {
  for (WrappedKey& wrapped : keys_) {
    TRY_ASSIGN(const SecretKey key, Unwrap(wrapped, master));
    wrapped = Wrap(key, master);
  }
  return Status::Ok();
}

void Keyring::Merge(const Keyring& other) {
  std::vector<WrappedKey> lacking = other.keys_;
  std::erase_if(lacking, [this](const WrappedKey& key) {
    return std::ranges::count(keys_, key.id, &WrappedKey::id) > 0;
  });
  keys_.insert(keys_.begin(), lacking.begin(), lacking.end());
}

Keyring::WrappedKey Keyring::Wrap(const SecretKey& key, const MasterKeys& master) {
  return {key.id, master.cipher.Encrypt(key.secret, FingerprintOf(key.id))};
}

Result<SecretKey> Keyring::Unwrap(const WrappedKey& key, const MasterKeys& master) {
  const KeyId wrapper = Cipher::KeyOf(key.message);
  if (!master.cipher.Has(wrapper)) {
    return Status(kMissingKey,
                  fmt::format("the data is encrypted with a key that {} lacks (fingerprint {})",
                              master.path, FingerprintOf(wrapper)));
  }
  Result<std::string> secret = master.cipher.Decrypt(key.message, FingerprintOf(key.id));
  if (secret.ok() && secret->size() == kKeyBytes) return SecretKey{key.id, *std::move(secret)};
  return Status(kMissingKey, "the keyring was changed after it was encrypted");
}

}  // namespace binrelay
