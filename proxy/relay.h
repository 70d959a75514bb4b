#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "proxy/mirror.h"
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

// One source's store and follower, on one loop. Servers on any loop serve its mirror.
class Relay {
 public:
  // Blocks, so call it before the loop runs. The caller must hold the data folder's lock.
  static Result<std::unique_ptr<Relay>> Open(const RelayOptions& options, const StoreFolder& folder,
                                             Runtime runtime, const Log& log);

  Mirror& mirror() { return mirror_; }

  // Drops the files before this one from the mirror, as far as nothing needs them.
  void Forget(SegmentId first_kept);
  // Stops following, and makes everything durable. The mirror stays readable.
  Task<Status> Close();

 private:
  void Describe(const RelayOptions& options, const StoreFolder& folder, Identity identity);
  void OnCommit();
  Status PurgeBefore(SegmentId first_kept, Scheduler& scheduler, const StoreFolder& folder,
                     const Log& log);

  Mirror mirror_;
  std::mutex purging_;
  std::unique_ptr<Store> store_;
  std::optional<ProfileKeeper> profiles_;
  std::optional<Follower> follower_;
};

}  // namespace binrelay
