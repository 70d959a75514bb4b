#include "proxy/upstream/peers.h"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/binlog/gtid_line.h"
#include "proxy/reasons.h"
#include "proxy/upstream/peer_plan.h"

namespace binrelay {
namespace {

constexpr Duration kPatienceWithoutSource = std::chrono::milliseconds(300);
constexpr Duration kPatienceBeforeFailover = std::chrono::seconds(4);
// Relays that are started together have time to listen.
constexpr Duration kPauseBeforeFirstLook = std::chrono::seconds(2);

}  // namespace

Task<Result<std::unique_ptr<Member>>> OpenPeer(Runtime runtime, Endpoint endpoint) {
  CO_TRY_ASSIGN(auto member, co_await Member::Open(runtime, std::move(endpoint)));
  if (!member->facts().is_relay()) co_return Status::Invalid("it is not a relay");
  co_return std::move(member);
}

Peers::Peers(const FollowContext& context, LinkReporter& reporter)
    : context_(context), reporter_(reporter), answered_(context.runtime.scheduler) {
  for (const Address& address : context.options.peers) {
    peers_.push_back({.address = address});
    first_looks_.emplace_back(WarnIfUseless(address)).Start();
  }
}

// A wrong address would otherwise show only once the source is gone.
Task<Status> Peers::WarnIfUseless(Address address) {
  Scheduler& scheduler = context_.runtime.scheduler;
  Signal pause(scheduler);
  const Instant due = scheduler.Now() + kPauseBeforeFirstLook;
  while (scheduler.Now() < due) co_await pause.Wait(due);
  const Result<std::unique_ptr<Member>> peer =
      co_await OpenPeer(context_.runtime, context_.info.source.At(address));
  if (!peer.ok()) {
    context_.log.Warning(fmt::format("the peer {} cannot be used in a failover at present: {}",
                                     address.ToString(), peer.status().ToString()));
  }
  co_return peer.status();
}

Task<bool> Peers::CatchUp(Occasion occasion) {
  Store& store = context_.store;
  if (peers_.empty() || store.tail().empty() || !store.failure().ok()) co_return false;
  const bool is_failover = occasion == Occasion::kBeforeFailover;
  if (is_failover) {
    for (Peer& peer : peers_) peer.question.reset();
  }
  std::ignore = co_await AskAll(is_failover ? kPatienceBeforeFailover : kPatienceWithoutSource);

  const Place before = store.tail().end();
  for (Peer& peer : peers_) {
    if (peer.question->done()) {
      const Status outcome = co_await TakeFrom(peer, occasion);
      Complain(peer, outcome, occasion);
    } else if (is_failover) {
      Complain(peer, Status::Io("it does not answer"), occasion);
    }
  }
  co_return store.tail().end() != before;
}

Status Peers::CheckHasUnfetched(const MemberFacts& candidate) const {
  for (const Peer& peer : peers_) {
    const GtidSet missing = MissingFrom(candidate, peer.unfetched);
    if (missing.empty()) continue;
    return Status(kSourceLacksTransactions,
                  fmt::format("it lacks the transactions '{}', which the peer {} has. If it is "
                              "meant to take over, let it replicate them from that relay and then "
                              "promote it",
                              OnOneLine(missing), peer.address.ToString()));
  }
  return Status::Ok();
}

void Peers::Forget() {
  for (Peer& peer : peers_) peer = {.address = peer.address};
}

void Peers::OnCommit() {
  if (fetch_) fetch_->OnCommit();
}

// Waits only for the questions that it asks now, so a hung peer does not slow every attempt.
Task<Status> Peers::AskAll(Duration patience) {
  Scheduler& scheduler = context_.runtime.scheduler;
  std::vector<const Peer*> asked;
  for (Peer& peer : peers_) {
    if (peer.question) continue;
    peer.question.emplace(Ask(peer.address)).Start();
    asked.push_back(&peer);
  }
  const Instant deadline = scheduler.Now() + patience;
  const auto has_answered = [](const Peer* peer) { return peer->question->done(); };
  while (!std::ranges::all_of(asked, has_answered) && scheduler.Now() < deadline) {
    co_await answered_.Wait(deadline);
  }
  co_return Status::Ok();
}

Task<Result<Peers::Answer>> Peers::Ask(Address address) {
  Result<Answer> answer = co_await ReadAnswer(std::move(address));
  answered_.Notify();
  co_return answer;
}

// This relay's own address needs no care: it is never ahead of itself.
Task<Result<Peers::Answer>> Peers::ReadAnswer(Address address) {
  const Endpoint endpoint = context_.info.source.At(std::move(address));
  Answer answer;
  CO_TRY_ASSIGN(answer.member, co_await OpenPeer(context_.runtime, endpoint));
  CO_TRY_ASSIGN(answer.files, co_await answer.member->ListChainFiles());
  co_return answer;
}

Task<Status> Peers::TakeFrom(Peer& peer, Occasion occasion) {
  Result<Answer> answer = peer.question->TakeResult();
  peer.question.reset();
  CO_TRY(answer.status());
  const GtidSet held = answer->member->facts().executed;
  const Status outcome = co_await FetchAll(*answer, occasion);
  const bool is_unfinished = !outcome.ok() && outcome.code() != Status::Code::kDiverged;
  peer.unfetched = is_unfinished ? held : GtidSet();
  co_return outcome;
}

// Ends where the peer ended when it answered, however fast it grows.
Task<Status> Peers::FetchAll(Answer& answer, Occasion occasion) {
  Store& store = context_.store;
  Member& member = *answer.member;
  while (true) {
    CO_TRY_ASSIGN(const std::optional<PeerStretch> stretch,
                  FindNextStretch(member.facts(), answer.files, *store.view(),
                                  occasion == Occasion::kBeforeFailover));
    if (!stretch) co_return Status::Ok();
    Planner planner(context_.runtime, member, store.view(), context_.mirror.reader,
                    context_.info.identity);
    CO_TRY_ASSIGN(const Plan plan, co_await planner.FromPeer(*stretch));
    fetch_.emplace(context_, reporter_, member, plan, Fetch::Mode::kFromPeer, false);
    const Status outcome = co_await fetch_->Run();
    fetch_.reset();
    store.tail().DropUnfinished();
    store.Publish();
    store.RequestSync();
    CO_TRY(outcome);
    context_.log
        .About("peer " + member.endpoint().address.ToString(),
               " at " + store.view()->End().position.ToString())
        .Info("caught up with it");
  }
}

void Peers::Complain(Peer& peer, const Status& error, Occasion occasion) const {
  const bool is_news = std::exchange(peer.complaint, error.ToString()) != error.ToString();
  const bool is_failover = occasion == Occasion::kBeforeFailover;
  if (error.ok() || !(is_news || is_failover)) return;
  context_.log.Warning(fmt::format("cannot catch up with the peer {}{}: {}",
                                   peer.address.ToString(),
                                   is_failover ? " before the failover" : "", error.ToString()));
}

}  // namespace binrelay
