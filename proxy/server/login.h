#pragma once

#include "net/channel.h"
#include "protocol/login/handshake.h"
#include "proxy/server/context.h"

namespace binrelay {

// Until it has logged in, a client may send no payload larger than this.
inline constexpr std::size_t kLoginPayloadLimit = std::size_t{16} << 10;

struct LoggedIn {
  LoginRequest request;
  bool pass_through = false;
  bool is_admin = false;
};

// A client that has been admitted, and has yet to log in.
struct IncomingClient {
  Channel& channel;
  ConnectionLimiter::Permit& permit;
  std::string host;
  std::uint32_t connection_id;
  Instant deadline;
};

// Greets a client, starts TLS if it asks, and checks its password. The caller sends the verdict.
// The context is a copy, so that one policy holds throughout even if another is loaded meanwhile.
Task<Result<LoggedIn>> LogIn(ServerContext context, const IncomingClient& incoming);

}  // namespace binrelay
