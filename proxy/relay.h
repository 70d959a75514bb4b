#pragma once

#include <memory>
#include <optional>

#include "proxy/purger.h"
#include "proxy/relay_parts.h"
#include "proxy/upstream/follower.h"
#include "relaystore/store.h"

namespace binrelay {

struct RelayOptions {
  std::string name = "default";
  Endpoint source;
  Address listen;
  FollowOptions follow;
  StoreOptions store;
  std::size_t cache_bytes = std::size_t{64} << 20;
  std::optional<std::uint32_t> server_id;  // In place of the saved, random ones.
  std::optional<Uuid> server_uuid;
  std::optional<std::uint32_t> assumed_epoch;
};

// One source's store and follower, on one loop. Servers on any loop use its parts.
class Relay {
 public:
  // Blocks, so call it before the loop runs. The caller must hold the data folder's lock.
  static Result<std::unique_ptr<Relay>> Open(const RelayOptions& options, const StoreFolder& folder,
                                             Runtime runtime, const Log& log);

  const RelayInfo& info() const { return info_; }
  Mirror& mirror() { return mirror_; }
  Purger& purger() { return *purger_; }
  RelayParts parts() { return {info_, mirror_, clients_, meters_}; }

  // Stops following, and makes everything durable. The mirror stays readable.
  Task<Status> Close();

 private:
  void OnCommit();

  RelayInfo info_;
  Mirror mirror_;
  Clients clients_;
  Meters meters_;
  std::unique_ptr<Store> store_;
  std::optional<Purger> purger_;
  std::optional<ProfileKeeper> profiles_;
  std::optional<Follower> follower_;
};

}  // namespace binrelay
