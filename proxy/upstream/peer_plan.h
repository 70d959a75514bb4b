#pragma once

// Deciding what to ask a peer for. Peers number their epochs and choose their tokens each for
// itself, so files are matched by the server that wrote them.

#include <optional>
#include <vector>

#include "proxy/upstream/member.h"

namespace binrelay {

// A part of one of a peer's epochs.
struct PeerStretch {
  ChainFile first;
  Position end;
  bool resumes = false;  // Whether `first` is the store's live file. If not, it opens an epoch.
};

// The next stretch that a peer has and the store lacks, or nothing. Code::kNotFound says that the
// peer is ahead and no longer has what follows the store. Only with `may_join_by_gtids` is a peer
// considered that has no file from the store's present source.
Result<std::optional<PeerStretch>> FindNextStretch(const MemberFacts& peer,
                                                   const std::vector<ChainFile>& files,
                                                   const StoreView& view, bool may_join_by_gtids);

}  // namespace binrelay
