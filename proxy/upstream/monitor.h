#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/notifier.h"
#include "proxy/upstream/context.h"
#include "proxy/upstream/link_reporter.h"
#include "proxy/upstream/member.h"

namespace binrelay {

// Beside a running dump, watches the source on a second connection for what a dump does not show:
// changed variables, how far the source has got, GTIDs that are in no file, a reset, a demotion.
class Monitor {
 public:
  // `facts` are from just before the dump. `interrupt` is given a reason to end the dump.
  // `upstream_token` is the plan's.
  Monitor(const FollowContext& context, LinkReporter& reporter, const Endpoint& endpoint,
          const MemberFacts& facts, std::optional<std::uint64_t> upstream_token,
          std::function<void(Status)> interrupt);

  void LookSoon();
  // Call when the store has grown.
  void OnProgress();

 private:
  struct Purged {
    GtidSet gtids;
    Position before;
  };

  Task<Status> Run();
  Task<Status> Look();
  Status Compare(const MemberFacts& facts, const Position& stored_earlier) const;
  void Adopt(const MemberFacts& facts);
  GtidSet PurgedFromThisEpoch(const MemberFacts& facts) const;
  void AddUnlogged(const GtidSet& purged);
  Task<Status> CheckStillElected();

  const FollowContext& context_;
  LinkReporter& reporter_;
  Member member_;
  Origin server_;
  std::string resets_;
  std::optional<std::uint64_t> upstream_token_;
  bool had_semi_sync_plugin_;
  std::function<void(Status)> interrupt_;
  std::optional<Purged> purged_;  // Waits for the store to reach its position.
  bool look_soon_ = false;
  Signal wake_;
  Notifier::Listener status_wanted_;
  Task<Status> task_;
};

}  // namespace binrelay
