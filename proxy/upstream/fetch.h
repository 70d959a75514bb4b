#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "proxy/upstream/context.h"
#include "proxy/upstream/intake.h"
#include "proxy/upstream/link_reporter.h"
#include "proxy/upstream/monitor.h"

namespace binrelay {

// One dump from a source into the store, from its request to its end.
class Fetch {
 public:
  enum class Mode {
    kProveOnly,  // Stops once the overlap has been compared.
    kAsync,
    kSemiSync,
    kFromPeer,  // Stops at the plan's `until`, and leaves the link as it is.
  };

  // With `doubtful`, the link counts as following only once the dump has got further than before.
  Fetch(const FollowContext& context, LinkReporter& reporter, Member& member, const Plan& plan,
        Mode mode, bool doubtful);

  // Ends only with an error, except in kProveOnly and kFromPeer. An unfinished transaction is left
  // in the store.
  Task<Status> Run();

  // Call when the store has tried to commit.
  void OnCommit();

  bool proven() const { return intake_.proven(); }
  // Whether it stored something new, or reached the source's end.
  bool made_progress() const { return made_progress_; }

 private:
  struct WaitingCommit {
    Place place;
    Position position;
    Instant arrived;
  };

  Task<Status> Receive();
  bool IsDone() const;
  Duration SilenceTimeout() const;
  // Returns whether more may be ready.
  Result<bool> TakeBatch();
  Status OnPacket(Bytes payload);
  void AfterBatch();
  void ReportLag(bool is_idle, bool has_grown);
  void Acknowledge();

  const FollowContext& context_;
  LinkReporter& reporter_;
  Member& member_;
  const Plan& plan_;
  Mode mode_;
  bool doubtful_;

  std::unique_ptr<Connection> connection_;
  DumpStream stream_;
  Intake intake_;
  std::optional<Monitor> monitor_;
  Status interruption_;

  Place seen_end_;
  bool saw_heartbeat_ = false;
  bool made_progress_ = false;
  std::deque<WaitingCommit> waiting_;
};

}  // namespace binrelay
