#include "apply/sync/ddl/ddl_runner.h"

#include <fmt/core.h>

#include "apply/dialect/plan/verify.h"
#include "apply/sync/ddl/identity.h"
#include "base/wording.h"

namespace binrelay {
namespace {

constexpr std::size_t kLongestLoggedSql = 3000;

constexpr std::uint16_t kUnknownDatabase = 1049;
// A session cannot leave its database. In this one, a name that lacks its own finds nothing.
constexpr std::string_view kNoDatabase = "information_schema";

// An operator writes in UTF-8, and must not be held up by what stopped the statement.
SessionSettings ForReplacement(const Result<SessionSettings>& of_statement) {
  SessionSettings settings = of_statement.ok() ? *of_statement : SessionSettings();
  settings.erase("character_set_client");
  return settings;
}

bool IsSameText(const Statement& statement, const std::string& sql) {
  const Result<Statement> other = statement.WithUtf8Text(sql);
  return other.ok() && IdentityOf(*other) == IdentityOf(statement);
}

}  // namespace

Status DdlRunner::Run(const Ddl& ddl, TransactionProgress& progress,
                      std::optional<std::string> replacement, const Status& refusal) {
  const Statement& statement = ddl.statement;
  Result<DdlPlan> plan = refusal.ok()
                             ? target_.dialect().PlanFor({statement, ddl.change, ddl.source,
                                                          ddl.is_rearranged, ddl.has_other_rows})
                             : refusal;
  if (refusal.ok() && !plan.ok()) plan = plan.status().In(statement.Excerpt());
  Result<SessionSettings> settings = SettingsOf(statement, plan);
  Job job{ddl,      std::move(plan),        std::move(settings),
          progress, std::move(replacement), ddl.is_accepted};
  for (std::size_t i = 0, done = 0; i < job.steps(); ++i) {
    const Unfinished step = progress.AsUnfinished();
    if (!progress.TakeItem() || i < done) continue;
    TRY_ASSIGN(const std::size_t count, RunStep(job, i, step));
    done = i + count;
  }
  return Report(job);
}

// Where every collation is spelled out, the default one would only need a privilege.
Result<SessionSettings> DdlRunner::SettingsOf(const Statement& statement,
                                              const Result<DdlPlan>& plan) const {
  const Statement session{plan.ok() ? plan->session : statement.event, statement.flavor};
  TRY_ASSIGN(SessionSettings settings,
             SettingsFor(session, target_.facts(), target_.dialect().ddl_traits(), zone_()));
  if (plan.ok() && !plan->expected.empty()) settings.erase("default_collation_for_utf8mb4");
  settings.insert(chosen_.begin(), chosen_.end());
  target_.dialect().Adapt(settings);
  return settings;
}

// Returns how many steps are done by it. Where a guard has refused the statement, its own text as
// the replacement accepts that, and any other stands in for all the steps.
Result<std::size_t> DdlRunner::RunStep(Job& job, std::size_t index, const Unfinished& step) {
  const Statement& statement = job.ddl.statement;
  TRY_ASSIGN(const bool ran, RanBefore(statement, step));
  if (ran) {
    TRY(checkpoint_.Record(job.progress.AsUnfinished()));
    return std::size_t{1};
  }
  Status guarded =
      job.plan.ok() && !job.is_accepted ? CheckGuards(job.plan->steps[index]) : Status::Ok();
  if (!guarded.Is(kUnfaithfulDdl) && !guarded.Is(kUnsupportedDefinition))
    TRY(guarded.In(statement.Excerpt()));
  if (const auto sql = std::exchange(job.replacement, std::nullopt)) {
    log_.Warning(fmt::format("running {} in place of {}", *sql, statement.Excerpt()));
    if (guarded.ok() || !IsSameText(statement, *sql)) {
      const std::size_t count = guarded.ok() ? 1 : job.steps() - index;
      job.was_replaced = true;
      TRY(Execute(statement, *sql, ForReplacement(job.settings), step, count).In(*sql));
      return count;
    }
    guarded = Status::Ok();
  }
  TRY(job.plan.status());
  TRY(guarded.In(statement.Excerpt()));
  TRY(job.settings.status().In(statement.Excerpt()));
  const DdlStep& planned = job.plan->steps[index];
  SessionSettings settings = *job.settings;
  if (planned.skips_foreign_key_checks) settings["foreign_key_checks"] = "OFF";
  const bool shows_step = job.steps() > 1 || !job.plan->expected.empty();
  TRY(Execute(statement, planned.sql, settings, step, 1)
          .In(statement.Excerpt() +
              (shows_step ? ", at its step " + Abbreviate(planned.sql, kLongestLoggedSql) : "")));
  return std::size_t{1};
}

Status DdlRunner::CheckGuards(const DdlStep& step) {
  for (const RowGuard& guard : step.guards) {
    TRY_ASSIGN(const ResultSet found, target_.control().Query(guard.query, kEndlessPatience));
    if (!found.rows.empty()) return guard.refusal;
  }
  return Status::Ok();
}

Status DdlRunner::Report(const Job& job) {
  if (!job.plan.ok() || job.was_replaced) return Status::Ok();
  const std::string excerpt = job.ddl.statement.Excerpt();
  for (const std::string& note : job.plan->notes) {
    log_.Info(fmt::format("translated for the target: {}. The statement is {}", note, excerpt));
  }
  if (job.plan->steps.empty()) return Status::Ok();
  const auto losses =
      VerifyPlan(target_.control(), target_.dialect().ddl_traits().version, *job.plan);
  TRY(losses.status().In(excerpt));
  for (const std::string& loss : *losses)
    log_.Warning(fmt::format("the target differs from the source: {}, after {}", loss, excerpt));
  return Status::Ok();
}

Result<bool> DdlRunner::RanBefore(const Statement& statement, const Unfinished& step) {
  const Unfinished& stored = checkpoint_.unfinished();
  if (stored.id != step.id || stored.items != step.items || stored.evidence.empty()) return false;
  return target_.dialect().DidRun(target_.control(), statement, stored.evidence);
}

// DDL ends the transaction at once, so its origin mark is logged before it. A replacement that
// changes rows commits with its mark and its record.
Status DdlRunner::Execute(const Statement& statement, const std::string& sql,
                          const SessionSettings& settings, Unfinished step, std::size_t items) {
  ServerSession& session = target_.control();
  TRY_ASSIGN(const DdlIntent intent, target_.dialect().Intend(session, statement, settings, sql));
  TRY(checkpoint_.Record({step.id, step.items, intent.evidence}));
  Status outcome = Enter(statement.event.database, settings);
  if (outcome.ok()) outcome = session.Execute("BEGIN");
  if (outcome.ok()) outcome = checkpoint_.origin().BeginDdl(session);
  log_.Debug("running " + sql);
  if (outcome.ok()) outcome = session.Query(intent.sql, kEndlessPatience).status();
  if (outcome.ok() && target_.dialect().ddl_traits().is_tidb) TRY(LogWarnings(sql));
  if (outcome.server_errno() == statement.event.error && statement.event.error != 0) {
    outcome = Status::Ok();
  }
  if (!outcome.ok() && target_.Classify(outcome) == ErrorClass::kRetryable) return outcome;

  // After a failure the evidence goes too: an operator's own changes must not pass for the step's.
  SessionSettings early = settings;
  SessionSettings late;  // MySQL 5.7 does not let this change within a transaction.
  late.insert(early.extract("explicit_defaults_for_timestamp"));
  TRY(Leave(early));
  if (outcome.ok()) step.items += items;
  TRY(checkpoint_.origin().EndDdl(session));
  TRY(checkpoint_.Record(step));
  TRY(session.Execute("COMMIT"));
  TRY(Leave(late));
  return outcome;
}

// TiDB accepts many a clause that it does not carry out, and says so only here.
Status DdlRunner::LogWarnings(const std::string& sql) {
  TRY_ASSIGN(const ResultSet warnings, target_.control().Query("SHOW WARNINGS"));
  for (std::size_t row = 0; row < warnings.rows.size(); ++row) {
    if (warnings.Text(row, "Level") == "Note") continue;
    log_.Warning(fmt::format("the target warns: {}. The statement is {}",
                             warnings.Text(row, "Message"), Abbreviate(sql, kLongestLoggedSql)));
  }
  return Status::Ok();
}

Status DdlRunner::Enter(const std::string& database, const SessionSettings& settings) {
  ServerSession& session = target_.control();
  const Status used = session.Use(database.empty() ? kNoDatabase : database);
  TRY(used.server_errno() == kUnknownDatabase ? session.Use(kNoDatabase) : used);
  const std::string set = SetStatement(settings, target_.facts());
  return set.empty() ? Status::Ok() : session.Execute(set);
}

Status DdlRunner::Leave(const SessionSettings& settings) {
  const ServerFacts& usual = target_.facts();
  ServerFacts present;
  SessionSettings restored;
  for (const auto& [name, value] : settings) {
    if (!usual.variables.contains(name)) continue;
    present.variables[name] = value;
    restored[name] = name == "timestamp" ? "0" : usual.Get(name);
  }
  const std::string set = SetStatement(restored, present);
  return set.empty() ? Status::Ok() : target_.control().Execute(set);
}

}  // namespace binrelay
