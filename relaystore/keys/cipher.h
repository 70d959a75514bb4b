#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/status.h"

namespace binrelay {

// Never damage, so nothing is repaired or deleted over it.
inline constexpr Status::Reason kMissingKey{"missing_key", Status::Code::kInvalid,
                                            Status::Action::kStop};

inline constexpr std::size_t kKeyBytes = 32;

struct KeyId {
  std::uint64_t value = 0;

  friend constexpr auto operator<=>(KeyId, KeyId) = default;
};

struct SecretKey {
  KeyId id;
  std::string secret;  // Of kKeyBytes.

  // Its id is how its SHA-256 starts.
  static SecretKey Of(std::string secret);
};

// AES-256-GCM under a list of keys, of which the last encrypts. Cheap to copy, and thread-safe.
//
// A message is the key's id 8, a random salt 24, the ciphertext, and the tag 16. Its own key is the
// HMAC of its salt, so no nonce can repeat, however many are written and wherever they lie.
class Cipher {
 public:
  // One that has no keys, for a store that is not encrypted.
  Cipher() = default;
  explicit Cipher(std::vector<SecretKey> keys);

  bool encrypts() const { return keys_ != nullptr; }
  bool Has(KeyId id) const { return Find(id) != nullptr; }
  // These three need keys. A message decrypts only with the same `place`.
  KeyId current() const { return keys_->back().id; }
  std::string Encrypt(Bytes plain, Bytes place) const;
  // A key that only the last one here and this input can give.
  SecretKey Derive(Bytes input) const;
  // Fails with kMissingKey, or with Code::kCorrupt if anything was changed.
  Result<std::string> Decrypt(Bytes message, Bytes place) const;

  static KeyId KeyOf(Bytes message) { return {ByteReader(message).U64()}; }

 private:
  const SecretKey* Find(KeyId id) const;

  std::shared_ptr<const std::vector<SecretKey>> keys_;
};

}  // namespace binrelay
