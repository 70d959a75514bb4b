// The changes to a source that a relay may be unable to follow, and what an operator then does.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "tests/sim/world.h"

namespace binrelay::test {
namespace {

constexpr Duration kLater = std::chrono::hours(1000);

bool Says(const Node& node, std::string_view text) {
  return node.link() != nullptr && Contains(node.link()->error.message(), text);
}

bool IsStopped(const Node& node) {
  return node.link() != nullptr && node.link()->state == Link::State::kStopped &&
         node.link()->error.code() == Status::Code::kDiverged && node.audit().is_durable();
}

}  // namespace

void World::Upheave(History backup) {
  const std::uint64_t draw = random_.Below(10);
  if (draw == 0) return;
  // No relay can tell whether another server has the same anonymous transactions.
  if (draw > 4 && switches_gtid_mode_) return SwitchGtidMode();
  is_upheaved_ = true;
  if (draw == 1) {
    Reset();
  } else if (draw <= 3) {
    Restore(std::move(backup));
  } else if (draw == 4) {
    RestartSource();
    Commit();
    primary_->Rotate();
    primary_->PurgeTo(random_.Below(present().files().size()));
  } else {
    FailOver();
  }
  DismissOrphans();
}

void World::SwitchGtidMode() {
  const GtidMode goal =
      primary_->gtid_mode() >= GtidMode::kOnPermissive ? GtidMode::kOff : GtidMode::kOn;
  if (random_.OneIn(2)) nodes_.front().FillDisk();  // So that it lags.
  while (primary_->gtid_mode() != goal) {
    StepGtidModeTowards(goal);
    Storm(random_.Below(3));
  }
}

void World::StepGtidModeTowards(GtidMode goal) {
  const GtidMode mode = primary_->gtid_mode();
  gtids_were_always_on_ = false;
  primary_->SetGtidMode(static_cast<GtidMode>(static_cast<int>(mode) + (goal > mode ? 1 : -1)));
}

void World::Reset() {
  stage_.trace.Note("reset");
  const History& old = present();
  BinlogOptions options = present().log().options();
  options.checksummed = old.files().front().checksummed;
  History fresh(random_.Next(), options);
  if (!switches_gtid_mode_ && random_.OneIn(2)) Rerun(old, fresh);
  primary_->Replace(std::move(fresh));
}

void World::Restore(History backup) {
  stage_.trace.Note("restore");
  RestartSource();
  backup.log().PassTime(kLater);
  if (random_.OneIn(2)) {
    Rerun(present(), backup);
  } else {
    backup.log().Crash();
  }
  primary_->Replace(std::move(backup));
}

// Runs the same statements again, later, which gives equal GTIDs, file names and mostly sizes.
void World::Rerun(const History& old, History& copy) {
  stage_.trace.Note("rerun with equal sizes");
  for (std::size_t i = copy.size(); i < old.size(); ++i) {
    while (copy.files().size() <= old[i].file) {
      copy.log().options().checksummed = old.files()[copy.files().size()].checksummed;
      copy.log().Rotate();
    }
    copy.Copy(old, i, kLater);
  }
}

void World::FailOver() {
  Source& old = *primary_;
  Source& next = sources_[random_.Below(sources_.size())];
  History& history = next.history();
  if (&next == &old || !present().StartsLike(history, history.size())) return;
  const bool is_switchover = has_failover_list_ && present().size() > 0 && random_.OneIn(3);
  const std::size_t lag = is_switchover || random_.OneIn(2) ? 0 : random_.Between(1, 6);
  if (history.size() > 0) stage_.trace.Note("failback");
  stage_.trace.Note(is_switchover ? "switchover" : "failover", next.host().address().host);
  while (history.size() + lag < present().size()) {
    if (random_.OneIn(8)) next.Rotate();
    history.Copy(present(), history.size());
  }
  if (random_.OneIn(4)) next.PurgeTo(random_.Below(history.files().size()));
  old.settings().read_only = true;
  if (!is_switchover) old.Crash();
  if (!has_failover_list_) stage_.network.Route("primary", next.host());
  primary_ = &next;
  next.settings().read_only = false;
  next.Start();
  writes_are_held_ = lag > 0 && random_.OneIn(2);
}

void World::Settle(Node& node) {
  for (int round = 0; !stage_.trace.failed(); ++round) {
    Calm();
    if (round == 0) Commit();
    const auto has_stopped = [&] { return IsStopped(node) && HasCauseToStop(node); };
    const auto asks_for_mode = [&] {
      return Says(node, "needs a permissive gtid_mode") && LagsAcrossGtidSwitch(node) &&
             node.audit().is_durable();
    };
    if (round == 20 ||
        !RunUntil([&] { return HasCaughtUp(node) || has_stopped() || asks_for_mode(); })) {
      return stage_.trace.Fail(
          fmt::format("{} neither catches up nor stops with cause: {}", node.options().name,
                      node.link() != nullptr ? node.link()->error.ToString() : "it is down"));
    }
    if (stage_.trace.failed() || HasCaughtUp(node)) return;
    if (asks_for_mode() && !random_.OneIn(3)) {
      StepGtidModeTowards(GtidMode::kOffPermissive);
    } else if (!TryRescue(node)) {
      AcceptHistory(node);
    }
    if (random_.OneIn(2)) Storm(random_.Below(5));
    Calm();
    RunUntil([&] { return !has_stopped() && !asks_for_mode(); }, std::chrono::seconds(5));
  }
}

bool World::HasCaughtUp(const Node& node) const {
  const Audit& audit = node.audit();
  if (node.link() == nullptr || node.link()->state != Link::State::kFollowing ||
      !audit.is_durable() || audit.holdings().empty()) {
    return false;
  }
  if (node.options().follow.semi_sync && primary_->has_waiting_commits()) return false;
  const Trail& trail = audit.holdings().back().trail;
  const GeneratedFile& last = present().files().back();
  return trail.back().bytes.size() == last.bytes.size() && trail.back().name == last.name &&
         present().Holds(trail);
}

bool World::HasCauseToStop(const Node& node) const {
  const Audit::Holding& live = node.audit().holdings().back();
  const Audit::Holding& furthest = node.audit().furthest();
  if (!present().StartsLike(*furthest.history, furthest.count)) return true;
  const bool is_same_server = live.epoch.origin.server_id == primary_->settings().binlog.server_id;
  if (is_same_server && !present().Holds(live.trail)) return true;
  if (!is_same_server && furthest.count == 0) return true;  // No GTID shows a common history.
  if (&node != &nodes_.front()) {
    const Audit& upstream = nodes_.front().audit();
    return upstream.has_gap() || upstream.holdings()[0].trail[0].name > live.trail.back().name ||
           upstream.holdings()[0].first > furthest.count;
  }
  if (is_same_server) return present().FileNamed(live.trail.back().name) < primary_->first_file();
  return present().CountBefore(primary_->first_file(), {}) > furthest.count;
}

bool World::LagsAcrossGtidSwitch(const Node& node) const {
  const auto& holdings = node.audit().holdings();
  for (std::size_t i = holdings.empty() ? 0 : holdings.back().count; i < present().size(); ++i) {
    if (primary_->Withholds(!present()[i].gtid)) return true;
  }
  return false;
}

// A new primary that has taken no writes fetches what it lacks from the relay.
bool World::TryRescue(Node& node) {
  const Audit::Holding& held = node.audit().furthest();
  const std::size_t goal = held.count;
  if (!writes_are_held_ || &node != &nodes_.front() || present().size() >= goal ||
      (node.audit().has_gap() && present().size() <= held.first) ||
      !held.history->StartsLike(present(), present().size())) {
    return false;
  }
  if (!Says(node, "it lacks the transactions")) stage_.trace.Fail("the missing set is not named");
  Source::Settings& settings = primary_->settings();
  settings.replicates_from = node.options().server_id;
  const auto replica = Consumer::ByGtids(
      SetupFor(node, settings.binlog.server_id), present(), present().size(), 0,
      [this](const History& history, std::size_t index) { present().Copy(history, index); });
  if (!RunUntil([&] { return replica->has_ended() || present().size() == goal; })) {
    stage_.trace.Fail("the rescue does not finish");
  }
  const std::size_t epochs = node.audit().holdings().size();
  RunFor(std::chrono::milliseconds(1100));
  if (settings.may_ask_status && node.audit().holdings().size() != epochs) {
    stage_.trace.Fail("the relay follows its own replica");
  }
  settings.replicates_from.reset();
  if (present().size() == goal) stage_.trace.Note("rescue");
  return present().size() == goal;
}

void World::AcceptHistory(Node& node) {
  const bool may_ask = primary_->settings().may_ask_status;
  node.AcceptHistory(
      {may_ask && random_.OneIn(3) ? StartPoint::Kind::kLatest : StartPoint::Kind::kEarliest});
}

}  // namespace binrelay::test
