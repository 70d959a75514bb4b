#include "apply/dialect/mysql_dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apply/dialect/fingerprint.h"
#include "apply/dialect/lease.h"
#include "apply/dialect/plan/planner.h"
#include "apply/schema/sql_text.h"
#include "base/checksum.h"
#include "base/crypto.h"
#include "base/text.h"

namespace binrelay {
namespace {

// clang-format off
constexpr auto kRetryableErrors = std::to_array<std::uint16_t>({
    1205, 1213, 1637, 3058, 3101,        // Locks and conflicts.
    1053, 1152, 1184, 1317, 1927, 4031,  // The server is stopping, or ended the session.
    1158, 1159, 1160, 1161,              // The network.
    1290, 1792, 1836, 1047,              // It is read-only or not ready, as in a failover.
    1021, 1114, 1180, 1412, 1615,        // A full disk, a failed commit, a changed table.
});
// The binlog cache, the lock table, and Group Replication's limit.
constexpr auto kTooLargeErrors = std::to_array<std::uint16_t>({1197, 1206, 3100, 3231});
// clang-format on

bool IsSwap(const Statement& statement) {
  return statement.kind == StatementKind::kRenameTable && statement.objects.size() > 2;
}

// MariaDB has no UUID, and the nodes of a Galera cluster may share a server_id.
std::string NameOfNode(const ServerFacts& facts) {
  std::string marks;
  for (const char* name : {"server_uuid", "server_id", "hostname", "port", "wsrep_node_address"}) {
    marks.append(facts.Get(name)).push_back(' ');
  }
  return fmt::format("{:016x}", Xxh3(marks));
}

}  // namespace

ErrorClass ClassifyMySqlError(std::uint16_t number) {
  if (std::ranges::count(kRetryableErrors, number) > 0) return ErrorClass::kRetryable;
  return std::ranges::count(kTooLargeErrors, number) > 0 ? ErrorClass::kTooLarge
                                                         : ErrorClass::kPermanent;
}

// It waits a little, for a session of our own that is just ending. Names have at most 64 letters.
Result<bool> TakeNamedLock(ServerSession& session, const std::string& name) {
  TRY_ASSIGN(
      const ResultSet reply,
      session.Query(fmt::format("SELECT GET_LOCK('binrelay:{:016x}', 2) AS got", Xxh3(name))));
  return reply.Text(0, "got") == "1";
}

MySqlDialect::MySqlDialect(const ServerFacts& facts, const std::string& applier)
    : ddl_traits_(DdlTraits::Of(facts)),
      version_(facts.Get("version")),
      is_mariadb_(facts.is_mariadb()),
      logs_statements_(facts.Get("log_bin") == "ON" && facts.Get("binlog_format") == "STATEMENT"),
      server_(NameOfNode(facts)),
      not_swapped_{std::string(kOwnDatabase), fmt::format("before_swap_{:016x}", Xxh3(applier))},
      swapped_{std::string(kOwnDatabase), fmt::format("after_swap_{:016x}", Xxh3(applier))} {}

std::string MySqlDialect::Name() const { return is_mariadb_ ? version_ : "MySQL " + version_; }

SessionSettings MySqlDialect::Settings() const {
  return {{"default_storage_engine", "InnoDB"},
          {"completion_type", "NO_CHAIN"},
          {"restrict_fk_on_non_standard_key", "OFF"},
          {"show_gipk_in_create_table_and_information_schema", "ON"},
          {"sql_generate_invisible_primary_key", "OFF"}};
}

// Without gap locks, connections that write different rows rarely wait for each other.
std::vector<std::string> MySqlDialect::Begin(bool is_concurrent) const {
  if (!is_concurrent || logs_statements_) return {"BEGIN"};
  return {"SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN"};
}

ValueTraits MySqlDialect::value_traits() const {
  return {.has_json_type = !is_mariadb_,
          .has_json_table = !is_mariadb_ && !version_.starts_with("5."),
          .hex_is_bit_in_json = !is_mariadb_ && version_.starts_with("5.")};
}

ErrorClass MySqlDialect::Classify(const Status& error) const {
  return ClassifyMySqlError(error.server_errno());
}

// Percona XtraDB Cluster in strict mode refuses GET_LOCK, and so do some releases of Galera, each
// with an error of its own.
Result<LockOutcome> MySqlDialect::Lock(ServerSession& session, const std::string& name) const {
  const Result<bool> is_taken = TakeNamedLock(session, name);
  uses_lease_ = is_taken.status().code() == Status::Code::kServer &&
                Classify(is_taken.status()) == ErrorClass::kPermanent;
  if (uses_lease_) return TakeLease(session, name, LeaseCluster(server_));
  TRY(is_taken.status());
  return LockOutcome{*is_taken};
}

// The marker goes before any comment that ends the statement.
Result<DdlPlan> MySqlDialect::PlanFor(const PlanRequest& request) const {
  TRY_ASSIGN(DdlPlan plan, PlanStatement(request, ddl_traits_, PlanMySqlAlter));
  if (!IsSwap(request.statement) || plan.steps.empty()) return plan;
  std::string& sql = plan.steps.front().sql;
  TRY_ASSIGN(const Statement rename,
             (Statement{plan.session, request.statement.flavor}.WithText(sql)));
  sql.insert(rename.objects.back().end,
             fmt::format(", {} TO {}", QuoteName(not_swapped_), QuoteName(swapped_)));
  return plan;
}

Result<DdlIntent> MySqlDialect::Intend(ServerSession& session, const Statement& statement,
                                       const SessionSettings& /*settings*/, std::string sql) const {
  if (IsSwap(statement)) {
    TRY(session.Execute("DROP TABLE IF EXISTS " + QuoteName(swapped_)));
    TRY(session.Execute(fmt::format("CREATE TABLE IF NOT EXISTS {} (id INT PRIMARY KEY)",
                                    QuoteName(not_swapped_))));
  }
  if (uses_lease_) TRY(ExtendLeaseForDdl(session));
  TRY_ASSIGN(std::string evidence, Fingerprint(session, statement));
  return DdlIntent{std::move(sql), std::move(evidence)};
}

// If all that the statement can change is as it was, then it has not run, or may as well run again.
Result<bool> MySqlDialect::DidRun(ServerSession& session, const Statement& statement,
                                  const std::string& evidence) const {
  TRY_ASSIGN(const std::string now, Fingerprint(session, statement));
  return now != evidence;
}

Result<std::string> MySqlDialect::Fingerprint(ServerSession& session,
                                              const Statement& statement) const {
  TRY_ASSIGN(std::string state, DescribeObjectsOf(session, statement));
  if (IsSwap(statement)) {
    TRY_ASSIGN(const std::string marker, DefinitionOf(session, swapped_));
    state += marker;
  }
  return ToHex(Sha256(state));
}

}  // namespace binrelay
