#include "tests/sim/applier/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/text.h"
#include "tests/sim/applier/sql.h"

namespace binrelay::test {
namespace {

// In the order of ModelServer::Fault.
constexpr std::array kFaultNames = {
    "cut before a statement", "cut during a statement",   "lost reply",
    "cut after a statement",  "crash before a statement", "crash before a reply",
    "applier killed",         "injected deadlock",        "injected lock wait timeout",
    "slow statement"};
constexpr std::array kTargetVersions = {"5.7.44", "8.0.36", "8.4.2", "10.11.6-MariaDB"};

constexpr Duration kUsualStatement = std::chrono::milliseconds(2);
constexpr Duration kSlowStatement = std::chrono::seconds(4);
constexpr Duration kLongestRestart = std::chrono::seconds(1);
constexpr Duration kWaitTimeout = std::chrono::seconds(30);
constexpr Duration kRowLockPatience = std::chrono::seconds(50);
constexpr Duration kNamedLockPatience = std::chrono::seconds(2);
constexpr std::size_t kTracedBytes = 600;

bool IsDecisive(std::string_view sql) { return sql == "COMMIT" || IsDdl(sql); }

}  // namespace

ModelServer::ModelServer(SimClock& clock, Trace& trace, ModelDatabase& database, std::uint64_t seed,
                         std::function<void()> kill_client)
    : clock_(clock),
      trace_(trace),
      database_(database),
      random_(seed),
      kill_client_(std::move(kill_client)),
      variables_{{"version", random_.Pick(kTargetVersions)},
                 {"log_bin", random_.OneIn(2) ? "ON" : "OFF"},
                 {"autocommit", "ON"},
                 {"foreign_key_checks", "ON"},
                 {"max_allowed_packet", "67108864"},
                 {"time_zone", "SYSTEM"},
                 {"timestamp", "0"}},
      faults_left_(random_.Between(5, 30)),
      fault_one_in_(random_.Between(3, 12)) {
  trace_.Note("target " + version());
  for (std::size_t i = 0; i < kFaultNames.size(); ++i) {
    if (!random_.OneIn(3)) faults_.push_back(static_cast<Fault>(i));
  }
}

Result<std::uint64_t> ModelServer::Connect(Receiver receiver) {
  if (clock_.Now() < down_until_) return Status::Io("connection refused");
  ModelSession& session = database_.Open(variables_);
  Link& link = links_[session.id] = {&session, std::move(receiver)};
  link.timer = clock_.timers().NewTimer([this, &link] { Step(link); });
  return session.id;
}

void ModelServer::Send(std::uint64_t id, std::string sql) {
  const auto found = links_.find(id);
  if (found == links_.end() || !found->second.receiver) return;
  Link& link = found->second;
  link.inbox.push_back(std::move(sql));
  if (link.inbox.size() == 1) Schedule(link);
}

void ModelServer::HangUp(std::uint64_t id) {
  if (const auto found = links_.find(id); found != links_.end()) Cut(found->second);
}

bool ModelServer::has_orphans() const {
  return std::ranges::any_of(links_, [](const auto& entry) { return !entry.second.receiver; });
}

void ModelServer::Step(Link& link) {
  if (link.inbox.empty()) {
    const std::uint64_t id = link.session->id;
    trace_.Note("session ends", std::to_string(id));
    database_.Close(*link.session);
    links_.erase(id);
    return WakeBlocked();
  }
  if (!link.fault && !Begin(link)) return;
  Result<ResultSet> reply = Execute(link);
  if (reply.status().Is(kBlocked)) return link.timer->Set(link.gives_up);
  Finish(link, std::move(reply));
}

ModelServer::Fault ModelServer::DrawFault(std::string_view sql) {
  const std::uint64_t rarity = IsDecisive(sql) ? 1 : IsRowChange(sql) ? 8 : 30;
  if (faults_left_ == 0 || faults_.empty() || !random_.OneIn(fault_one_in_ * rarity))
    return Fault::kNone;
  const Fault fault = random_.Pick(faults_);
  const bool needs_locks = fault == Fault::kDeadlock || fault == Fault::kLockTimeout;
  if (needs_locks && !IsRowChange(sql) && !IsDdl(sql)) return Fault::kNone;
  --faults_left_;
  trace_.Note(kFaultNames[static_cast<std::size_t>(fault)], sql.substr(0, kTracedBytes));
  return fault;
}

// Returns whether the statement is to run now.
bool ModelServer::Begin(Link& link) {
  const Fault fault = link.fault.emplace(link.receiver ? DrawFault(link.inbox[0]) : Fault::kNone);
  switch (fault) {
    case Fault::kCrashBefore:
      Crash();
      return false;
    case Fault::kCutBefore:
      link.inbox.clear();
      Cut(link);
      return false;
    case Fault::kKill:
    case Fault::kCutDuring:
    case Fault::kSlow:
      if (fault == Fault::kKill) kill_client_();
      if (fault == Fault::kCutDuring) Cut(link);
      link.timer->Set(Within(random_.OneIn(2) ? kSlowStatement : kSlowStatement / 50));
      return false;
    default:
      return true;
  }
}

Result<ResultSet> ModelServer::Execute(Link& link) {
  ModelSession& session = *link.session;
  if (link.fault == Fault::kDeadlock) return database_.EndStatement(session, Deadlock());
  if (link.fault == Fault::kLockTimeout) return database_.EndStatement(session, LockWaitTimeout());
  Result<ResultSet> reply = ExecuteSql(database_, session, link.inbox[0]);
  if (reply.status().server_errno() == Deadlock().server_errno()) trace_.Note("true deadlock");
  if (!reply.status().Is(kBlocked)) return reply;

  const bool is_named = session.waits_for == nullptr;
  if (link.gives_up == kNever) {
    trace_.Note(reply.status().message(), std::to_string(session.id));
    if (link.inbox[0].ends_with("FOR UPDATE")) trace_.Note("takeover waits for a transaction");
    link.gives_up = clock_.Now() + (is_named ? kNamedLockPatience : kRowLockPatience);
  }
  if (clock_.Now() < link.gives_up) return reply;
  if (is_named) return ResultSet{{{"got"}}, {{"0"}}};
  return database_.EndStatement(session, LockWaitTimeout());
}

void ModelServer::Finish(Link& link, Result<ResultSet> reply) {
  const std::string sql = std::move(link.inbox.front());
  link.inbox.pop_front();
  link.gives_up = kNever;
  const std::optional<Fault> fault = std::exchange(link.fault, std::nullopt);
  const std::string summary =
      fmt::format("{}: {} {}", link.session->id, Printable(sql.substr(0, kTracedBytes)),
                  reply.status().ToString());
  trace_.Note("statement", summary);
  if (reply.status().Is(kUnknownSql)) trace_.Fail(summary);

  if (fault == Fault::kLostReply || fault == Fault::kCrashAfter) Cut(link);
  if (reply.ok() && IsDecisive(sql)) NoteDecisive(link, sql);
  if (fault == Fault::kCrashAfter) return Crash();
  if (link.session->changes.empty()) WakeBlocked();
  Schedule(link);
  if (link.receiver) link.receiver(std::move(reply));
  if (fault == Fault::kCutAfter) Cut(link);
}

void ModelServer::NoteDecisive(const Link& link, std::string_view sql) {
  bool is_late = false, is_among_others = false;
  for (const auto& [id, other] : links_) {
    if (!other.receiver) continue;
    is_late = is_late || id > link.newest_at_cut;
    is_among_others = is_among_others || other.session->changes.size() > 1;
  }
  if (link.receiver) {
    if (is_among_others) trace_.Note("one worker commits before another");
    return;
  }
  trace_.Note(fmt::format("{} takes effect {}", IsDdl(sql) ? "DDL" : "COMMIT",
                          is_late ? "after the applier has reconnected" : "without a reply"));
}

// The server learns of a lost client soon, or else when its session has been idle for too long.
void ModelServer::Schedule(Link& link) {
  if (!link.inbox.empty()) return link.timer->Set(Within(kUsualStatement));
  if (!link.receiver) link.timer->Set(Within(random_.OneIn(16) ? kWaitTimeout : kUsualStatement));
}

// Some of the statements that were sent ahead still arrive.
void ModelServer::Cut(Link& link) {
  if (!link.receiver) return;
  std::exchange(link.receiver, nullptr)(Status::Io("the connection is lost"));
  link.newest_at_cut = links_.rbegin()->first;
  if (link.inbox.empty()) return Schedule(link);
  link.inbox.resize(random_.Between(1, link.inbox.size()));
}

void ModelServer::Crash() {
  for (auto& [id, link] : links_) {
    Cut(link);
    database_.Close(*link.session);
  }
  links_.clear();
  if (database_.LoseUnsynced()) trace_.Note("crash loses commits");
  down_until_ = Within(kLongestRestart);
}

void ModelServer::WakeBlocked() {
  for (auto& [id, link] : links_) {
    if (link.gives_up != kNever) link.timer->Set(Within(kUsualStatement));
  }
}

Instant ModelServer::Within(Duration longest) {
  return clock_.Now() + Duration(random_.Below(static_cast<std::uint64_t>(longest.count())));
}

}  // namespace binrelay::test
