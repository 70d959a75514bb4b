#pragma once

#include "apply/dialect/dialect.h"

namespace binrelay {

// MySQL and MariaDB.
class MySqlDialect final : public Dialect {
 public:
  MySqlDialect(const ServerFacts& facts, const std::string& applier);

  std::string Name() const override;
  SessionSettings Settings() const override;
  std::vector<std::string> Begin(bool is_concurrent) const override;
  ValueTraits value_traits() const override;
  ErrorClass Classify(const Status& error) const override;
  Result<LockOutcome> Lock(ServerSession& session, const std::string& name) const override;
  const DdlTraits& ddl_traits() const override { return ddl_traits_; }
  Result<DdlPlan> PlanFor(const PlanRequest& request) const override;
  Result<DdlIntent> Intend(ServerSession& session, const Statement& statement,
                           const SessionSettings& settings, std::string sql) const override;
  Result<bool> DidRun(ServerSession& session, const Statement& statement,
                      const std::string& evidence) const override;

 private:
  Result<std::string> Fingerprint(ServerSession& session, const Statement& statement) const;

  DdlTraits ddl_traits_;
  std::string version_;
  bool is_mariadb_;
  bool logs_statements_;
  std::string server_;               // Tells it from the other nodes of a cluster.
  mutable bool uses_lease_ = false;  // Lock() finds that out.
  // A swap of like tables changes no definition, so it renames the first of these to the second.
  TableName not_swapped_;
  TableName swapped_;
};

// What other dialects share with this one.
ErrorClass ClassifyMySqlError(std::uint16_t number);
Result<bool> TakeNamedLock(ServerSession& session, const std::string& name);

}  // namespace binrelay
