#include "apply/dialect/tidb/lease.h"

#include "apply/dialect/mysql_dialect.h"
#include "apply/dialect/tidb/ddl_jobs.h"

namespace binrelay {
namespace {

class TiDbCluster final : public LeaseCluster {
 public:
  using LeaseCluster::LeaseCluster;

  Result<bool> HasOneServer(ServerSession& session) const override {
    const Result<ResultSet> servers =
        session.Query("SELECT ddl_id AS id FROM information_schema.tidb_servers_info");
    if (servers.status().code() == Status::Code::kServer) return false;
    TRY(servers.status());
    return servers->rows.size() == 1 && servers->Text(0, "id") == server();
  }

  // It needs the status ports, and so may fail.
  std::optional<std::string_view> ListOfAllSessions() const override {
    return "cluster_processlist";
  }

  Result<std::string> NameAwaited(ServerSession& session,
                                  std::string_view statement) const override {
    return NameRunningJob(session, statement);
  }

  // An applier of an earlier release holds GET_LOCK in place of a lease.
  Result<bool> HasOtherHolder(ServerSession& session, const std::string& name) const override {
    TRY_ASSIGN(const bool is_free, TakeNamedLock(session, name));
    if (is_free) TRY(session.Execute("DO RELEASE_ALL_LOCKS()"));
    return !is_free;
  }
};

}  // namespace

// Each start of a tidb-server has an id of its own.
Result<LockOutcome> TakeLease(ServerSession& session, const std::string& name) {
  TRY_ASSIGN(const ResultSet server, session.Query("SHOW STATUS LIKE 'server_id'"));
  return TakeLease(session, name, TiDbCluster(server.rows.empty() ? "" : server.Text(0, "Value")));
}

}  // namespace binrelay
