#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "cli/service/loop_thread.h"
#include "net/listener.h"
#include "proxy/server/server.h"

namespace binrelay {

// The threads that serve consumers. Each serves every source, and they take new connections in
// turn. Destroying this closes all connections, and must happen before the relays go.
class ServingLoops {
 public:
  explicit ServingLoops(std::size_t count);
  ~ServingLoops();

  // These two come before Start().
  Result<std::unique_ptr<Listener>> Listen(const Address& address);
  void Serve(std::unique_ptr<Listener> listener, const RelayParts& relay,
             const AccessPolicy& policy, const Log& log);

  void Start();

  // One for each call of Serve(), in order. Whoever connects after this call meets them.
  void SetPolicies(const std::vector<AccessPolicy>& policies);

 private:
  struct SourcePort {
    std::vector<std::unique_ptr<Server>> servers;  // One on each loop.
    std::unique_ptr<Listener> listener;
  };

  void Dispatch(SourcePort& port, int socket, Address peer);

  std::deque<LoopThread> threads_;
  std::deque<SourcePort> ports_;
  std::size_t next_loop_ = 0;  // Belongs to the first loop, which runs the listeners.
};

}  // namespace binrelay
