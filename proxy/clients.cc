#include "proxy/clients.h"

namespace binrelay {

Clients::Entry::Entry(Clients& clients, Address address, Disconnect disconnect)
    : clients_(clients), disconnect_(std::move(disconnect)) {
  const std::lock_guard lock(clients_.mutex_);
  do {
    id_ = ++clients_.last_id_;
  } while (id_ == 0 || !clients_.entries_.emplace(id_, this).second);
  info_ = {.id = id_, .address = std::move(address)};
}

Clients::Entry::~Entry() {
  const std::lock_guard lock(clients_.mutex_);
  clients_.entries_.erase(id_);
}

std::vector<ClientInfo> Clients::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<ClientInfo> list;
  list.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) list.push_back(entry->info_);
  return list;
}

void Clients::DisconnectIf(const std::function<Status(const ClientInfo&)>& selects) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, entry] : entries_) {
    Status reason = selects(entry->info_);
    if (!reason.ok()) entry->disconnect_(std::move(reason));
  }
}

}  // namespace binrelay
