#pragma once

#include "cli/service/serving_port.h"
#include "relaystore/read/replay_history.h"

namespace binrelay {

// A primary with no source, whose binlogs are a ReplayHistory. It serves until it is destroyed.
class ReplayServer {
 public:
  struct Options {
    Address listen;
    AccessPolicy policy;
    std::optional<std::uint32_t> epoch;  // The one that replicas' positions belong to.
  };

  // It only reads `folder`.
  static Result<std::unique_ptr<ReplayServer>> Start(const StoreFolder& folder,
                                                     ReplayHistory history, const Options& options,
                                                     const Log& log);

  const Address& address() const { return info_.listen; }

 private:
  RelayInfo info_;
  Mirror mirror_;
  Clients clients_;
  Meters meters_;
  ServingLoops loops_{1};
  std::unique_ptr<ServingPort> port_;
};

}  // namespace binrelay
