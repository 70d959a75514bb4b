#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "proxy/server/context.h"
#include "proxy/server/session.h"

namespace binrelay {

// Serves one source's binlogs to the clients on one loop. Destroying it closes them all. The relay
// must outlive the work that was offloaded from that loop.
class Server {
 public:
  Server(Runtime runtime, RelayParts relay, AccessPolicy policy, Log log);

  void Accept(std::unique_ptr<Transport> transport, const Address& peer);

  // For later logins. Its limiter must be the same.
  void SetPolicy(AccessPolicy policy) { context_.policy = std::move(policy); }

 private:
  using Sessions = std::map<std::uint64_t, std::unique_ptr<Session>>;

  Wakeups wakeups_;
  ServerContext context_;
  // Calls that were posted hold it weakly, since they may run after the server is gone.
  std::shared_ptr<Sessions> sessions_ = std::make_shared<Sessions>();
  std::uint64_t last_key_ = 0;
};

}  // namespace binrelay
