#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/status.h"
#include "protocol/login/handshake.h"

namespace binrelay {

// The server lets this account in only over TLS.
inline constexpr Status::Reason kLoginNeedsTls = RetryReason("login_needs_tls");

// A client's side of authentication, from the greeting to the server's verdict.
class ClientLogin {
 public:
  // `encrypted` says that the password itself may be sent without RSA.
  ClientLogin(const Greeting& greeting, std::string password, bool encrypted);

  // Adds the plugin and the first proof.
  void Sign(LoginRequest& request) const;

  // Takes a packet from the server and returns the answer, if it needs one.
  Result<std::optional<std::string>> OnPacket(Bytes payload);
  bool accepted() const { return accepted_; }

 private:
  Result<std::optional<std::string>> SwitchPlugin(Bytes request);
  Result<std::optional<std::string>> ContinueSha2(Bytes data);

  std::string password_;
  bool encrypted_;
  std::string plugin_;
  std::string nonce_;
  bool asked_for_key_ = false;
  bool accepted_ = false;
};

}  // namespace binrelay
