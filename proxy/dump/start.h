#pragma once

// Where a dump starts.

#include <memory>
#include <optional>

#include "protocol/binlog/gtid_filter.h"
#include "proxy/dump/parameters.h"
#include "proxy/mirror.h"

namespace binrelay {

struct DumpStart {
  Place place;
  // Set for a GTID consumer that has the transactions before `place` in its file. It is sent the
  // file's head, and is then told of the jump.
  std::optional<GtidSet> jumped_over;
  std::optional<GtidFilter> filter;
};

// One attempt to place a consumer in the store.
struct StartQuery {
  DumpParameters params;
  Instant asked;
  std::uint32_t epoch_when_asked = 0;
  std::optional<std::uint32_t> assumed_epoch;
  bool is_replay = false;
  std::shared_ptr<StoreReader> reader;
  std::shared_ptr<const StoreView> view;
  std::shared_ptr<const Link> link;

  // For a consumer that is ahead of the relay: whether to refuse it, given a test of whether the
  // source is behind it too. Otherwise it waits.
  bool CannotBeAwaited(const std::function<bool(const SourceStatus&)>& source_is_behind) const;
  bool assumes_newest_epoch() const { return assumed_epoch == view->live->epoch().number; }
  // How the operator resolves a place that could be in two epochs.
  std::string AssumeEpochAdvice() const;
};

// Each gives nothing while the consumer is ahead of the relay and should wait. They may block.
Result<std::optional<DumpStart>> StartByPosition(const StartQuery& query);
Result<std::optional<DumpStart>> StartByGtids(const StartQuery& query);
inline Result<std::optional<DumpStart>> FindDumpStart(const StartQuery& query) {
  const DumpRequest& request = query.params.request;
  return request.gtids && request.from.file.empty() ? StartByGtids(query) : StartByPosition(query);
}

}  // namespace binrelay
