#pragma once

#include "base/log.h"
#include "base/scheduler.h"
#include "proxy/mirror.h"
#include "proxy/source_profile.h"

namespace binrelay {

// The one writer of a mirror's profile. It publishes a change at once, and saves it off the loop.
class ProfileKeeper {
 public:
  // Publishes the saved profile, if there is one. Blocks, so make it before the loop runs.
  ProfileKeeper(Scheduler& scheduler, StoreFolder folder, Mirror& mirror, const Log& log);

  void Set(const SourceProfile& profile);
  // Also waits until it is saved, or saving has failed.
  Task<Status> SetDurably(const SourceProfile& profile);
  // Saves what is unsaved, and ends.
  Task<Status> Close();

 private:
  Task<Status> SaveUntilClosed();

  Scheduler& scheduler_;
  StoreFolder folder_;
  Mirror& mirror_;
  std::shared_ptr<const SourceProfile> saved_;
  bool closing_ = false;
  Status last_outcome_;
  Signal attempted_;
  Signal wake_;
  Task<Status> saver_;
};

}  // namespace binrelay
