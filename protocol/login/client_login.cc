#include "protocol/login/client_login.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/wording.h"
#include "protocol/login/password.h"
#include "protocol/wire/replies.h"

namespace binrelay {

ClientLogin::ClientLogin(const Greeting& greeting, std::string password, bool encrypted)
    : password_(std::move(password)),
      encrypted_(encrypted),
      plugin_(greeting.plugin == kCachingSha2Password ? kCachingSha2Password : kNativePassword),
      nonce_(greeting.nonce) {}

void ClientLogin::Sign(LoginRequest& request) const {
  request.plugin = plugin_;
  request.proof = PasswordProof(plugin_, password_, nonce_);
}

Result<std::optional<std::string>> ClientLogin::OnPacket(Bytes payload) {
  // TiDB has no key to give, and takes the request for a wrong password.
  if (IsErrPacket(payload) && asked_for_key_) {
    return Status(kLoginNeedsTls,
                  "the account uses caching_sha2_password, which needs TLS or an RSA key, and the "
                  "server has no RSA key");
  }
  if (IsErrPacket(payload)) return ParseErrPacket(payload);
  if (IsOkPacket(payload)) {
    accepted_ = true;
    return std::nullopt;
  }
  if (payload.starts_with(kAuthSwitch)) return SwitchPlugin(payload.substr(1));
  if (payload.starts_with(kAuthMoreData) && plugin_ == kCachingSha2Password) {
    return ContinueSha2(payload.substr(1));
  }
  return Status::Protocol("unexpected packet during login");
}

Result<std::optional<std::string>> ClientLogin::SwitchPlugin(Bytes request) {
  ByteReader in(request);
  plugin_ = in.CString();
  if (plugin_ != kNativePassword && plugin_ != kCachingSha2Password) {
    return Status::Protocol(
        fmt::format("the account uses the authentication plugin '{}'; change it to {} or {}",
                    Abbreviate(plugin_), kCachingSha2Password, kNativePassword));
  }
  nonce_ = in.Take(kNonceBytes);
  if (!in.ok()) return Status::Protocol("malformed request to switch the login plugin");
  return PasswordProof(plugin_, password_, nonce_);
}

Result<std::optional<std::string>> ClientLogin::ContinueSha2(Bytes data) {
  const std::string terminated = password_ + '\0';
  if (std::exchange(asked_for_key_, false)) {
    TRY_ASSIGN(const RsaKey key, RsaKey::FromPublicPem(data));
    TRY_ASSIGN(std::string cipher, key.Encrypt(MaskWithNonce(terminated, nonce_)));
    return cipher;
  }
  if (data == Bytes(&kSha2FastAuthPassed, 1)) return std::nullopt;
  if (data != Bytes(&kSha2NeedsPassword, 1)) {
    return Status::Protocol("unexpected caching_sha2_password message");
  }
  if (encrypted_) return terminated;
  asked_for_key_ = true;
  return std::string(1, kSha2WantsPublicKey);
}

}  // namespace binrelay
