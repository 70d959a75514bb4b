#pragma once

// An operator's way to a running applier: a Unix socket in the source's folder, which only that
// folder's owner and root can use.

#include <memory>
#include <string>
#include <thread>

#include "apply/sync/applier.h"

namespace binrelay {

class ControlServer {
 public:
  // The caller must hold the data folder's lock. `applier` must outlive the server.
  static Result<std::unique_ptr<ControlServer>> Start(const std::string& folder, Applier& applier);
  ControlServer(int listener, Applier& applier);
  ControlServer(const ControlServer&) = delete;
  ControlServer& operator=(const ControlServer&) = delete;
  ~ControlServer();

 private:
  int listener_;
  std::thread thread_;
};

// Returns what the applier will now do.
Result<std::string> SendDecision(const std::string& folder, const Decision& decision);

}  // namespace binrelay
