#include "cli/service/serving_port.h"

#include "net/tcp_transport.h"

namespace binrelay {

Result<std::unique_ptr<ServingPort>> ServingPort::Open(ServingLoops& loops,
                                                       const Address& address) {
  auto port = std::make_unique<ServingPort>(loops);
  TRY_ASSIGN(port->listener_, Listener::Open(port->acceptor_.loop(), address));
  return port;
}

// A loop runs what is posted in order, so each server gets all its connections before it goes.
ServingPort::~ServingPort() {
  acceptor_.Stop();
  listener_.reset();
  for (std::size_t i = 0; i < servers_.size(); ++i) {
    const auto close = [&server = servers_[i], &loop = loops_[i].loop()] {
      server.reset();
      return loop.EndOfOffloadedWork();
    };
    loops_[i].Run(close).wait();
  }
}

void ServingPort::Serve(const RelayParts& relay, const AccessPolicy& policy, const Log& log) {
  for (std::size_t i = 0; i < loops_.size(); ++i) {
    const Runtime runtime = loops_[i].loop().runtime();
    servers_.push_back(
        loops_[i].Run([&] { return std::make_unique<Server>(runtime, relay, policy, log); }));
  }
  listener_->OnConnection([this](int socket, Address peer) { Dispatch(socket, std::move(peer)); });
  acceptor_.Start("accept");
}

void ServingPort::SetPolicy(const AccessPolicy& policy) {
  for (std::size_t i = 0; i < servers_.size(); ++i)
    loops_[i].loop().Post([&server = *servers_[i], policy] { server.SetPolicy(policy); });
}

void ServingPort::Dispatch(int socket, Address peer) {
  const std::size_t index = next_loop_++ % loops_.size();
  Loop& loop = loops_[index].loop();
  loop.Post([&loop, &server = *servers_[index], socket, peer = std::move(peer)] {
    server.Accept(AdoptTcp(loop, socket), peer);
  });
}

}  // namespace binrelay
