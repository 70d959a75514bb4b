#pragma once

#include <atomic>
#include <thread>

#include "apply/server/lease_terms.h"
#include "apply/server/waiter.h"

namespace binrelay {

// Renews a lease for as long as it lives, and then gives it back if the server can be reached. It
// has a thread and a session of its own, so nothing that the holder does or waits for delays it.
class LeaseKeeper {
 public:
  LeaseKeeper(Endpoint endpoint, LeaseTerms terms);
  LeaseKeeper(const LeaseKeeper&) = delete;
  LeaseKeeper& operator=(const LeaseKeeper&) = delete;
  ~LeaseKeeper();

 private:
  void Run();

  Endpoint endpoint_;
  LeaseTerms terms_;
  Waiter waiter_;
  std::atomic<bool> is_ending_ = false;
  std::thread thread_;
};

}  // namespace binrelay
