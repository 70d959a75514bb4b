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
// Servers lock an account, or block a host, after many failed logins.
constexpr Duration kLongestLoginBackoff = std::chrono::seconds(30);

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

// Imported files may end just where the source's own begin, with no overlap left to compare.
std::optional<Plan> SkipPurgedFile(const Status& error, const Plan& failed, const StoreView& view) {
  if (!error.Is(kSourceLacksBinlog) || !failed.overlap) return std::nullopt;
  const Segment& live = *view.live;
  const Result<FileOpening> opening = FileOpening::Parse(live.header->head);
  if (!opening.ok()) return std::nullopt;
  FileEnd end{.opening = *opening, .after = live.after};
  Bytes events = failed.overlap->events;
  while (const auto event = TakeEvent(events, false)) end.closing = FileClosing::Of(*event);
  // Without GTIDs, nothing ties a server's start to the shutdown before it.
  if (!end.closing || (end.closing->is_stop && !end.has_gtids())) return std::nullopt;
  return Plan{.epoch = failed.epoch,
              .from = {NextBinlogName(live.name()).value_or("")},
              .upstream_token = failed.upstream_token,
              .follows_purged = std::move(end)};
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
      peers_(context_, reporter_),
      wake_(context_.runtime.scheduler),
      task_(Run()) {
  task_.Start();
}

void Follower::OnCommit() {
  if (fetch_) fetch_->OnCommit();
  peers_.OnCommit();
  wake_.Notify();
}

Task<Status> Follower::Run() {
  Scheduler& scheduler = context_.runtime.scheduler;
  while (true) {
    const std::string password = context_.info.source.password.text();
    Status error = co_await Attempt();
    // What a peer adds can change the outcome, as when the source has purged it.
    if (!proven_ && reporter_.link().state != Link::State::kFollowing) {
      const bool has_grown = co_await peers_.CatchUp(Peers::Occasion::kSourceIsGone);
      if (has_grown) error = co_await Attempt();
    }
    Report(error);
    blocked_ = IsBlock(error);
    const Instant retry =
        scheduler.Now() +
        Backoff(IsSourceRefusedLogin(error) ? kLongestLoginBackoff : kLongestBackoff);
    ++failures_;
    do {
      co_await wake_.Wait(std::min(retry, scheduler.Now() + kLongestBackoff));
    } while (scheduler.Now() < retry && context_.info.source.password.text() == password);
  }
}

Task<Status> Follower::Attempt() {
  proven_ = false;
  guessing_ = Guessing::kAllowed;
  Status error = co_await FollowOnce();
  // The server is then elected anew, as one that would take over.
  if (guessing_ == Guessing::kDisproved) error = co_await FollowOnce();
  context_.store.tail().DropUnfinished();
  context_.store.Publish();
  if (proven_) peers_.Forget();
  co_return error;
}

Task<Status> Follower::FollowOnce() {
  CO_TRY(co_await WaitUntilDurable());
  CO_TRY_ASSIGN(const std::optional<StartPoint> beginning, co_await FindNewBeginning());
  Task<Result<std::unique_ptr<Member>>> election =
      beginning ? ElectMember(context_, true) : ElectWithPeers();
  CO_TRY_ASSIGN(const auto member, co_await election);
  const bool is_accepted = beginning && !context_.store.tail().empty();
  Status error = co_await FollowMember(*member, beginning);
  if (is_accepted && !proven_ && error.code() != Status::Code::kIo) {
    error = Status(kAcceptedStartRefused,
                   fmt::format("the server cannot send its binlog from {}, the start that was "
                               "given to binrelay accept-history: {}",
                               beginning->ToString(), error.ToString()));
  } else if (beginning && !proven_ && error.server_errno() == er::kFatalReadingBinlog) {
    error =
        error.In(fmt::format("the server cannot send its binlog from {}; choose another --start",
                             beginning->ToString()));
  }
  co_return error.In(member->endpoint().address.ToString());
}

// A server that would take over is judged by what the peers hold too. They are asked once it has
// been found, since until then the old source may have been sending them more.
Task<Result<std::unique_ptr<Member>>> Follower::ElectWithPeers() {
  CO_TRY_ASSIGN(std::unique_ptr<Member> member, co_await ElectMember(context_, false, guessing_));
  if (WroteStore(*member, context_.mirror, guessing_)) co_return member;
  const bool has_grown = co_await peers_.CatchUp(Peers::Occasion::kBeforeFailover);
  if (has_grown) {
    CO_TRY(co_await WaitUntilDurable());
    CO_TRY_ASSIGN(member, co_await ElectMember(context_, false, guessing_));
  }
  // A peer that follows the same server has outrun the facts that were read of it.
  if (!peers_.CheckHasUnfetched(member->facts()).ok()) CO_TRY(co_await member->RefreshFacts());
  CO_TRY(peers_.CheckHasUnfetched(member->facts()).In(member->endpoint().address.ToString()));
  co_return member;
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
  Task<Result<Plan>> planning = beginning ? planner.Begin(*beginning) : planner.Continue(guessing_);
  CO_TRY_ASSIGN(Plan plan, co_await planning);
  const bool is_guess = plan.is_guess;
  Status error = co_await FetchPlan(member, plan);
  if (std::optional<Plan> next = SkipPurgedFile(error, plan, *context_.store.view())) {
    plan = *std::move(next);
    const Status outcome = co_await FetchPlan(member, plan);
    if (proven_ || outcome.server_errno() != er::kFatalReadingBinlog) error = outcome;
  }
  if (is_guess && !proven_ && error.code() == Status::Code::kDiverged &&
      CheckCanTakeOver(member.facts(), *context_.store.view()).ok()) {
    guessing_ = Guessing::kDisproved;
  }
  while (proven_) {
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
    error = co_await FetchPlan(member, plan);
  }
  co_return error;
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
  } else if (IsSourceRefusedLogin(error)) {
    reporter_.Failed(
        Link::State::kStopped,
        error.Then("Correct the account on the source, or correct the password. If binrelay serve "
                   "is running, run binrelay reload so that it reads the new password"));
  } else if (IsLoginRefusal(error) || error.server_errno() == er::kPrivilegeNeeded) {
    // It is logged in, but lacks a privilege.
    reporter_.Failed(Link::State::kStopped, Status(kSourceRefusedLogin, error.ToString()));
  } else if (IsGtidModeRefusal(error)) {
    reporter_.Failed(Link::State::kConnecting, Status(kGtidModeChanged, error.ToString()));
  } else {
    const bool is_damage = error.code() == Status::Code::kCorrupt;
    reporter_.Failed(is_damage ? Link::State::kStopped : Link::State::kConnecting, error);
  }
}

Duration Follower::Backoff(Duration longest) const {
  if (failures_ == 0) return Duration(0);
  return std::min(longest, kFirstBackoff * (1 << std::min(failures_ - 1, 10U)));
}

}  // namespace binrelay
