#include "cli/service/serving_loops.h"

#include "net/tcp_transport.h"

namespace binrelay {
namespace {

// One may wait for the disk while the other decompresses. Only readers of old binlogs need that,
// so they give way to those that wait for the newest commit.
constexpr std::size_t kWorkersPerLoop = 2;

}  // namespace

ServingLoops::ServingLoops(std::size_t count) {
  while (threads_.size() < count)
    threads_.emplace_back(kWorkersPerLoop, WorkerPool::Priority::kBackground);
}

ServingLoops::~ServingLoops() {
  for (LoopThread& thread : threads_) thread.Stop();
}

Result<std::unique_ptr<Listener>> ServingLoops::Listen(const Address& address) {
  return Listener::Open(threads_.front().loop(), address);
}

void ServingLoops::Serve(std::unique_ptr<Listener> listener, const RelayParts& relay,
                         const AccessPolicy& policy, const Log& log) {
  SourcePort& port = ports_.emplace_back();
  for (LoopThread& thread : threads_) {
    port.servers.push_back(std::make_unique<Server>(thread.loop().runtime(), relay, policy, log));
  }
  port.listener = std::move(listener);
  port.listener->OnConnection(
      [this, &port](int socket, Address peer) { Dispatch(port, socket, std::move(peer)); });
}

void ServingLoops::Start() {
  for (std::size_t i = 0; i < threads_.size(); ++i) threads_[i].Start("serve-" + std::to_string(i));
}

void ServingLoops::SetPolicies(const std::vector<AccessPolicy>& policies) {
  for (std::size_t source = 0; source < ports_.size(); ++source) {
    for (std::size_t loop = 0; loop < threads_.size(); ++loop) {
      threads_[loop].loop().Post([&server = *ports_[source].servers[loop],
                                  policy = policies[source]] { server.SetPolicy(policy); });
    }
  }
}

void ServingLoops::Dispatch(SourcePort& port, int socket, Address peer) {
  const std::size_t index = next_loop_++ % threads_.size();
  Loop& loop = threads_[index].loop();
  loop.Post([&loop, &server = *port.servers[index], socket, peer = std::move(peer)] {
    server.Accept(AdoptTcp(loop, socket), peer);
  });
}

}  // namespace binrelay
