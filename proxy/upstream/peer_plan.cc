#include "proxy/upstream/peer_plan.h"

#include <algorithm>

#include "proxy/upstream/first_file.h"
#include "proxy/upstream/plan.h"
#include "relaystore/import/imported_epoch.h"

namespace binrelay {
namespace {

Position EndOfEpoch(const std::vector<ChainFile>& files, const Epoch& epoch) {
  return std::find_if(files.rbegin(), files.rend(),
                      [&](const ChainFile& file) { return file.epoch == epoch; })
      ->end;
}

// Of two peers this holds for one at most, so they cannot go on copying each other's epochs.
bool HasAllAndMore(const MemberFacts& peer, const StoreView& view) {
  return CheckCanTakeOver(peer, view).ok() && !view.End().gtids.Contains(peer.executed);
}

// For a peer that lacks the store's end: it may have changed servers before it got that far.
Result<std::optional<PeerStretch>> JoinByGtids(const std::vector<ChainFile>& files,
                                               const StoreView& view) {
  StartPoint start;
  start.kind = StartPoint::Kind::kGtids;
  start.gtids = view.End().gtids;
  const Result<ChainFile> first = FindFirstFile(files, start);
  const Epoch& source = view.live->epoch();
  if (first.ok() && !MayShareServer(first->epoch, source)) {
    return PeerStretch{*first, EndOfEpoch(files, first->epoch)};
  }
  // After a reset, the source has used the stored names and GTIDs again.
  const bool is_other_history = std::ranges::any_of(files, [&](const ChainFile& file) {
    return MayShareServer(file.epoch, source) && file.epoch == files.back().epoch &&
           ComparePositions({file.end.file}, {view.live->name()}) <= 0;
  });
  if (is_other_history) return std::nullopt;
  return Status::NotFound("the peer is ahead, but does not have the binlogs that follow " +
                          view.End().position.ToString());
}

}  // namespace

Result<std::optional<PeerStretch>> FindNextStretch(const MemberFacts& peer,
                                                   const std::vector<ChainFile>& files,
                                                   const StoreView& view, bool may_join_by_gtids) {
  const Position stored = view.End().position;
  const auto is_from_source = [&](const ChainFile& file) {
    return MayShareServer(file.epoch, view.live->epoch());
  };
  const auto live = std::find_if(files.rbegin(), files.rend(), [&](const ChainFile& file) {
    return is_from_source(file) && file.end.file == stored.file && file.end.offset >= stored.offset;
  });
  if (live != files.rend()) {
    if (Position end = EndOfEpoch(files, live->epoch); end != stored) {
      return PeerStretch{*live, std::move(end), true};
    }
    if (live == files.rbegin()) return std::nullopt;
    const ChainFile& next = *live.base();
    if (next.epoch.start != Epoch::Start::kFailover || !HasAllAndMore(peer, view)) {
      return std::nullopt;
    }
    return PeerStretch{next, EndOfEpoch(files, next.epoch)};
  }
  if (!may_join_by_gtids && std::ranges::none_of(files, is_from_source)) return std::nullopt;
  if (!HasAllAndMore(peer, view)) return std::nullopt;
  return JoinByGtids(files, view);
}

}  // namespace binrelay
