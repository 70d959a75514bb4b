#pragma once

#include "apply/dialect/dialect.h"
#include "apply/dialect/tidb/release.h"

namespace binrelay {

// TiDB from v5.3 on. docs/tidb.md lists what it does.
class TiDbDialect final : public Dialect {
 public:
  TiDbDialect(const ServerFacts& facts, TiDbRelease release);

  std::string Name() const override { return "TiDB " + release_.name; }
  SessionSettings Settings() const override;
  std::vector<std::string> Begin(bool is_concurrent) const override;
  ValueTraits value_traits() const override;
  ErrorClass Classify(const Status& error) const override;
  Result<LockOutcome> Lock(ServerSession& session, const std::string& name) const override;
  const DdlTraits& ddl_traits() const override { return ddl_traits_; }
  Result<DdlPlan> PlanFor(const PlanRequest& request) const override;
  void Adapt(SessionSettings& settings) const override;
  Result<DdlIntent> Intend(ServerSession& session, const Statement& statement,
                           const SessionSettings& settings, std::string sql) const override;
  Result<bool> DidRun(ServerSession& session, const Statement& statement,
                      const std::string& evidence) const override;

 private:
  TiDbRelease release_;
  DdlTraits ddl_traits_;
};

}  // namespace binrelay
