#include "proxy/clients.h"

#include <algorithm>

namespace binrelay {
namespace {

constexpr Duration kGoneTime = std::chrono::hours(1);
constexpr std::size_t kMostGone = 100;
constexpr std::size_t kLongestKeptText = 512;

}  // namespace

bool ClientInfo::IsSameReplica(const ClientInfo& other) const {
  if (!uuid.empty() || !other.uuid.empty()) return uuid == other.uuid;
  return server_id != 0 && server_id == other.server_id;
}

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

bool Clients::Entry::NoteDeparture(WallTime now, const std::string& reason) {
  const std::lock_guard lock(clients_.mutex_);
  if (info_.server_id == 0) return false;
  std::deque<GoneReplica>& gone = clients_.gone_;
  std::erase_if(gone, [this](const GoneReplica& each) { return each.client.IsSameReplica(info_); });
  if (gone.size() == kMostGone) gone.pop_front();
  // A client chooses these texts, and can make them megabytes long.
  ClientInfo client = info_;
  client.database = std::string();
  client.uuid = client.uuid.substr(0, kLongestKeptText);
  gone.push_back({client, now, reason.substr(0, kLongestKeptText)});
  return true;
}

std::vector<GoneReplica> Clients::Gone(WallTime now) const {
  const std::lock_guard lock(mutex_);
  std::vector<GoneReplica> list;
  for (const GoneReplica& gone : gone_) {
    const auto is_back = [&gone](const auto& entry) {
      return entry.second->info_.IsSameReplica(gone.client);
    };
    if (now - gone.left < kGoneTime && std::ranges::none_of(entries_, is_back))
      list.push_back(gone);
  }
  return list;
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
