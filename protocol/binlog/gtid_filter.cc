#include "protocol/binlog/gtid_filter.h"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/wire/server_errors.h"

namespace binrelay {

bool GtidFilter::Covers(const GtidSet& logged) const {
  if (flavor_ == Flavor::kMySql) return consumer_.Contains(logged);
  return std::ranges::all_of(logged.Latest(), [&](const Gtid& latest) {
    const std::optional<Gtid> position = consumer_.Latest(latest.origin.domain);
    return position && (*position == latest || !logged.Contains(*position));
  });
}

void GtidFilter::StartAt(const GtidSet& logged, const GtidSet& available) {
  not_reached_.clear();
  for (const Gtid& position : consumer_.Latest()) {
    if (logged.Contains(position)) continue;
    not_reached_[position.origin.domain] = {position, available.Contains(position)};
  }
}

Result<bool> GtidFilter::Has(const Gtid& gtid) {
  if (flavor_ == Flavor::kMySql) return consumer_.Contains(gtid);
  const auto found = not_reached_.find(gtid.origin.domain);
  if (found == not_reached_.end()) return false;
  const Target target = found->second;
  if (gtid.number < target.gtid.number) return true;
  if (gtid.origin != target.gtid.origin) {
    // Without gtid_strict_mode, another server's higher number may well come first.
    if (target.is_logged) return true;
    return UnknownMariaDbPosition(target.gtid);
  }
  not_reached_.erase(found);
  return gtid.number == target.gtid.number;
}

Status UnknownMariaDbPosition(const Gtid& gtid) {
  return Status::Server(er::kFatalReadingBinlog,
                        fmt::format("Error: connecting slave requested to start from GTID {}, "
                                    "which is not in the master's binlog",
                                    gtid.ToString()));
}

}  // namespace binrelay
