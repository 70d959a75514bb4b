#include "apply/dialect/lease.h"

#include <fmt/core.h>

#include <chrono>
#include <optional>
#include <string_view>
#include <utility>

#include "apply/schema/sql_text.h"
#include "base/crypto.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kLeaseTable = "`binrelay`.`lease`";
// The times are seconds by the target's clock. `token` is new for each holder.
constexpr std::string_view kLeaseColumns = R"(
  name VARCHAR(64) NOT NULL,
  token VARCHAR(32) NOT NULL,
  server VARCHAR(64) NOT NULL,
  account VARCHAR(300) NOT NULL,
  session BIGINT UNSIGNED NOT NULL,
  client VARCHAR(300) NOT NULL,
  renewed_until BIGINT NOT NULL,
  ddl_until BIGINT NOT NULL,
  PRIMARY KEY (name))";

constexpr std::chrono::seconds kRenewalInterval{2};
constexpr int kLeaseSeconds = 8;
// Twice the wait_timeout after which a server closes a session of ours that is sent nothing.
constexpr int kDdlLeaseSeconds = 60;
constexpr int kLooksAtEndingSession = 10;

struct LeaseHolder {
  std::string server;
  std::string account;
  std::string session;
  std::string client;
};

struct StoredLease {
  std::string token;
  LeaseHolder holder;
  bool has_run_out = false;
  bool was_given_back = false;
};

struct Sighting {
  enum class State { kThere, kGone, kUnknown };

  State state = State::kUnknown;
  std::string statement;  // The start of what the session is running.
};

Result<LeaseHolder> IdentifySession(ServerSession& session, const LeaseCluster& cluster) {
  TRY_ASSIGN(const ResultSet own,
             session.Query("SELECT CURRENT_USER() AS account, CONNECTION_ID() AS session, (SELECT "
                           "MAX(host) FROM information_schema.processlist WHERE id = "
                           "CONNECTION_ID()) AS client"));
  return LeaseHolder{cluster.server(), own.Text(0, "account"), own.Text(0, "session"),
                     own.Text(0, "client")};
}

Result<std::optional<StoredLease>> ReadLease(ServerSession& session, const std::string& name) {
  TRY_ASSIGN(const ResultSet rows,
             session.Query(fmt::format(
                 "SELECT *, GREATEST(renewed_until, ddl_until) < UNIX_TIMESTAMP() AS has_run_out "
                 "FROM {} WHERE name = {}",
                 kLeaseTable, Quoted(name))));
  if (rows.rows.empty()) return std::nullopt;
  const auto text = [&rows](std::string_view column) { return rows.Text(0, column); };
  return StoredLease{text("token"),
                     {text("server"), text("account"), text("session"), text("client")},
                     text("has_run_out") == "1",
                     text("renewed_until") == "0"};
}

// A list says nothing if it lacks our own session, or comes with a warning, which is how TiDB
// reports a server that it could not ask.
Result<Sighting> LookInProcessList(ServerSession& session, std::string_view list,
                                   const LeaseHolder& holder, const LeaseHolder& own) {
  const Result<ResultSet> rows = session.Query(fmt::format(
      "SELECT id AS id, host AS client, LEFT(info, 64) AS running FROM information_schema.{}",
      list));
  if (rows.status().code() == Status::Code::kServer) return Sighting();
  TRY(rows.status());
  bool shows_own = false;
  for (std::size_t row = 0; row < rows->rows.size(); ++row) {
    const auto is_of = [&](const LeaseHolder& whom) {
      return rows->Text(row, "id") == whom.session && rows->Text(row, "client") == whom.client;
    };
    if (is_of(own)) {
      shows_own = true;
    } else if (is_of(holder)) {
      return Sighting{Sighting::State::kThere, rows->Text(row, "running")};
    }
  }
  if (!shows_own) return Sighting();
  if (holder.server == own.server) return Sighting{Sighting::State::kGone};
  TRY_ASSIGN(const ResultSet warnings, session.Query("SHOW WARNINGS"));
  return Sighting{warnings.rows.empty() ? Sighting::State::kGone : Sighting::State::kUnknown};
}

