#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/crypto.h"
#include "protocol/login/handshake.h"
#include "protocol/login/password.h"

namespace binrelay {

// A server's side of authentication, from the login request to the verdict.
class ServerLogin {
 public:
  enum class Verdict {
    kPending,        // Pass the client's next packet to OnPacket().
    kAccepted,       // The caller sends OK.
    kDenied,         // The caller sends error 1045.
    kCheckPassword,  // The verdict is Verifier::AcceptsPassword(password()), which is slow.
  };
  struct Step {
    Verdict verdict;
    std::optional<std::string> send;
  };

  // `key` lets a client send its password without TLS; it is needed only for "$A$" hashes.
  ServerLogin(Verifier verifier, std::string nonce, bool encrypted, std::optional<RsaKey> key);

  Step Start(const LoginRequest& request);
  Step OnPacket(Bytes payload);
  const std::string& password() const { return password_; }

 private:
  enum class Awaiting { kProof, kPassword, kEncryptedPassword };

  Step CheckProof(Bytes proof);
  Step ReadPassword(Bytes payload);

  Verifier verifier_;
  std::string nonce_;
  bool encrypted_;
  std::optional<RsaKey> key_;
  std::string plugin_;
  Awaiting awaiting_ = Awaiting::kProof;
  std::string password_;
};

}  // namespace binrelay
