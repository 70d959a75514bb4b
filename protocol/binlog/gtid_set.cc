// The algebra of GTID sets. Their text and binary forms are in gtid_set_formats.cc.

#include "protocol/binlog/gtid_set.h"

#include <algorithm>

namespace binrelay {

bool GtidSet::Contains(const Gtid& gtid) const {
  const auto found = runs_.find(gtid.origin);
  return found != runs_.end() && found->second.Contains({gtid.number, gtid.number});
}

bool GtidSet::Contains(const GtidSet& other) const {
  return std::ranges::all_of(other.runs_, [this](const auto& entry) {
    const auto found = runs_.find(entry.first);
    return found != runs_.end() && std::ranges::all_of(entry.second.runs(), [&](auto run) {
             return found->second.Contains(run);
           });
  });
}

bool GtidSet::Intersects(const GtidSet& other) const { return Minus(other).runs_ != runs_; }

void GtidSet::Add(const Gtid& gtid) {
  if (gtid.number == 0) return;
  if (gtid.origin.flavor == Flavor::kMySql) {
    runs_[gtid.origin].Add({gtid.number, gtid.number});
  } else if (!Contains(gtid)) {  // One seen again, after a failover, is not the latest.
    runs_[gtid.origin].Add({1, gtid.number});
    latest_server_[gtid.origin.domain] = gtid.origin.server_id;
  }
}

void GtidSet::Add(const GtidSet& other) {
  for (const Gtid& latest : other.Latest()) Add(latest);
  for (const auto& [origin, numbers] : other.runs_) {
    Intervals& mine = runs_[origin];
    for (const Intervals::Run run : numbers.runs()) mine.Add(run);
  }
}

GtidSet GtidSet::Minus(const GtidSet& other) const {
  GtidSet rest;
  for (const auto& [origin, numbers] : runs_) {
    const auto found = other.runs_.find(origin);
    rest.Put(origin, found == other.runs_.end() ? numbers : numbers.Minus(found->second), *this);
  }
  return rest;
}

template <class Predicate>
GtidSet GtidSet::Filter(Predicate keep) const {
  GtidSet kept;
  for (const auto& [origin, numbers] : runs_) {
    if (keep(origin)) kept.Put(origin, numbers, *this);
  }
  return kept;
}

GtidSet GtidSet::Of(const Uuid& uuid) const {
  return Filter([&](const GtidOrigin& origin) {
    return origin.flavor == Flavor::kMySql && origin.uuid == uuid;
  });
}

GtidSet GtidSet::Of(std::uint32_t server_id) const {
  return Filter([&](const GtidOrigin& origin) {
    return origin.flavor == Flavor::kMariaDb && origin.server_id == server_id;
  });
}

std::optional<Gtid> GtidSet::Latest(std::uint32_t domain) const {
  const auto found = latest_server_.find(domain);
  if (found == latest_server_.end()) return std::nullopt;
  return Highest(GtidOrigin::MariaDb(domain, found->second));
}

std::vector<Gtid> GtidSet::Latest() const {
  std::vector<Gtid> latest;
  latest.reserve(latest_server_.size());
  for (const auto& [domain, server_id] : latest_server_) {
    latest.push_back(Highest(GtidOrigin::MariaDb(domain, server_id)));
  }
  return latest;
}

std::uint64_t GtidSet::HighestNumber(const GtidOrigin& origin) const {
  const auto found = runs_.find(origin);
  return found == runs_.end() ? 0 : found->second.runs().back().last;
}

// Adds one origin's part of the set `from`, keeping its latest server if that is among them.
void GtidSet::Put(const GtidOrigin& origin, Intervals numbers, const GtidSet& from) {
  if (numbers.empty()) return;
  runs_[origin] = std::move(numbers);
  if (origin.flavor == Flavor::kMariaDb &&
      (!latest_server_.contains(origin.domain) ||
       from.latest_server_.at(origin.domain) == origin.server_id)) {
    latest_server_[origin.domain] = origin.server_id;
  }
}

}  // namespace binrelay
