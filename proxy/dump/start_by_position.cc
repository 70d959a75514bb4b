#include <fmt/core.h>
#include <algorithm>

#include "proxy/dump/start.h"
#include "relaystore/read/seek.h"

namespace binrelay {
namespace {

Status UnknownFile() {
  return DumpParameters::Refusal("Could not find first log file name in binary log index file");
}

Status ImpossibleOffset(const DumpParameters& params, std::string_view how) {
  return params.MySqlRefusal(
      fmt::format("Client requested source to start replication from {}",
                  params.flavor == Flavor::kMySql ? how : "impossible position"));
}

Status PastTheEnd(const DumpParameters& params) {
  return ImpossibleOffset(params, "position > file size");
}

// The stored files that the consumer's name could mean.
StoreView::Segments Meanings(const StartQuery& query) {
  const StoreView& view = *query.view;
  const std::string& name = query.params.request.from.file;
  StoreView::Segments meanings;
  for (std::size_t i = 0; i < view.size() && (meanings.empty() || !name.empty()); ++i) {
    const Epoch& epoch = view[i]->epoch();
    const bool is_meant = query.params.epoch_token
                              ? epoch.token == *query.params.epoch_token
                              : !query.assumes_newest_epoch() || epoch == view.live->epoch();
    if (is_meant && (name.empty() || view[i]->name() == name)) meanings.push_back(view[i]);
  }
  return meanings;
}

// Whether a bare position in `stored` could also lie just past what another epoch holds. A consumer
// gets there by reading that epoch's last Rotate, or by being ahead of the relay.
bool MayLieBeyondAnotherEpoch(const StartQuery& query, const Segment& stored) {
  const StoreView& view = *query.view;
  const Position& from = query.params.request.from;
  for (std::size_t i = 0; i + 1 < view.size() && from.offset == kFirstEventPos; ++i) {
    const Segment& file = *view[i];
    const bool ends_another =
        file.epoch() != view[i + 1]->epoch() && file.epoch() != stored.epoch();
    if (ends_another && NextBinlogName(file.name()) == from.file) return true;
  }
  if (stored.epoch() == view.live->epoch()) return false;
  const SourceStatus* status = query.link->source_status.get();
  return NextBinlogName(view.live->name()) == from.file ||
         (status != nullptr && status->position && ComparePositions(from, *status->position) <= 0 &&
          ComparePositions(from, view.End().position) > 0);
}

// Whether another epoch's server has a file of the same name, from before the relay followed it.
bool MayLieBeforeAnotherEpoch(const StartQuery& query, const Segment& stored) {
  const StoreView& view = *query.view;
  const Position& from = query.params.request.from;
  for (std::size_t i = 0; i < view.size(); ++i) {
    const Segment& first = *view[i];
    if (first.epoch() == stored.epoch() || (i > 0 && first.epoch() == view[i - 1]->epoch()))
      continue;
    const bool went_on_from_it = first.id() > stored.id() &&
                                 first.epoch().origin.IsSameServer(stored.epoch().origin) &&
                                 first.header->previous_gtids.Contains(stored.after.gtids);
    if (!went_on_from_it && ComparePositions(from, {first.name()}) < 0) return true;
  }
  return false;
}

// Whether an epoch of which nothing is stored any more may have had a file of that name.
bool MayLieInPurgedEpoch(const StartQuery& query) {
  const Position& from = query.params.request.from;
  return std::ranges::any_of(*query.view->purged_ends, [&from](const auto& end) {
    return ComparePositions({from.file}, {end->name()}) <= 0 ||
           (from.offset == kFirstEventPos && NextBinlogName(end->name()) == from.file);
  });
}

// Whether a position that names just one stored file could also mean one that is not stored.
bool IsNameShared(const StartQuery& query, const Segment& stored) {
  const bool is_bare = !query.params.epoch_token && !query.assumes_newest_epoch();
  return is_bare && !query.params.request.from.file.empty() &&
         (MayLieBeyondAnotherEpoch(query, stored) || MayLieBeforeAnotherEpoch(query, stored) ||
          MayLieInPurgedEpoch(query));
}

// For a position that is not stored: OK if it is worth waiting for.
Status CheckIsComing(const StartQuery& query, bool file_is_stored) {
  const DumpParameters& params = query.params;
  const Position& from = params.request.from;
  const Epoch& newest = query.view->live->epoch();
  const auto is_behind = [&](const SourceStatus& status) {
    return status.position && ComparePositions(*status.position, from) < 0;
  };
  const bool is_coming = params.epoch_token.value_or(newest.token) == newest.token &&
                         ComparePositions(from, query.view->End().position) > 0 &&
                         !query.CannotBeAwaited(is_behind);
  if (is_coming) return Status::Ok();
  return file_is_stored ? PastTheEnd(params) : UnknownFile();
}

}  // namespace

bool StartQuery::CannotBeAwaited(
    const std::function<bool(const SourceStatus&)>& source_is_behind) const {
  if (is_replay) return false;  // ReplayGate has its own words for one that is ahead.
  if (link->error.code() == Status::Code::kDiverged) return true;
  if (link->state != Link::State::kFollowing) return !params.request.blocks();
  return link->source_status != nullptr && link->source_status->as_of >= asked &&
         source_is_behind(*link->source_status);
}

std::string StartQuery::AssumeEpochAdvice() const {
  if (is_replay) {
    return fmt::format("If the replica's data is from epoch {0}, run replay with --epoch {0}",
                       view->live->epoch().number);
  }
  return fmt::format(
      "If every consumer that gets this error took its position or GTID set from the current "
      "source, restart the relay with --assume-epoch {}",
      view->live->epoch().number);
}

Result<std::optional<DumpStart>> StartByPosition(const StartQuery& query) {
  const DumpParameters& params = query.params;
  const Position& from = params.request.from;
  const StoreView::Segments meanings = Meanings(query);
  const bool source_changed_meanwhile =
      query.view->live->epoch().number != query.epoch_when_asked && !params.epoch_token;
  if (meanings.size() > 1 || source_changed_meanwhile ||
      (!meanings.empty() && IsNameShared(query, *meanings[0]))) {
    return DumpParameters::Refusal(fmt::format(
        "The position {} is ambiguous: the relay's source has changed, and the position could be "
        "in the binlog of either the old or the new source. Connect by GTID. {}",
        from.ToString(), query.AssumeEpochAdvice()));
  }
  if (meanings.empty() || from.offset > meanings[0]->end) {
    if (!meanings.empty() && meanings[0] != query.view->live) return PastTheEnd(params);
    TRY(CheckIsComing(query, !meanings.empty()));
    return std::nullopt;
  }
  if (from.offset < kFirstEventPos) return ImpossibleOffset(params, "position < 4");
  const Segment& segment = *meanings[0];
  TRY_ASSIGN(const bool is_edge, IsEventEdge(*query.reader, segment, from.offset));
  if (!is_edge) {
    return DumpParameters::Refusal(
        fmt::format("binlog truncated in the middle of event; no event starts at {}:{}",
                    segment.name(), from.offset.value));
  }
  DumpStart start{.place = {segment.id(), from.offset}};
  if (params.request.gtids) start.filter.emplace(params.flavor, *params.request.gtids);
  return start;
}

}  // namespace binrelay
