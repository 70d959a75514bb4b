#include "proxy/upstream/election.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "proxy/reasons.h"
#include "proxy/wording.h"

namespace binrelay {
namespace {

struct Candidate {
  Address address;
  std::unique_ptr<Member> member;  // Null if it could not be reached.
  bool wrote_store = false;
  bool is_downstream = false;
  Status objection;

  bool is_writable() const { return member != nullptr && !member->facts().is_read_only(); }
};

bool IsAttached(const Clients& clients, const Origin& server) {
  return std::ranges::any_of(clients.List(), [&](const ClientInfo& client) {
    if (client.activity != ClientInfo::Activity::kDump) return false;
    if (server.flavor == Flavor::kMySql) return Uuid::Parse(client.uuid) == server.uuid;
    return client.registration && client.server_id == server.server_id;
  });
}

// Between two of its own attempts a replica is not attached, so it is asked as well.
Task<bool> SaysItReplicatesFrom(Member& member, const Identity& relay) {
  const SourceProfile& profile = member.facts().profile;
  const Wording wording = WordingOf(profile);
  std::string sql = Reword("SHOW Replica STATUS", wording);
  if (profile.flavor() == Flavor::kMariaDb) sql = "SHOW ALL SLAVES STATUS";
  const Result<ResultSet> channels = co_await member.Query(sql);
  for (std::size_t row = 0; channels.ok() && row < channels->rows.size(); ++row) {
    const std::string id = channels->Text(row, Reword("Source_Server_Id", wording));
    const std::string running = channels->Text(row, Reword("Replica_IO_Running", wording));
    if (ParseUnsigned(id) == relay.server_id && running != "No") co_return true;
  }
  co_return false;
}

Status CheckServes(const MemberFacts& facts, const Identity& relay) {
  if (facts.server.server_id == relay.server_id) {
    return Status::Invalid(
        "the server has the same server id as this relay; give the relay another server_id");
  }
  if (facts.profile.Get("log_bin") == "ON") return Status::Ok();
  return Status::Invalid("it writes no binlog; start it with --log-bin");
}

Task<Candidate> Examine(const FollowContext& context, Address address, Guessing guessing) {
  Candidate candidate;
  candidate.address = address;
  const Mirror& mirror = context.mirror;
  const Endpoint endpoint = context.info.source.At(address);
  Result<std::unique_ptr<Member>> member = co_await Member::Open(context.runtime, endpoint);
  candidate.objection =
      member.ok() ? CheckServes((*member)->facts(), context.info.identity) : member.status();
  if (!candidate.objection.ok()) co_return candidate;
  candidate.member = *std::move(member);

  const MemberFacts& facts = candidate.member->facts();
  const auto view = mirror.view.Get();
  if (view->empty()) co_return candidate;
  candidate.wrote_store = WroteStore(*candidate.member, mirror, guessing);
  if (candidate.wrote_store) co_return candidate;
  if (!facts.is_relay()) candidate.objection = CheckCanTakeOver(facts, *view);
  candidate.is_downstream = IsAttached(context.clients, facts.server);
  if (!candidate.is_downstream) {
    candidate.is_downstream =
        co_await SaysItReplicatesFrom(*candidate.member, context.info.identity);
  }
  co_return candidate;
}

// Two addresses that lead to one server count as one member.
Candidate* OnlyWritable(std::vector<Candidate>& candidates) {
  Candidate* only = nullptr;
  for (Candidate& candidate : candidates) {
    if (!candidate.is_writable()) continue;
    if (only == nullptr) only = &candidate;
    if (!only->member->facts().server.IsSameServer(candidate.member->facts().server))
      return nullptr;
  }
  return only;
}

// Whether the operator would call this server the source, whatever its history.
bool IsMeant(const Candidate& candidate, const std::vector<Candidate>& candidates) {
  return candidate.is_writable() || candidates.size() == 1;
}

Candidate* Choose(std::vector<Candidate>& candidates, bool any_history, bool store_is_empty) {
  const auto is_fit = [&](const Candidate* candidate) {
    if (candidate == nullptr || candidate->member == nullptr || candidate->is_downstream) {
      return false;
    }
    return any_history ? store_is_empty || IsMeant(*candidate, candidates)
                       : candidate->objection.ok();
  };
  if (any_history && is_fit(&candidates.front())) return &candidates.front();
  const auto author = std::ranges::find_if(candidates, &Candidate::wrote_store);
  const bool has_author = author != candidates.end();
  if (has_author && author->is_writable()) return &*author;
  if (Candidate* writable = OnlyWritable(candidates); is_fit(writable)) return writable;
  if (has_author) return &*author;
  return is_fit(&candidates.front()) ? &candidates.front() : nullptr;
}

std::string ObjectionText(const Candidate& candidate) {
  if (!candidate.objection.ok()) return candidate.objection.ToString();
  if (candidate.is_downstream)
    return "it replicates from this relay; to promote it, stop its replication";
  return candidate.is_writable() ? "it is not the only writable member" : "it is read-only";
}

// A server that a person must look at matters most, then one that could be promoted, and then the
// fate of the source's own address.
Status::Reason WhyNoneIsFit(const std::vector<Candidate>& candidates) {
  for (const Candidate& candidate : candidates) {
    const Status& objection = candidate.objection;
    if (!IsMeant(candidate, candidates) || objection.code() != Status::Code::kDiverged) continue;
    return objection.Is(kSourceLacksTransactions) ? kSourceLacksTransactions : kSourceDiverged;
  }
  const auto is_reached = [](const Candidate& candidate) { return candidate.member != nullptr; };
  if (IsLoginRefusal(candidates.front().objection)) return kSourceRefusedLogin;
  if (std::ranges::any_of(candidates, is_reached)) return kAwaitingPromotion;
  if (std::ranges::any_of(candidates, IsLoginRefusal, &Candidate::objection))
    return kSourceRefusedLogin;
  const Status::Code first = candidates.front().objection.code();
  if (first == Status::Code::kInvalid) return kSourceMisconfigured;
  return first == Status::Code::kServer ? kSourceRefused : kSourceUnreachable;
}

Status NoneIsFit(const std::vector<Candidate>& candidates) {
  std::vector<std::string> objections;
  objections.reserve(candidates.size());
  for (const Candidate& candidate : candidates) {
    objections.push_back(
        fmt::format("{}: {}", candidate.address.ToString(), ObjectionText(candidate)));
  }
  return {WhyNoneIsFit(candidates), Join(objections, "; ")};
}

}  // namespace

// A relay shows whether it has the stored history only in its list of files.
bool WroteStore(const Member& member, const Mirror& mirror, Guessing guessing) {
  if (member.facts().is_relay()) return member.endpoint().address == mirror.link.Get()->address;
  const auto view = mirror.view.Get();
  return !view->empty() && IsAuthor(member.facts().server, *view, guessing);
}

Task<Result<std::unique_ptr<Member>>> ElectMember(const FollowContext& context, bool any_history,
                                                  Guessing guessing) {
  std::vector<Task<Candidate>> examinations;
  examinations.push_back(Examine(context, context.info.source.address, guessing));
  for (const Address& address : context.options.failover) {
    examinations.push_back(Examine(context, address, guessing));
  }
  for (Task<Candidate>& examination : examinations) examination.Start();

  std::vector<Candidate> candidates;
  for (Task<Candidate>& examination : examinations) {
    Candidate candidate = co_await examination;
    // Nothing that the others say can change this outcome, and they may be slow to say it.
    if (candidate.wrote_store && candidate.is_writable() && !any_history) {
      co_return std::move(candidate.member);
    }
    candidates.push_back(std::move(candidate));
  }
  if (Candidate* chosen = Choose(candidates, any_history, context.store.tail().empty()))
    co_return std::move(chosen->member);
  co_return NoneIsFit(candidates);
}

}  // namespace binrelay
