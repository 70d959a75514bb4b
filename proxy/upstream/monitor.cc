#include "proxy/upstream/monitor.h"

#include <fmt/core.h>

#include "proxy/reasons.h"
#include "proxy/upstream/election.h"

namespace binrelay {
namespace {

constexpr Duration kLongestPause = std::chrono::seconds(3);
constexpr Duration kShortestPause = std::chrono::milliseconds(50);
// An upstream relay may itself be a little behind, so what it lacks now does not count at once.
constexpr Duration kRelayGrace = std::chrono::seconds(10);

Link::SemiSync SemiSyncOf(const FollowOptions& options, const MemberFacts& facts) {
  if (!options.semi_sync) return Link::SemiSync::kOff;
  if (facts.semi_sync_switch().empty()) return Link::SemiSync::kUnsupportedBySource;
  if (facts.semi_sync_switch() != "ON") return Link::SemiSync::kDisabledOnSource;
  return facts.has_stopped_waiting ? Link::SemiSync::kTimedOut : Link::SemiSync::kActive;
}

}  // namespace

Monitor::Monitor(const FollowContext& context, LinkReporter& reporter, const Endpoint& endpoint,
                 const MemberFacts& facts, std::optional<std::uint64_t> upstream_token,
                 std::function<void(Status)> interrupt)
    : context_(context),
      reporter_(reporter),
      member_(context.runtime, endpoint),
      server_(facts.server),
      resets_(facts.resets),
      upstream_token_(upstream_token),
      had_semi_sync_plugin_(!facts.semi_sync_switch().empty()),
      interrupt_(std::move(interrupt)),
      wake_(context.runtime.scheduler),
      status_wanted_(context.mirror.status_wanted, context.runtime.scheduler,
                     [this] { LookSoon(); }),
      task_(Run()) {
  // First, so that whoever sees a view from this dump knows where "latest" is.
  reporter_.NoteEnd(facts.position);
  // The dump was granted after these were purged, so none of them is still to come in it.
  AddUnlogged(PurgedFromThisEpoch(facts));
  Adopt(facts);
  task_.Start();
}

void Monitor::LookSoon() {
  look_soon_ = true;
  wake_.Notify();
}

// While the dump is behind, the source may purge files that are still on their way.
void Monitor::OnProgress() {
  if (!purged_ ||
      !(ComparePositions(context_.store.view()->End().position, purged_->before) >= 0)) {
    return;
  }
  AddUnlogged(std::exchange(purged_, std::nullopt)->gtids);
}

// An upstream relay speaks of its newest epoch, which may lie beyond a gap.
GtidSet Monitor::PurgedFromThisEpoch(const MemberFacts& facts) const {
  return facts.epoch_token == upstream_token_ ? facts.purged : GtidSet();
}

void Monitor::AddUnlogged(const GtidSet& purged) {
  context_.store.Publish();
  context_.store.tail().AddUnlogged(purged.Minus(context_.store.view()->End().gtids));
  context_.store.Publish();
}

Task<Status> Monitor::Run() {
  Scheduler& scheduler = context_.runtime.scheduler;
  while (true) {
    const Instant last = scheduler.Now();
    const auto next = [&] { return last + (look_soon_ ? kShortestPause : kLongestPause); };
    while (scheduler.Now() < next()) co_await wake_.Wait(next());
    look_soon_ = false;
    const Status outcome = co_await Look();
    // A failure here says little: if the source is really gone, the dump will notice.
    if (!outcome.ok()) context_.log.Debug("cannot look at the source: " + outcome.ToString());
  }
}

Task<Status> Monitor::Look() {
  const Instant asked = context_.runtime.scheduler.Now();
  const Position stored = context_.store.view()->End().position;
  CO_TRY(co_await member_.RefreshFacts());
  const MemberFacts& facts = member_.facts();
  if (const Status changed = Compare(facts, stored); !changed.ok()) {
    interrupt_(changed);
    co_return changed;
  }
  reporter_.SetSourceStatus(
      {facts.is_relay() ? asked - kRelayGrace : asked, facts.position, facts.executed});
  const GtidSet purged = PurgedFromThisEpoch(facts);
  if (facts.position && !purged_ && !context_.store.view()->End().gtids.Contains(purged)) {
    purged_ = Purged{purged, *facts.position};
    OnProgress();
  }
  Adopt(facts);
  if (context_.options.failover.empty() || !facts.is_read_only()) co_return Status::Ok();
  co_return co_await CheckStillElected();
}

Status Monitor::Compare(const MemberFacts& facts, const Position& stored_earlier) const {
  if (!facts.server.IsSameServer(server_)) {
    return Status(kSourceChanged, "the address now leads to " + facts.server.ToString());
  }
  // After a reset, a dump of the first file goes on sending heartbeats as if nothing had happened.
  if (!facts.is_relay() && facts.position &&
      ComparePositions(*facts.position, stored_earlier) < 0) {
    return Status(kSourceChanged, "its binlog has gone back to " + facts.position->ToString());
  }
  // By now the new binlog may have grown to the old one's size. Only the proof can tell.
  if (facts.resets != resets_) return Status(kSourceChanged, "it has run a RESET statement");
  if (context_.options.semi_sync && facts.semi_sync_switch().empty() == had_semi_sync_plugin_) {
    return Status(kSourceChanged, "its semi-sync plugin was installed or removed");
  }
  return Status::Ok();
}

void Monitor::Adopt(const MemberFacts& facts) {
  reporter_.SetSemiSync(SemiSyncOf(context_.options, facts));
  context_.profiles.Set(facts.profile);
}

Task<Status> Monitor::CheckStillElected() {
  CO_TRY_ASSIGN(const auto elected, co_await ElectMember(context_, false));
  if (!elected->facts().server.IsSameServer(server_)) {
    interrupt_(Status(kSourceChanged, fmt::format("it is read-only, and {} has taken over",
                                                  elected->endpoint().address.ToString())));
  }
  co_return Status::Ok();
}

}  // namespace binrelay
