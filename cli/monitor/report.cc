#include "cli/monitor/report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "relaystore/read/seek.h"

namespace binrelay {

SourceReport::SourceReport(const RelayParts& relay,
                           std::shared_ptr<const ApplierStatus> its_applier,
                           RetentionStatus its_retention)
    : info(relay.info),
      mirror(relay.mirror),
      meters(relay.meters),
      replicas(relay.clients.List()),
      gone_replicas(relay.clients.Gone(now)),
      applier(std::move(its_applier)),
      retention(std::move(its_retention)) {
  std::erase_if(replicas, [](const ClientInfo& client) {
    return client.activity != ClientInfo::Activity::kDump;
  });
}

// One that has all that is stored is as far behind as the relay.
std::optional<Duration> SourceReport::LagOf(const ClientInfo& replica) const {
  if (!replica.sent) return std::nullopt;
  return replica.behind_at ? std::max(Duration(0), now - *replica.behind_at) : Lag();
}

std::optional<Duration> SourceReport::ApplierLag() const {
  if (applier->state == ApplierStatus::State::kFinished) return std::nullopt;
  if (applier->copy && applier->copy->is_first_snapshot) return std::nullopt;
  if (applier->oldest_pending) return std::max(Duration(0), now - *applier->oldest_pending);
  if (applier->state == ApplierStatus::State::kApplying) return Lag();
  if (!applier->applied || view->empty()) return std::nullopt;

  // Without its target it reads nothing, so the store has to say what comes next.
  const Position& applied = applier->applied->position;
  const StoreView::Segments named = view->Named(applied.file);
  if (named.size() != 1) return std::nullopt;
  FilePos offset = applied.offset;
  for (std::size_t i = view->IndexOf(named.front()->id()).value_or(0); i < view->size(); ++i) {
    // The status must not wait for a bucket.
    if ((*view)[i]->is_archived) return std::max(Duration(0), now - BeginningTime(*(*view)[i]));
    const Result<Boundary> next = SeekOffset(*mirror.reader, (*view)[i], offset);
    if (!next.ok()) return std::nullopt;
    if (next->transaction) return std::max(Duration(0), now - next->transaction->end_time);
    offset = kFirstEventPos;
  }
  return Lag();
}

std::string_view SourceReport::StateName() const {
  return kSourceStateNames.at(static_cast<std::size_t>(link->state));
}

std::string_view SourceReport::ApplierStateName() const {
  return kApplierStateNames.at(static_cast<std::size_t>(applier->state));
}

std::string_view SourceReport::CopyPhaseName() const {
  return kCopyPhaseNames.at(static_cast<std::size_t>(applier->copy->phase));
}

std::string Report::Unreadiness() const {
  std::string lines;
  const auto add = [&lines](std::string_view who, std::string_view state, const Status& error) {
    lines += fmt::format("{} is {}{}\n", who, state,
                         error.ok() ? "" : ": " + Printable(error.ToString()));
  };
  for (const SourceReport& source : sources) {
    const std::string& name = source.info.name;
    if (source.link->state != Link::State::kFollowing)
      add(name, source.StateName(), source.link->error);
    if (source.applier && (source.applier->state == ApplierStatus::State::kConnecting ||
                           source.applier->state == ApplierStatus::State::kStopped)) {
      add(name + "'s applier", source.ApplierStateName(), source.applier->error);
    }
  }
  for (const auto& [name, error] : failed_sources) add(name, "stopped", error);
  return lines;
}

}  // namespace binrelay
