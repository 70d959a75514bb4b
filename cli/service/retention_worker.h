#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "base/log.h"
#include "cli/service/archive_worker.h"
#include "proxy/mirror.h"
#include "proxy/purger.h"
#include "relaystore/retention/plan.h"

namespace binrelay {

struct RetentionStatus {
  std::string held;  // Unless empty, why a file that the policy would purge is still there.
  Status error;
};

// Keeps the sources of one data folder within the retention policy, on a thread of its own. Their
// loops must run until it is stopped.
class RetentionWorker {
 public:
  struct Source {
    Mirror& mirror;
    Purger& purger;
    ArchiveWorker* archive;  // Null without one.
    Log log;
  };

  RetentionWorker(std::string data_dir, std::vector<Source> sources);
  ~RetentionWorker() { Stop(); }

  void Stop();

  // Any thread may call these two. Until there is a policy, it does nothing.
  void SetPolicy(const RetentionPolicy& policy);
  RetentionStatus StatusOf(std::size_t source) const;

 private:
  // A reader that has left, and may reconnect.
  struct Departure {
    std::string of;
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
  };
  using Departures = std::map<SegmentId, Departure>;  // By the oldest file that each needed.

  void Run();
  std::vector<RetentionStatus> Enforce(const RetentionPolicy& policy);
  PurgePlan BeginPlan(std::size_t source, std::shared_ptr<const StoreView> view,
                      const Need& need) const;
  std::optional<Need> OldestDepartedNeed(std::size_t source, Duration grace);
  RetentionStatus Purge(std::size_t source, const PurgePlan& plan) const;

  const std::string data_dir_;
  const std::vector<Source> sources_;
  std::vector<Departures> departures_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  RetentionPolicy policy_;
  std::vector<RetentionStatus> statuses_;
  bool stopping_ = false;
  std::thread thread_;
};

// What the disk under `folder` has left for this user.
std::optional<std::uint64_t> FreeBytes(const std::string& folder);

}  // namespace binrelay
