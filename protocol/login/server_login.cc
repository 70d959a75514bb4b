#include "protocol/login/server_login.h"

namespace binrelay {

ServerLogin::ServerLogin(Verifier verifier, std::string nonce, bool encrypted,
                         std::optional<RsaKey> key)
    : verifier_(std::move(verifier)),
      nonce_(std::move(nonce)),
      encrypted_(encrypted),
      key_(std::move(key)) {}

ServerLogin::Step ServerLogin::Start(const LoginRequest& request) {
  const bool can_switch = (request.capabilities & capability::kPluginAuth) != 0;
  plugin_ = can_switch ? request.plugin : kNativePassword;
  const std::string_view preferred =
      verifier_.ChecksProofOf(kNativePassword) ? kNativePassword : kCachingSha2Password;
  // A client whose plugin differs from the greeting's sends no proof, and expects a switch.
  const bool usable =
      !request.proof.empty() && (plugin_ == preferred || verifier_.ChecksProofOf(plugin_));
  if (usable || !can_switch) return CheckProof(request.proof);
  if (!verifier_.ChecksProofOf(plugin_)) plugin_ = preferred;
  std::string change(1, kAuthSwitch);
  ByteWriter(change).CString(plugin_).CString(nonce_);
  return {Verdict::kPending, change};
}

ServerLogin::Step ServerLogin::OnPacket(Bytes payload) {
  return awaiting_ == Awaiting::kProof ? CheckProof(payload) : ReadPassword(payload);
}

ServerLogin::Step ServerLogin::CheckProof(Bytes proof) {
  const bool is_sha2 = plugin_ == kCachingSha2Password && proof.size() > 1;
  if (is_sha2 && !verifier_.ChecksProofOf(plugin_)) {
    awaiting_ = Awaiting::kPassword;
    return {Verdict::kPending, std::string{kAuthMoreData, kSha2NeedsPassword}};
  }
  if (!verifier_.AcceptsProof(plugin_, proof, nonce_)) return {Verdict::kDenied};
  if (!is_sha2) return {Verdict::kAccepted};
  return {Verdict::kAccepted, std::string{kAuthMoreData, kSha2FastAuthPassed}};
}

ServerLogin::Step ServerLogin::ReadPassword(Bytes payload) {
  if (encrypted_) {
    password_ = payload;
  } else if (!key_) {
    return {Verdict::kDenied};
  } else if (awaiting_ == Awaiting::kPassword && payload == Bytes(&kSha2WantsPublicKey, 1)) {
    awaiting_ = Awaiting::kEncryptedPassword;
    return {Verdict::kPending, kAuthMoreData + key_->PublicPem()};
  } else {
    const Result<std::string> masked = key_->Decrypt(payload);
    if (!masked.ok()) return {Verdict::kDenied};
    password_ = MaskWithNonce(*masked, nonce_);
  }
  if (!password_.ends_with('\0')) return {Verdict::kDenied};
  password_.pop_back();
  return {Verdict::kCheckPassword};
}

}  // namespace binrelay
