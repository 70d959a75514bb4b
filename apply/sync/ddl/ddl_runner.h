#pragma once

#include "apply/dialect/statement_settings.h"
#include "apply/sync/checkpoint.h"
#include "apply/sync/ddl/ddl.h"
#include "base/log.h"

namespace binrelay {

// Runs DDL exactly once. It cannot share a transaction with the checkpoint, so each step's intent
// is stored first, with the evidence from which a later run can tell whether it took effect.
class DdlRunner {
 public:
  // Asked for each statement, since the source may be reached only later.
  using ZoneOfSource = std::function<SourceZone()>;

  // The user's `chosen` settings hold for every step.
  DdlRunner(Target& target, Checkpoint& checkpoint, ZoneOfSource zone, SessionSettings chosen,
            Log log)
      : target_(target),
        checkpoint_(checkpoint),
        zone_(std::move(zone)),
        chosen_(std::move(chosen)),
        log_(std::move(log)) {}

  // `ddl` has the target's names. `progress` counts the steps, and says which are done already. A
  // `replacement` stands in for the first that is not. With `refusal`, there is one step, which
  // fails with that unless replaced.
  Status Run(const Ddl& ddl, TransactionProgress& progress, std::optional<std::string> replacement,
             const Status& refusal = Status::Ok());

 private:
  // One run of a plan.
  struct Job {
    const Ddl& ddl;
    Result<DdlPlan> plan;
    Result<SessionSettings> settings;
    TransactionProgress& progress;
    std::optional<std::string> replacement;
    bool is_accepted = false;
    bool was_replaced = false;

    std::size_t steps() const { return plan.ok() ? plan->steps.size() : 1; }
  };

  Result<SessionSettings> SettingsOf(const Statement& statement, const Result<DdlPlan>& plan) const;
  Result<std::size_t> RunStep(Job& job, std::size_t index, const Unfinished& step);
  Status CheckGuards(const DdlStep& step);
  Status Execute(const Statement& statement, const std::string& sql,
                 const SessionSettings& settings, Unfinished step, std::size_t items);
  Status LogWarnings(const std::string& sql);
  Status Report(const Job& job);
  Result<bool> RanBefore(const Statement& statement, const Unfinished& step);
  Status Enter(const std::string& database, const SessionSettings& settings);
  Status Leave(const SessionSettings& settings);

  Target& target_;
  Checkpoint& checkpoint_;
  ZoneOfSource zone_;
  SessionSettings chosen_;
  Log log_;
};

}  // namespace binrelay
