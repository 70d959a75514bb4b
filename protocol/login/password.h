#pragma once

// The arithmetic of mysql_native_password and caching_sha2_password.

#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/status.h"

namespace binrelay {

inline constexpr std::string_view kNativePassword = "mysql_native_password";
inline constexpr std::string_view kCachingSha2Password = "caching_sha2_password";

// The one-byte messages of caching_sha2_password.
inline constexpr char kSha2WantsPublicKey = 2;
inline constexpr char kSha2FastAuthPassed = 3;
inline constexpr char kSha2NeedsPassword = 4;

// What a client sends to show that it knows `password`, for one of the two plugins.
std::string PasswordProof(std::string_view plugin, std::string_view password, Bytes nonce);

// XORs with the repeated nonce, as is done to a password around RSA. Its own inverse.
std::string MaskWithNonce(Bytes bytes, Bytes nonce);

// What a server knows of one account's password. All checks take constant time.
class Verifier {
 public:
  static Verifier FromPassword(std::string_view password);
  // From mysql.user's authentication_string: "*" and 40 hex digits, or "$A$...". The second holds
  // arbitrary bytes, so it may also be given as "0x" and its hex.
  static Result<Verifier> FromHash(std::string_view hash);

  // Whether a client's proof for this plugin can be checked without the password itself.
  bool ChecksProofOf(std::string_view plugin) const;
  bool AcceptsProof(std::string_view plugin, Bytes proof, Bytes nonce) const;
  // Slow by design for a "$A$" hash: keep it off a loop.
  bool AcceptsPassword(std::string_view password) const;

 private:
  bool is_empty_password_ = false;
  std::string double_sha1_;
  std::string double_sha256_;
  std::string salt_;
  unsigned rounds_ = 0;
  std::string salted_digest_;
};

}  // namespace binrelay
