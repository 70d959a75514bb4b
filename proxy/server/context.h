#pragma once

#include <memory>
#include <optional>

#include "base/crypto.h"
#include "base/log.h"
#include "base/tls.h"
#include "proxy/relay_parts.h"
#include "proxy/server/accounts.h"
#include "proxy/server/connection_limiter.h"
#include "proxy/server/wakeups.h"

namespace binrelay {

// Who may connect to a listener, and how. Its loops share it.
struct AccessPolicy {
  std::shared_ptr<Accounts> accounts;
  std::shared_ptr<ConnectionLimiter> limiter;
  std::optional<TlsContext> tls;
  bool require_tls = false;
  std::optional<RsaKey> password_key;  // See ServerLogin.
};

// What one loop's sessions of one source share.
struct ServerContext {
  Runtime runtime;
  RelayParts relay;
  AccessPolicy policy;
  Wakeups& wakeups;
  Log log;
};

}  // namespace binrelay
