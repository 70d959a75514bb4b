#pragma once

#include <memory>
#include <string>
#include <thread>

#include "apply/sync/copier.h"
#include "apply/sync/options.h"
#include "base/log.h"

namespace binrelay {

class Supervisor;

// Keeps a target equal to a source, exactly once, on a thread of its own until it is destroyed.
class Applier {
 public:
  // `migration` must outlive it.
  Applier(ApplierOptions options, Feed feed, Migration& migration, Copier::Factory new_copier,
          Log log);
  ~Applier();

  // Any thread may call these two.
  std::shared_ptr<const ApplierStatus> status() const;
  // Fails unless the decision fits the applier's state. Otherwise says what it will now do. It may
  // block for some seconds.
  Result<std::string> Decide(Decision decision);

 private:
  std::unique_ptr<Waiter> waiter_;
  std::unique_ptr<Supervisor> supervisor_;
  std::thread thread_;
};

// Whether such an applier has run on the target before. Blocks.
Result<bool> HasCheckpoint(const ApplierOptions& options);

}  // namespace binrelay
