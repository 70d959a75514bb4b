#pragma once

#include <condition_variable>
#include <list>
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

// Keeps the sources of one data folder within the retention policy, on a thread of its own.
class RetentionWorker {
 public:
  struct Source {
    Mirror& mirror;
    Purger& purger;
    ArchiveWorker* archive;  // Null without one.
    Published<RetentionStatus>& status;
    Log log;
  };

  explicit RetentionWorker(std::string data_dir);
  ~RetentionWorker();

  // Any thread may call these three, which wait for a purge that is under way. A source's loop must
  // run for as long as the source is here. Until there is a policy, nothing is purged.
  void Add(Source source);
  void Remove(const Mirror& mirror);
  void SetPolicy(const RetentionPolicy& policy);

 private:
  // A reader that has left, and may reconnect.
  struct Departure {
    std::string of;
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
  };
  struct Kept : Source {
    std::map<SegmentId, Departure> departures;  // By the oldest file that each needed.
  };

  void Run();
  void Enforce();
  static PurgePlan BeginPlan(const Source& source, std::shared_ptr<const StoreView> view,
                             const Need& need);
  std::optional<Need> OldestDepartedNeed(Kept& source) const;
  static void Purge(const Source& source, const PurgePlan& plan);

  const std::string data_dir_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Kept> sources_;
  RetentionPolicy policy_;
  bool stopping_ = false;
  std::thread thread_;
};

// What the disk under `folder` has left for this user.
std::optional<std::uint64_t> FreeBytes(const std::string& folder);

}  // namespace binrelay
