#pragma once

#include <chrono>
#include <list>
#include <thread>

#include "tests/harness/os/socket.h"

namespace binrelay::bench {

// Forwards connections to a port on 127.0.0.1. What goes there is late, but no less of it goes.
// It must outlive the connections' other ends.
class DelayingProxy {
 public:
  DelayingProxy(int target_port, std::chrono::microseconds delay);
  ~DelayingProxy();

  int port() const { return port_.number(); }

 private:
  class Link;

  harness::Port port_;
  harness::Socket listener_;
  std::list<Link> links_;
  std::thread acceptor_;
};

}  // namespace binrelay::bench
