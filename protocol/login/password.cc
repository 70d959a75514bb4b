#include "protocol/login/password.h"

#include <charconv>

#include "base/crypto.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::size_t kSaltBytes = 20;
constexpr std::size_t kSaltedDigestChars = 43;
constexpr std::size_t kMaxPasswordBytes = 256;  // MySQL's limit; the hash's cost is quadratic.

std::string Hash(std::string_view plugin, Bytes bytes) {
  return plugin == kNativePassword ? Sha1(bytes) : Sha256(bytes);
}

// What hides the password's hash in a proof.
std::string ProofMask(std::string_view plugin, const std::string& double_hash, Bytes nonce) {
  return plugin == kNativePassword ? Sha1(std::string(nonce) + double_hash)
                                   : Sha256(double_hash + std::string(nonce));
}

std::string Repeat(Bytes pattern, std::size_t size) {
  std::string repeated;
  while (repeated.size() < size) repeated += pattern.substr(0, size - repeated.size());
  return repeated;
}

std::string EncodeCryptDigest(Bytes digest) {
  constexpr std::string_view kAlphabet =
      "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  const auto byte = [digest](std::size_t i) { return unsigned{Unsigned(digest)[i]}; };
  std::string text;
  const auto append = [&](unsigned bits, int chars) {
    for (; chars > 0; --chars, bits >>= 6) text += kAlphabet[bits & 63];
  };
  for (std::size_t group = 0; group < 10; ++group) {
    const std::size_t first = group * 21 % 30;
    append(byte(first) << 16 | byte((first + 10) % 30) << 8 | byte((first + 20) % 30), 4);
  }
  append(byte(31) << 8 | byte(30), 3);
  return text;
}

// The SHA-256 variant of Unix crypt. libcrypt cannot stand in: it cuts the salt at 16 bytes.
std::string Sha256Crypt(const std::string& password, const std::string& salt, unsigned rounds) {
  const std::size_t length = password.size();
  const std::string alternate = Sha256(password + salt + password);
  std::string seed = password + salt + Repeat(alternate, length);
  for (std::size_t bits = length; bits > 0; bits >>= 1) seed += bits % 2 ? alternate : password;
  std::string digest = Sha256(seed);
  const std::string p = Repeat(Sha256(Repeat(password, length * length)), length);
  const std::size_t salt_copies = 16U + Unsigned(digest)[0];
  const std::string s = Repeat(Sha256(Repeat(salt, salt.size() * salt_copies)), salt.size());
  for (unsigned round = 0; round < rounds; ++round) {
    std::string input = round % 2 ? p : digest;
    if (round % 3 != 0) input += s;
    if (round % 7 != 0) input += p;
    digest = Sha256(input.append(round % 2 ? digest : p));
  }
  return EncodeCryptDigest(digest);
}

}  // namespace

std::string PasswordProof(std::string_view plugin, std::string_view password, Bytes nonce) {
  if (password.empty()) return "";
  const std::string hash = Hash(plugin, password);
  return MaskWithNonce(hash, ProofMask(plugin, Hash(plugin, hash), nonce));
}

std::string MaskWithNonce(Bytes bytes, Bytes nonce) {
  std::string masked(bytes);
  for (std::size_t i = 0; i < masked.size(); ++i) {
    masked[i] = static_cast<char>(masked[i] ^ nonce[i % nonce.size()]);
  }
  return masked;
}

Verifier Verifier::FromPassword(std::string_view password) {
  Verifier verifier;
  verifier.is_empty_password_ = password.empty();
  verifier.double_sha1_ = Sha1(Sha1(password));
  verifier.double_sha256_ = Sha256(Sha256(password));
  return verifier;
}

Result<Verifier> Verifier::FromHash(std::string_view hash) {
  const std::string text =
      hash.starts_with("0x") ? FromHex(hash.substr(2)).value_or("") : std::string(hash);
  Verifier verifier;
  if (text.starts_with('*') && text.size() == 41) {
    verifier.double_sha1_ = FromHex(text.substr(1)).value_or("");
    if (!verifier.double_sha1_.empty()) return verifier;
  }
  if (text.starts_with("$A$") && text.size() == 7 + kSaltBytes + kSaltedDigestChars) {
    unsigned thousands = 0;
    std::from_chars(&text[3], &text[6], thousands, 16);
    verifier.rounds_ = thousands * 1000;
    verifier.salt_ = text.substr(7, kSaltBytes);
    verifier.salted_digest_ = text.substr(7 + kSaltBytes);
    if (thousands > 0) return verifier;
  }
  return Status::Invalid(
      "not a password hash of mysql_native_password or caching_sha2_password; copy it from "
      "SELECT CONCAT('0x', HEX(authentication_string)) FROM mysql.user");
}

bool Verifier::ChecksProofOf(std::string_view plugin) const {
  return (plugin == kNativePassword && !double_sha1_.empty()) ||
         (plugin == kCachingSha2Password && !double_sha256_.empty());
}

bool Verifier::AcceptsProof(std::string_view plugin, Bytes proof, Bytes nonce) const {
  // Clients send nothing for an empty password, or one NUL.
  if (proof.empty() || proof == Bytes("\0", 1)) return is_empty_password_;
  if (!ChecksProofOf(plugin)) return false;
  const std::string& expected = plugin == kNativePassword ? double_sha1_ : double_sha256_;
  const std::string hash = MaskWithNonce(proof, ProofMask(plugin, expected, nonce));
  return ConstantTimeEquals(Hash(plugin, hash), expected) && proof.size() == expected.size();
}

bool Verifier::AcceptsPassword(std::string_view password) const {
  if (!double_sha1_.empty()) return ConstantTimeEquals(Sha1(Sha1(password)), double_sha1_);
  return password.size() <= kMaxPasswordBytes &&
         ConstantTimeEquals(Sha256Crypt(std::string(password), salt_, rounds_), salted_digest_);
}

}  // namespace binrelay
