#include "proxy/upstream/follower.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "protocol/wire/server_errors.h"
#include "proxy/reasons.h"
#include "proxy/upstream/acceptance.h"
#include "proxy/upstream/election.h"

namespace binrelay {
namespace {

constexpr Duration kFirstBackoff = std::chrono::milliseconds(50);
constexpr Duration kLongestBackoff = std::chrono::seconds(1);

// Servers give every refusal of a dump the same number, so only the text tells them apart.
bool IsRefusal(const Status& error, std::string_view text) {
  return error.server_errno() == er::kFatalReadingBinlog && Contains(error.message(), text);
}

// After a crash, MariaDB keeps half an event at the end of the file, and ends every dump there.
std::optional<Plan> SkipTornEnd(const Status& error, const Plan& failed, const Tail& tail) {
  if (failed.epoch.origin.flavor != Flavor::kMariaDb || !IsRefusal(error, "binlog truncated")) {
    return std::nullopt;
  }
  return Plan{.epoch = failed.epoch,
              .from = {NextBinlogName(tail.live().name).value_or("")},
              .follows_crash = true};
}

// Whether trying again is of no use until a person has acted.
bool IsBlock(const Status& error) {
  return error.code() == Status::Code::kDiverged || error.code() == Status::Code::kCorrupt ||
         IsGtidModeRefusal(error);
}

// Reads the operator's acceptance, and removes one that is damaged, used or overtaken.
Result<std::optional<StartPoint>> ReadAcceptance(const StoreFolder& folder, Place stored_end) {
  const Result<std::optional<Acceptance>> acceptance = Acceptance::Load(folder);
  if (acceptance.status().code() != Status::Code::kCorrupt) {
    TRY(acceptance.status());
    if (!*acceptance) return std::nullopt;
    if ((*acceptance)->stored_end == stored_end) return (*acceptance)->start;
  }
  TRY(Acceptance::Remove(folder));
  return std::nullopt;
}

}  // namespace

Follower::Follower(FollowContext context)
    : context_(std::move(context)),
      reporter_(context_.info.source.address, context_.mirror, context_.meters, context_.log),
      wake_(context_.runtime.scheduler),
      task_(Run()) {
  task_.Start();
}

void Follower::OnCommit() {
  if (fetch_) fetch_->OnCommit();
  wake_.Notify();
}

Task<Status> Follower::Run() {
  Scheduler& scheduler = context_.runtime.scheduler;
  while (true) {
    const Status error = co_await FollowOnce();
    context_.store.tail().DropUnfinished();
    context_.store.Publish();
    Report(error);
    blocked_ = IsBlock(error);
    const Instant retry = scheduler.Now() + Backoff();
    ++failures_;
    do {
      co_await wake_.Wait(retry);
    } while (scheduler.Now() < retry);
  }
}

Task<Status> Follower::FollowOnce() {
  CO_TRY(co_await WaitUntilDurable());
  CO_TRY_ASSIGN(const std::optional<StartPoint> beginning, co_await FindNewBeginning());
  CO_TRY_ASSIGN(const auto member, co_await ElectMember(context_, beginning.has_value()));
  const bool is_accepted = beginning && !context_.store.tail().empty();
  proven_ = false;
  Status error = co_await FollowMember(*member, beginning);
  if (is_accepted && !proven_ && error.code() != Status::Code::kIo) {
    error = Status(kAcceptedStartRefused, fmt::format("it cannot send the accepted start, {}: {}",
                                                      beginning->ToString(), error.ToString()));
  } else if (beginning && !proven_ && error.server_errno() == er::kFatalReadingBinlog) {
    error = error.In(
        fmt::format("it cannot send from {}; choose another --start", beginning->ToString()));
  }
  co_return error.In(member->endpoint().address.ToString());
}

// Under semi-sync a dump request acknowledges all before it, so all that must be on disk.
Task<Status> Follower::WaitUntilDurable() {
  Store& store = context_.store;
  store.RequestSync();
  while (store.failure().ok() && !store.IsDurable()) co_await wake_.Wait();
  co_return store.failure();
}

Task<Result<std::optional<StartPoint>>> Follower::FindNewBeginning() {
  if (context_.store.tail().empty()) co_return context_.options.start;
  // An acceptance that was given by mistake must not put a gap into a sound history.
  if (!blocked_) co_return std::nullopt;
  std::function<Result<std::optional<StartPoint>>()> read = [folder = context_.folder,
                                                             end = context_.store.tail().end()] {
    return ReadAcceptance(folder, end);
  };
  co_return co_await RunOffLoop(context_.runtime.scheduler, std::move(read));
}

Task<Status> Follower::FollowMember(Member& member, std::optional<StartPoint> beginning) {
  Planner planner = PlannerFor(member);
  Task<Result<Plan>> planning = beginning ? planner.Begin(*beginning) : planner.Continue();
  CO_TRY_ASSIGN(Plan plan, co_await planning);
  while (true) {
    const Status error = co_await FetchPlan(member, plan);
    if (!proven_) co_return error;
    if (std::optional<Plan> next = SkipTornEnd(error, plan, context_.store.tail())) {
      plan = *std::move(next);
    } else if (plan.upstream_token && IsRefusal(error, kEndOfEpochMessage)) {
      context_.store.tail().DropUnfinished();
      Planner after = PlannerFor(member);
      CO_TRY_ASSIGN(plan, co_await after.NextUpstreamEpoch(*plan.upstream_token));
    } else {
      co_return error;
    }
    CO_TRY(co_await WaitUntilDurable());
  }
}

Task<Status> Follower::FetchPlan(Member& member, const Plan& plan) {
  if (!context_.options.semi_sync || member.facts().semi_sync_switch().empty()) {
    co_return co_await FetchAs(Fetch::Mode::kAsync, member, plan);
  }
  // A request would acknowledge another history's commits too, so the proof goes without semi-sync.
  if (plan.overlap) CO_TRY(co_await FetchAs(Fetch::Mode::kProveOnly, member, plan));
  co_return co_await FetchAs(Fetch::Mode::kSemiSync, member, plan);
}

Task<Status> Follower::FetchAs(Fetch::Mode mode, Member& member, const Plan& plan) {
  fetch_.emplace(context_, reporter_, member, plan, mode, doubtful_);
  const Status outcome = co_await fetch_->Run();
  proven_ = fetch_->proven();
  if (fetch_->made_progress()) failures_ = 0;
  doubtful_ = !outcome.ok() ? proven_ && outcome.code() != Status::Code::kIo : doubtful_;
  fetch_.reset();
  co_return outcome;
}

Planner Follower::PlannerFor(Member& member) const {
  return {context_.runtime, member, context_.store.view(), context_.mirror.reader,
          context_.info.identity};
}

void Follower::Report(const Status& error) {
  if (const Status& disk = context_.store.failure(); !disk.ok()) {
    reporter_.Failed(
        Link::State::kStopped,
        Status(kStoreUnwritable, fmt::format("cannot store binlogs: {}. Fetching resumes by itself "
                                             "once the disk accepts writes",
                                             disk.message())));
  } else if (error.code() == Status::Code::kDiverged) {
    reporter_.Failed(
        Link::State::kStopped,
        error.In("the source does not continue the stored history")
            .Then("Nothing stored has changed. Point the relay at the right server, or accept this "
                  "one with binrelay accept-history --start earliest"));
  } else if (IsGtidModeRefusal(error)) {
    reporter_.Failed(Link::State::kConnecting, Status(kGtidModeChanged, error.ToString()));
  } else {
    const bool is_damage = error.code() == Status::Code::kCorrupt;
    reporter_.Failed(is_damage ? Link::State::kStopped : Link::State::kConnecting, error);
  }
}

Duration Follower::Backoff() const {
  if (failures_ == 0) return Duration(0);
  return std::min(kLongestBackoff, kFirstBackoff * (1 << std::min(failures_ - 1, 10U)));
}

}  // namespace binrelay
