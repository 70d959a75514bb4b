#include "apply/sync/ddl/ddl_runner.h"

#include <fmt/core.h>

namespace binrelay {
namespace {

constexpr std::uint16_t kUnknownDatabase = 1049;
// A session cannot leave its database. In this one, a name that lacks its own finds nothing.
constexpr std::string_view kNoDatabase = "information_schema";

// An operator writes in UTF-8, and must not be held up by what stopped the statement.
SessionSettings ForReplacement(const Result<SessionSettings>& of_statement) {
  SessionSettings settings = of_statement.ok() ? *of_statement : SessionSettings();
  settings.erase("character_set_client");
  return settings;
}

}  // namespace

Status DdlRunner::Run(const Statement& statement, TransactionProgress& progress,
                      std::optional<std::string> replacement, const Status& refusal) {
  const Result<Translation> translation =
      refusal.ok() ? target_.dialect().Translate(statement) : refusal;
  Result<SessionSettings> settings = SettingsFor(statement, target_.facts(), zone_());
  if (settings.ok()) target_.dialect().Adapt(statement, *settings);

  const std::size_t steps = translation.ok() ? translation->steps.size() : 1;
  for (std::size_t i = 0; i < steps; ++i) {
    const Unfinished step = progress.AsUnfinished();
    if (!progress.TakeItem()) continue;
    TRY_ASSIGN(const bool ran, RanBefore(statement, step));
    if (ran) {
      TRY(checkpoint_.Record(progress.AsUnfinished()));
    } else if (const auto sql = std::exchange(replacement, std::nullopt)) {
      log_.Warning(fmt::format("running {} in place of {}", *sql, statement.Excerpt()));
      TRY(RunStep(statement, *sql, ForReplacement(settings), step).In(*sql));
    } else {
      if (!refusal.ok()) return refusal;
      TRY(translation.status().In(statement.Excerpt()));
      TRY(settings.status().In(statement.Excerpt()));
      const std::string part = steps == 1 ? "" : ", at its step " + translation->steps[i];
      TRY(RunStep(statement, translation->steps[i], *settings, step)
              .In(statement.Excerpt() + part));
    }
  }
  for (const std::string& note :
       translation.ok() ? translation->notes : std::vector<std::string>()) {
    log_.Info(fmt::format("translated for the target: {}, in {}", note, statement.Excerpt()));
  }
  return Status::Ok();
}

Result<bool> DdlRunner::RanBefore(const Statement& statement, const Unfinished& step) {
  const Unfinished& stored = checkpoint_.unfinished();
  if (stored.id != step.id || stored.items != step.items || stored.evidence.empty()) return false;
  return target_.dialect().DidRun(target_.control(), statement, stored.evidence);
}

// DDL ends the transaction at once, so its origin mark is logged before it. A replacement that
// changes rows commits with its mark and its record.
Status DdlRunner::RunStep(const Statement& statement, const std::string& sql,
                          const SessionSettings& settings, Unfinished step) {
  ServerSession& session = target_.control();
  TRY_ASSIGN(const DdlIntent intent, target_.dialect().Intend(session, statement, settings, sql));
  TRY(checkpoint_.Record({step.id, step.items, intent.evidence}));
  Status outcome = Enter(statement.event.database, settings);
  if (outcome.ok()) outcome = session.Execute("BEGIN");
  if (outcome.ok()) outcome = checkpoint_.origin().BeginDdl(session);
  if (outcome.ok()) outcome = session.Query(intent.sql, kEndlessPatience).status();
  if (outcome.server_errno() == statement.event.error && statement.event.error != 0) {
    outcome = Status::Ok();
  }
  if (!outcome.ok() && target_.Classify(outcome) == ErrorClass::kRetryable) return outcome;

  // After a failure the evidence goes too: an operator's own changes must not pass for the step's.
  TRY(Leave(settings));
  if (outcome.ok()) ++step.items;
  TRY(checkpoint_.origin().EndDdl(session));
  TRY(checkpoint_.Record(step));
  TRY(session.Execute("COMMIT"));
  return outcome;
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
