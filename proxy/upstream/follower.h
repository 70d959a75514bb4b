#pragma once

#include <optional>

#include "proxy/upstream/context.h"
#include "proxy/upstream/fetch.h"
#include "proxy/upstream/link_reporter.h"
#include "proxy/upstream/peers.h"

namespace binrelay {

// Keeps the store equal to the source: picks a server, plans what to ask it for, fetches, and after
// any failure starts over. It goes on trying even when stopped, since nothing is appended without
// proof, and so it recovers as soon as the cause is gone.
class Follower {
 public:
  explicit Follower(FollowContext context);

  // Call when the store has tried to commit.
  void OnCommit();

 private:
  Task<Status> Run();
  Task<Status> Attempt();
  Task<Status> FollowOnce();
  Task<Result<std::unique_ptr<Member>>> ElectWithPeers();
  Task<Status> WaitUntilDurable();
  Task<Result<std::optional<StartPoint>>> FindNewBeginning();
  Task<Status> FollowMember(Member& member, std::optional<StartPoint> beginning);
  Task<Status> FetchPlan(Member& member, const Plan& plan);
  Task<Status> FetchAs(Fetch::Mode mode, Member& member, const Plan& plan);
  Planner PlannerFor(Member& member) const;
  void Report(const Status& error);
  Duration Backoff(Duration longest) const;

  FollowContext context_;
  LinkReporter reporter_;
  Peers peers_;
  std::optional<Fetch> fetch_;
  unsigned failures_ = 0;  // Since the last progress.
  bool proven_ = false;    // Whether the last dump was.
  bool doubtful_ = false;  // Whether the last failure is likely to recur at the same place.
  bool blocked_ = false;   // Whether the source has said that it cannot continue what is stored.
  Guessing guessing_ = Guessing::kAllowed;  // For this attempt.
  Signal wake_;
  Task<Status> task_;
};

}  // namespace binrelay
