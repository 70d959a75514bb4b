#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "base/log.h"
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
class Retainer {
 public:
  struct Source {
    Mirror& mirror;
    Purger& purger;
    Log log;
  };

  Retainer(std::string data_dir, std::vector<Source> sources);
  ~Retainer() { Stop(); }

  void Stop();

  // Any thread may call these two. Until there is a policy, it does nothing.
  void SetPolicy(const RetentionPolicy& policy);
  RetentionStatus StatusOf(std::size_t source) const;

 private:
  struct Absence {
    std::string of;
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
  };
  using Absences = std::map<SegmentId, Absence>;  // By the oldest file that each needed.

  void Run();
  std::vector<RetentionStatus> Enforce(const RetentionPolicy& policy);
  std::optional<Need> OldestAbsentNeed(std::size_t source, Duration grace);
  RetentionStatus CutBack(std::size_t source, const Cutback& cutback) const;

  const std::string data_dir_;
  const std::vector<Source> sources_;
  std::vector<Absences> absences_;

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
