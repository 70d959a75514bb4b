#include "proxy/server/server.h"

namespace binrelay {

Server::Server(Runtime runtime, RelayParts relay, AccessPolicy policy, Log log)
    : wakeups_(relay.mirror.changed, runtime.scheduler),
      context_{runtime, relay, std::move(policy), wakeups_, std::move(log)} {}

void Server::Accept(std::unique_ptr<Transport> transport, const Address& peer) {
  Scheduler& scheduler = context_.runtime.scheduler;
  const std::weak_ptr<Sessions> weak = sessions_;
  const std::uint64_t key = ++last_key_;
  const auto disconnect = [&scheduler, weak, key](Status reason) {
    scheduler.Post([weak, key, reason = std::move(reason)] {
      const auto sessions = weak.lock();
      if (sessions != nullptr && sessions->contains(key)) sessions->at(key)->End(reason);
    });
  };
  const auto on_closed = [&scheduler, weak, key] {
    scheduler.Post([weak, key] {
      if (const auto sessions = weak.lock()) sessions->erase(key);
    });
  };
  sessions_->emplace(
      key, std::make_unique<Session>(context_, std::move(transport), peer, disconnect, on_closed));
}

}  // namespace binrelay
