#include "relaystore/keys/cipher.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>

#include "base/c_handle.h"
#include "base/crypto.h"

namespace binrelay {
namespace {

constexpr std::size_t kSaltBytes = 24;
constexpr std::size_t kPrefixBytes = sizeof(KeyId) + kSaltBytes;
constexpr std::size_t kTagBytes = 16;

std::string Hmac(const SecretKey& key, Bytes input) {
  std::string digest(kKeyBytes, '\0');
  BINRELAY_ASSERT(HMAC(EVP_sha256(), key.secret.data(), kKeyBytes, Unsigned(input), input.size(),
                       UnsignedBuffer(digest), nullptr) != nullptr);
  return digest;
}

// One message, in one direction. OpenSSL fails here only for want of memory.
class Gcm {
 public:
  enum class Direction { kDecrypt, kEncrypt };

  Gcm(Direction direction, const SecretKey& key, Bytes prefix, Bytes place) {
    const std::string own_key = Hmac(key, prefix);
    constexpr std::array<unsigned char, 12> kNonce{};
    BINRELAY_ASSERT(EVP_CipherInit_ex(context_.get(), EVP_aes_256_gcm(), nullptr, Unsigned(own_key),
                                      kNonce.data(), static_cast<int>(direction)) == 1);
    Update(place, nullptr);
  }

  // Without `out`, the input is only authenticated.
  void Update(Bytes in, unsigned char* out) {
    constexpr std::size_t kStep = std::size_t{1} << 30;  // OpenSSL counts in int.
    for (std::size_t done = 0; done < in.size(); done += kStep) {
      const Bytes step = in.substr(done, kStep);
      int size = 0;
      BINRELAY_ASSERT(EVP_CipherUpdate(context_.get(), out == nullptr ? nullptr : out + done, &size,
                                       Unsigned(step), static_cast<int>(step.size())) == 1);
    }
  }

  void WriteTag(unsigned char* tag) {
    BINRELAY_ASSERT(Finish() && Control(EVP_CTRL_GCM_GET_TAG, tag));
  }

  bool Matches(std::string tag) { return Control(EVP_CTRL_GCM_SET_TAG, tag.data()) && Finish(); }

 private:
  bool Control(int request, void* tag) {
    return EVP_CIPHER_CTX_ctrl(context_.get(), request, kTagBytes, tag) == 1;
  }

  bool Finish() {
    unsigned char nothing = 0;
    int size = 0;
    return EVP_CipherFinal_ex(context_.get(), &nothing, &size) == 1;
  }

  CHandle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context_{EVP_CIPHER_CTX_new()};
};

}  // namespace

SecretKey SecretKey::Of(std::string secret) {
  const KeyId id{ByteReader(Sha256(secret)).U64()};
  return {id, std::move(secret)};
}

Cipher::Cipher(std::vector<SecretKey> keys) {
  if (!keys.empty()) keys_ = std::make_shared<const std::vector<SecretKey>>(std::move(keys));
}

std::string Cipher::Encrypt(Bytes plain, Bytes place) const {
  std::string message;
  ByteWriter(message).U64(current().value).Raw(RandomBytes(kSaltBytes));
  Gcm gcm(Gcm::Direction::kEncrypt, keys_->back(), message, place);
  message.resize(kPrefixBytes + plain.size() + kTagBytes);
  gcm.Update(plain, UnsignedBuffer(message) + kPrefixBytes);
  gcm.WriteTag(UnsignedBuffer(message) + kPrefixBytes + plain.size());
  return message;
}

SecretKey Cipher::Derive(Bytes input) const {
  return SecretKey::Of(Hmac(keys_->back(), "derived from " + std::string(input)));
}

Result<std::string> Cipher::Decrypt(Bytes message, Bytes place) const {
  if (message.size() < kPrefixBytes + kTagBytes)
    return Status::Corrupt("the encrypted data is cut short");
  const SecretKey* const key = Find(KeyOf(message));
  if (key == nullptr) {
    return Status(kMissingKey,
                  encrypts()
                      ? "the data is encrypted with a key that the data folder's keyring did not "
                        "have when binrelay read it; try again, or restore the keyring file"
                      : "the data is encrypted; give --key-file");
  }
  Gcm gcm(Gcm::Direction::kDecrypt, *key, message.substr(0, kPrefixBytes), place);
  std::string plain(message.size() - kPrefixBytes - kTagBytes, '\0');
  gcm.Update(message.substr(kPrefixBytes, plain.size()), UnsignedBuffer(plain));
  if (gcm.Matches(std::string(message.substr(kPrefixBytes + plain.size())))) return plain;
  return Status::Corrupt("the data was changed after it was encrypted");
}

const SecretKey* Cipher::Find(KeyId id) const {
  if (!encrypts()) return nullptr;
  const auto found = std::ranges::find(*keys_, id, &SecretKey::id);
  return found == keys_->end() ? nullptr : &*found;
}

}  // namespace binrelay