// An account need not see the sessions of others.
Result<Sighting> LookForHolder(ServerSession& session, const LeaseCluster& cluster,
                               const LeaseHolder& holder, const LeaseHolder& own) {
  if (holder.account != own.account || own.server.empty() || holder.client.empty()) {
    return Sighting();
  }
  if (holder.server == own.server) return LookInProcessList(session, "processlist", holder, own);
  TRY_ASSIGN(const bool is_alone, cluster.HasOneServer(session));
  if (is_alone) return Sighting{Sighting::State::kGone};
  const std::optional<std::string_view> list = cluster.ListOfAllSessions();
  return list ? LookInProcessList(session, *list, holder, own) : Sighting();
}

// It waits a little, for a session of our own that is just ending.
Result<Sighting> AwaitHolder(ServerSession& session, const LeaseCluster& cluster,
                             const LeaseHolder& holder, const LeaseHolder& own) {
  for (int looks = 1;; ++looks) {
    TRY_ASSIGN(Sighting sighting, LookForHolder(session, cluster, holder, own));
    if (sighting.state != Sighting::State::kThere || looks == kLooksAtEndingSession)
      return sighting;
    TRY(session.Execute("DO SLEEP(0.1)"));
  }
}

// After an outage of the cluster every lease has run out, so its holder gets time to renew it.
Result<bool> StaysRunOut(ServerSession& session, const std::string& name,
                         const StoredLease& lease) {
  if (!lease.has_run_out || lease.was_given_back) return lease.has_run_out;
  TRY(session.Execute(fmt::format("DO SLEEP({})", 2 * kRenewalInterval.count())));
  TRY_ASSIGN(const std::optional<StoredLease> later, ReadLease(session, name));
  return later && later->has_run_out;
}

// Of several that try to replace the same holder, one succeeds.
Result<LockOutcome> ReplaceHolder(ServerSession& session, const std::string& name,
                                  const std::optional<StoredLease>& old, const LeaseHolder& own) {
  const std::string token = ToHex(RandomBytes(16));
  const std::string renewed = fmt::format("renewed_until = UNIX_TIMESTAMP() + {}", kLeaseSeconds);
  const auto update = [&name](std::string_view assignments, std::string_view of_token) {
    return fmt::format("UPDATE {} SET {} WHERE name = {} AND token = {}", kLeaseTable, assignments,
                       Quoted(name), Quoted(of_token));
  };
  const std::string values = fmt::format(
      "token = '{}', server = {}, account = {}, session = {}, client = {}, ddl_until = 0, {}",
      token, Quoted(own.server), Quoted(own.account), own.session, Quoted(own.client), renewed);
  TRY_ASSIGN(const ResultSet reply,
             session.Query(old ? update(values, old->token)
                               : fmt::format("INSERT IGNORE INTO {} SET name = {}, {}", kLeaseTable,
                                             Quoted(name), values)));
  if (reply.affected_rows != 1) return LockOutcome();
  return LockOutcome{.is_taken = true,
                     .lease = LeaseTerms{update(renewed, token), update("renewed_until = 0", token),
                                         kRenewalInterval}};
}

}  // namespace

Result<LockOutcome> TakeLease(ServerSession& session, const std::string& name,
                              const LeaseCluster& cluster) {
  TRY(CreateOwnTable(session, kLeaseTable, kLeaseColumns));
  TRY_ASSIGN(const LeaseHolder own, IdentifySession(session, cluster));
  TRY_ASSIGN(const std::optional<StoredLease> old, ReadLease(session, name));
  if (old) {
    TRY_ASSIGN(const Sighting sighting, AwaitHolder(session, cluster, old->holder, own));
    if (sighting.state == Sighting::State::kThere) {
      TRY_ASSIGN(std::string job, cluster.NameAwaited(session, sighting.statement));
      return LockOutcome{.awaited = std::move(job)};
    }
    if (sighting.state == Sighting::State::kUnknown) {
      TRY_ASSIGN(const bool is_free, StaysRunOut(session, name, *old));
      if (!is_free) return LockOutcome();
    }
  }
  TRY_ASSIGN(const bool is_held, cluster.HasOtherHolder(session, name));
  if (is_held) return LockOutcome();
  return ReplaceHolder(session, name, old, own);
}

Status ExtendLeaseForDdl(ServerSession& session) {
  const Status extended = session.Execute(
      fmt::format("UPDATE {} SET ddl_until = UNIX_TIMESTAMP() + {} WHERE session = CONNECTION_ID()",
                  kLeaseTable, kDdlLeaseSeconds));
  return IsMissing(extended) ? Status::Ok() : extended;
}

}  // namespace binrelay
