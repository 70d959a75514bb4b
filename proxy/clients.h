#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/time.h"
#include "net/address.h"
#include "protocol/binlog/position.h"
#include "protocol/wire/dump.h"

namespace binrelay {

struct ClientInfo {
  enum class Activity { kLoggingIn, kIdle, kQuery, kDump };

  std::uint32_t id = 0;
  Address address;
  std::string user;
  std::string database;
  Activity activity = Activity::kLoggingIn;
  WallTime since;  // When that activity began.

  std::optional<Registration> registration;
  // Once it has asked for a dump.
  std::uint32_t server_id = 0;
  std::string uuid;
  bool by_gtid = false;
  std::optional<Position> sent;
  // While more is stored than it has been sent: when the source logged what it is being sent.
  std::optional<WallTime> behind_at;

  // Whether both are connections of one replica, by the rule of a server.
  bool IsSameReplica(const ClientInfo& other) const;
};

// A replica whose dump has ended, and which has not begun another.
struct GoneReplica {
  ClientInfo client;
  WallTime left;
  std::string reason;
};

// The registry of connections to one source's listener, on all loops. Thread-safe.
class Clients {
 public:
  // Ends a connection, after sending the status if it is a MySQL error. It is called from any
  // thread, with the list locked, so it may only post to the connection's loop.
  using Disconnect = std::function<void(Status)>;

  // One connection's place in the list.
  class Entry {
   public:
    Entry(Clients& clients, Address address, Disconnect disconnect);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    std::uint32_t id() const { return id_; }

    template <class Change>
    void Update(Change change) {
      const std::lock_guard lock(clients_.mutex_);
      change(info_);
    }
    // Its dump has ended. A reader without a server id is no replica, and is not remembered.
    // Returns whether it is.
    bool NoteDeparture(WallTime now, const std::string& reason);

   private:
    friend class Clients;

    Clients& clients_;
    std::uint32_t id_;
    ClientInfo info_;
    Disconnect disconnect_;
  };

  std::vector<ClientInfo> List() const;
  // Those of the last hour, oldest first.
  std::vector<GoneReplica> Gone(WallTime now) const;
  // Disconnects every client that `selects`, for the reason that it returns; OK spares a client.
  void DisconnectIf(const std::function<Status(const ClientInfo&)>& selects);

 private:
  mutable std::mutex mutex_;
  std::map<std::uint32_t, Entry*> entries_;
  std::deque<GoneReplica> gone_;
  std::uint32_t last_id_ = 0;
};

}  // namespace binrelay
