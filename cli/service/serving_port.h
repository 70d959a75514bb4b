#pragma once

#include <memory>
#include <vector>

#include "cli/service/serving_loops.h"
#include "net/listener.h"
#include "proxy/server/server.h"

namespace binrelay {

// Where one source's consumers connect. It hands new connections to the serving loops in turn, and
// can come and go while those serve other ports.
class ServingPort {
 public:
  // Connections queue up until Serve(). `loops` must outlive the port.
  static Result<std::unique_ptr<ServingPort>> Open(ServingLoops& loops, const Address& address);
  explicit ServingPort(ServingLoops& loops) : loops_(loops) {}
  // Closes all connections, and waits until nothing uses the relay any more.
  ~ServingPort();

  // The port is the real one, also if 0 was asked for.
  const Address& address() const { return listener_->address(); }

  void Serve(const RelayParts& relay, const AccessPolicy& policy, const Log& log);
  // Whoever connects after this call meets it.
  void SetPolicy(const AccessPolicy& policy);

 private:
  void Dispatch(int socket, Address peer);

  ServingLoops& loops_;
  std::vector<std::unique_ptr<Server>> servers_;  // Each belongs to the loop with its index.
  LoopThread acceptor_{0};
  std::unique_ptr<Listener> listener_;
  std::size_t next_loop_ = 0;  // Belongs to the acceptor.
};

}  // namespace binrelay
