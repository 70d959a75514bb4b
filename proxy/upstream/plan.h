#pragma once

// Deciding what to ask a server for, so that the store keeps one history.

#include <optional>

#include "protocol/binlog/start_point.h"
#include "proxy/upstream/member.h"
#include "proxy/upstream/peer_plan.h"
#include "relaystore/import/joint.h"
#include "relaystore/read/reader.h"
#include "relaystore/view.h"

namespace binrelay {

struct Plan {
  Epoch epoch;  // That the files go into.
  Position from;
  std::optional<std::uint64_t> upstream_token;  // If the server is a relay.

  // When the live file is resumed: its last events, which the server must send again unchanged.
  std::optional<Chunk> overlap;
  // When a file's torn end is skipped: the next file must show that the server had crashed.
  bool follows_crash = false;
  // When the live file is complete and the server has purged it: what the next must agree with.
  std::optional<FileEnd> follows_purged;
  // Whether only its server id says that the server wrote the live file.
  bool is_guess = false;
  // For a peer: where the dump has got far enough.
  std::optional<Position> until;
};

// Whether a server that has only the id of an imported epoch's server is taken for that one.
enum class Guessing { kAllowed, kDisproved };

class Planner {
 public:
  Planner(Runtime runtime, Member& member, std::shared_ptr<const StoreView> view,
          std::shared_ptr<StoreReader> reader, const Identity& identity);

  // Begins a history: the first, or one that an operator accepted after a gap.
  Task<Result<Plan>> Begin(StartPoint start);
  // Goes on with the stored history, on the same server or after a failover. Code::kDiverged says
  // that this server cannot.
  Task<Result<Plan>> Continue(Guessing guessing);
  // Goes on after an upstream relay's epoch, all of which is stored.
  Task<Result<Plan>> NextUpstreamEpoch(std::uint64_t finished_token);
  Task<Result<Plan>> FromPeer(PeerStretch stretch);

 private:
  Task<Result<Plan>> Open(StartPoint start, Epoch::Start how);
  Task<Result<Plan>> Resume(std::optional<std::uint64_t> upstream_token);
  Task<Result<Plan>> ContinueOnRelay(Guessing guessing);
  Task<Result<Plan>> ResumeOnGuess(std::optional<std::uint64_t> upstream_token);
  Task<Result<Plan>> FailOver();
  Plan NewEpoch(Epoch::Start how, const ChainFile& file) const;
  Epoch OwnEpoch(Epoch::Start how, const Origin& origin) const;
  std::uint32_t NextNumber() const;

  Runtime runtime_;
  Member& member_;
  std::shared_ptr<const StoreView> view_;
  std::shared_ptr<StoreReader> reader_;
  Identity identity_;
};

// Whether a server, which is no relay, is taken for the one that wrote the store's live file.
bool IsAuthor(const Origin& server, const StoreView& view, Guessing guessing);

// Those of `held` that a server lacks.
GtidSet MissingFrom(const MemberFacts& candidate, const GtidSet& held);

// OK if the server has every transaction of a store that is not empty, so that it can take over.
Status CheckCanTakeOver(const MemberFacts& candidate, const StoreView& view);

}  // namespace binrelay
