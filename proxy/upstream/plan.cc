#include "proxy/upstream/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/checksum.h"
#include "protocol/binlog/gtid_line.h"
#include "protocol/wire/server_errors.h"
#include "proxy/reasons.h"
#include "proxy/upstream/first_file.h"
#include "relaystore/import/imported_epoch.h"
#include "relaystore/read/seek.h"

namespace binrelay {
namespace {

constexpr FilePos kHighestRequestOffset{std::numeric_limits<std::uint32_t>::max()};

Result<Plan> PlanOverlap(StoreReader& reader, const Segment& live) {
  Plan plan{.epoch = live.epoch()};
  TRY_ASSIGN(plan.overlap, ReadOverlap(reader, live));
  plan.from = {live.name(), plan.overlap->start};
  if (plan.from.offset > kHighestRequestOffset) {
    // A request cannot name the overlap's offset, so it starts as close before it as it can.
    TRY_ASSIGN(const Frames frames, reader.FramesOf(live));
    plan.from.offset = (*FrameAt(frames, kHighestRequestOffset))->start;
  }
  return plan;
}

}  // namespace

bool IsAuthor(const Origin& server, const StoreView& view, Guessing guessing) {
  const Authorship authorship = AuthorshipOf(server, view.live->epoch());
  if (authorship != Authorship::kPossible) return authorship == Authorship::kCertain;
  // One with GTIDs in the store is no new server. After a restore it may have used them again.
  return guessing == Guessing::kAllowed ||
         (server.uuid != Uuid() && !server.Issued(view.End().gtids).empty());
}

// MariaDB servers need not agree on a domain's past, only on how far it has got.
GtidSet MissingFrom(const MemberFacts& candidate, const GtidSet& held) {
  if (candidate.server.flavor == Flavor::kMySql) return held.Minus(candidate.executed);
  GtidSet missing;
  for (const Gtid& latest : held.Latest()) {
    if (!candidate.executed.Contains(latest)) missing.Add(latest);
  }
  return missing;
}

Status CheckCanTakeOver(const MemberFacts& candidate, const StoreView& view) {
  const Origin& stored = view.live->epoch().origin;
  const auto refuse = [&](std::string_view why, const Status::Reason& reason = kSourceDiverged) {
    return Status(reason,
                  fmt::format("the stored binlogs come from {}, but this server is {}, and {}",
                              stored.ToString(), candidate.server.ToString(), why));
  };
  const GtidSet held = view.End().gtids;
  if (candidate.server.flavor != stored.flavor)
    return refuse("the relay cannot fail over between MySQL and MariaDB");
  if (held.empty() || view.live->after.last == TransactionSummary::Last::kAnonymous) {
    return refuse(
        "the last stored transactions are without GTIDs, so the relay cannot tell whether this "
        "server continues them");
  }
  const GtidSet missing = MissingFrom(candidate, held);
  if (!missing.empty()) {
    return refuse(fmt::format("it lacks the transactions '{}'. If it is meant to take over, let it "
                              "replicate them from "
                              "this relay and then promote it",
                              OnOneLine(missing)),
                  kSourceLacksTransactions);
  }
  if (stored.flavor == Flavor::kMySql && candidate.profile.Get("gtid_mode") != "ON") {
    return refuse("it needs gtid_mode = ON to take over");
  }
  return Status::Ok();
}

Planner::Planner(Runtime runtime, Member& member, std::shared_ptr<const StoreView> view,
                 std::shared_ptr<StoreReader> reader, const Identity& identity)
    : runtime_(runtime),
      member_(member),
      view_(std::move(view)),
      reader_(std::move(reader)),
      identity_(identity) {}

Task<Result<Plan>> Planner::Begin(StartPoint start) {
  return Open(std::move(start), view_->empty() ? Epoch::Start::kFirst : Epoch::Start::kGap);
}

Task<Result<Plan>> Planner::Continue(Guessing guessing) {
  if (member_.facts().is_relay()) return ContinueOnRelay(guessing);
  const Origin& server = member_.facts().server;
  if (IsAuthor(server, *view_, Guessing::kDisproved)) return Resume(std::nullopt);
  return IsAuthor(server, *view_, guessing) ? ResumeOnGuess(std::nullopt) : FailOver();
}

Task<Result<Plan>> Planner::Open(StartPoint start, Epoch::Start how) {
  if (member_.facts().is_relay()) {
    CO_TRY_ASSIGN(const auto files, co_await member_.ListChainFiles());
    CO_TRY_ASSIGN(const ChainFile first, FindFirstFile(files, start));
    co_return NewEpoch(how, first);
  }
  Plan plan;
  CO_TRY_ASSIGN(plan.from.file, co_await FindFirstFile(runtime_, member_, start));
  plan.epoch = OwnEpoch(how, member_.facts().server);
  co_return plan;
}

Task<Result<Plan>> Planner::Resume(std::optional<std::uint64_t> upstream_token) {
  std::function<Result<Plan>()> read = [reader = reader_, live = view_->live] {
    return PlanOverlap(*reader, *live);
  };
  CO_TRY_ASSIGN(Plan plan, co_await RunOffLoop(runtime_.scheduler, std::move(read)));
  plan.upstream_token = upstream_token;
  co_return plan;
}

Task<Result<Plan>> Planner::ResumeOnGuess(std::optional<std::uint64_t> upstream_token) {
  CO_TRY_ASSIGN(Plan plan, co_await Resume(upstream_token));
  plan.is_guess = true;
  co_return plan;
}

Task<Result<Plan>> Planner::ContinueOnRelay(Guessing guessing) {
  CO_TRY_ASSIGN(const auto files, co_await member_.ListChainFiles());
  const Epoch& ours = view_->live->epoch();
  auto last = std::find_if(files.rbegin(), files.rend(),
                           [&](const ChainFile& file) { return file.epoch.token == ours.token; });
  if (last == files.rend()) {  // This epoch was begun elsewhere.
    last = std::find_if(files.rbegin(), files.rend(), [&](const ChainFile& file) {
      return file.epoch.origin.IsSameServer(ours.origin);
    });
  }
  const bool is_guess = last == files.rend() && guessing == Guessing::kAllowed;
  if (is_guess) {
    last = std::find_if(files.rbegin(), files.rend(),
                        [&](const ChainFile& file) { return MayShareServer(file.epoch, ours); });
  }
  if (last == files.rend()) co_return co_await FailOver();
  // The old primary may have sent this relay more than that one has of it.
  const bool is_closed = last != files.rbegin();
  if (is_closed && ComparePositions(view_->End().position, last->end) > 0 &&
      !MayShareServer(files.back().epoch, ours)) {
    co_return co_await FailOver();
  }
  if (is_guess) co_return co_await ResumeOnGuess(last->epoch.token);
  co_return co_await Resume(last->epoch.token);
}

Task<Result<Plan>> Planner::FailOver() {
  CO_TRY(CheckCanTakeOver(member_.facts(), *view_));
  StartPoint start;
  start.kind = StartPoint::Kind::kGtids;
  start.gtids = view_->End().gtids;
  Result<Plan> plan = co_await Open(start, Epoch::Start::kFailover);
  const Status& outcome = plan.status();
  if (outcome.server_errno() == er::kFatalReadingBinlog ||
      outcome.code() == Status::Code::kNotFound) {
    co_return Status(
        kSourceLacksBinlog,
        "the server cannot send what follows the stored transactions: " + outcome.ToString());
  }
  co_return plan;
}

Task<Result<Plan>> Planner::NextUpstreamEpoch(std::uint64_t finished_token) {
  CO_TRY_ASSIGN(const auto files, co_await member_.ListChainFiles());
  const auto last = std::find_if(files.rbegin(), files.rend(), [&](const ChainFile& file) {
    return file.epoch.token == finished_token;
  });
  if (last == files.rend() || last == files.rbegin()) {
    co_return Status::Io("the upstream relay ended an epoch, but lists none after it");
  }
  const ChainFile& next = *last.base();
  if (next.epoch.start != Epoch::Start::kFailover) {
    co_return Status(kUpstreamGap, "the upstream relay was told to accept a new history after " +
                                       last->end.ToString());
  }
  co_return NewEpoch(Epoch::Start::kFailover, next);
}

// A peer's token is not adopted: it may be one that this store has used for an earlier epoch.
Task<Result<Plan>> Planner::FromPeer(PeerStretch stretch) {
  Plan plan;
  if (stretch.resumes) {
    CO_TRY_ASSIGN(plan, co_await Resume(std::nullopt));
  } else {
    plan.epoch = OwnEpoch(Epoch::Start::kFailover, stretch.first.epoch.origin);
    plan.from.file = stretch.first.end.file;
  }
  plan.upstream_token = stretch.first.epoch.token;
  plan.until = stretch.end;
  co_return plan;
}

Epoch Planner::OwnEpoch(Epoch::Start how, const Origin& origin) const {
  const std::uint64_t token =
      Xxh3(fmt::format("{} {} {}", identity_.uuid.ToString(), NextNumber(), origin.ToString()));
  return {NextNumber(), how, origin, token};
}

Plan Planner::NewEpoch(Epoch::Start how, const ChainFile& file) const {
  return {.epoch = {NextNumber(), how, file.epoch.origin, file.epoch.token},
          .from = {file.end.file},
          .upstream_token = file.epoch.token};
}

std::uint32_t Planner::NextNumber() const {
  return view_->empty() ? 1 : view_->live->epoch().number + 1;
}

}  // namespace binrelay
