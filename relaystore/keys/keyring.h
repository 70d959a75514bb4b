#pragma once

// Two levels of keys. Data keys encrypt a store, and the operator's master keys wrap those.
// So a master key is replaced by rewriting one small file, however long the history is.

#include <optional>
#include <string>
#include <vector>

#include "relaystore/keys/cipher.h"
#include "relaystore/store_folder.h"

namespace binrelay {

// The operator's key file.
struct MasterKeys {
  std::string path;
  Cipher cipher;

  // 64 hex digits on each line, apart from empty lines and # comments. An error shows no digit.
  static Result<MasterKeys> Parse(std::string_view text, std::string path);
};

// One store's data keys, wrapped. It is empty for a store that is not encrypted.
class Keyring {
 public:
  // A folder has two copies, since nothing can be read without it.
  static Result<Keyring> Load(const StoreFolder& folder);
  Status Save(const StoreFolder& folder) const;
  // Whether both copies are there and equal to this.
  bool IsSavedIn(const StoreFolder& folder) const;

  // Malformed input fails the reader.
  static Keyring Read(ByteReader& in);
  void Write(ByteWriter& out) const;

  bool empty() const { return keys_.empty(); }
  // Fails with kMissingKey unless every data key can be unwrapped.
  Result<Cipher> Unlock(const std::optional<MasterKeys>& master) const;
  bool IsUnlockedIn(const Cipher& cipher) const;

  // Adds a data key, unless the last master key already wraps the newest.
  Status Rotate(const MasterKeys& master);
  // Wraps all data keys with the last master key.
  Status Rewrap(const MasterKeys& master);
  // Adds those that it lacks, as older ones.
  void Merge(const Keyring& other);

  friend bool operator==(const Keyring&, const Keyring&) = default;

 private:
  struct WrappedKey {
    KeyId id;
    std::string message;

    friend bool operator==(const WrappedKey&, const WrappedKey&) = default;
  };

  static WrappedKey Wrap(const SecretKey& key, const MasterKeys& master);
  static Result<SecretKey> Unwrap(const WrappedKey& key, const MasterKeys& master);

  std::vector<WrappedKey> keys_;
};

}  // namespace binrelay
