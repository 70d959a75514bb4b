#pragma once

// The OpenSSL primitives that logins need.

#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/status.h"

struct evp_pkey_st;

namespace binrelay {

std::string Sha1(Bytes bytes);
std::string Sha256(Bytes bytes);
std::string RandomBytes(std::size_t count);
std::string ToBase64(Bytes bytes);
// Takes the same time wherever two inputs of equal length differ.
bool ConstantTimeEquals(Bytes a, Bytes b);

// OpenSSL's reason for this thread's last failure. Clears its error queue.
std::string TakeOpenSslError();

// An RSA key pair, or only its public half. Immutable, so threads may share it.
class RsaKey {
 public:
  static Result<RsaKey> Generate();
  static Result<RsaKey> FromPublicPem(Bytes pem);

  std::string PublicPem() const;
  std::string PrivatePem() const;
  // A certificate for this key, signed by it and valid for ten years.
  Result<std::string> SelfSignedCertificatePem(const std::string& common_name) const;

  // With OAEP padding, as MySQL uses.
  Result<std::string> Encrypt(Bytes plain) const;
  Result<std::string> Decrypt(Bytes cipher) const;

 private:
  explicit RsaKey(evp_pkey_st* key);

  std::shared_ptr<evp_pkey_st> key_;
};

}  // namespace binrelay
