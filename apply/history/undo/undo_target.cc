#include "apply/history/undo/undo_target.h"

#include <fmt/core.h>

#include <utility>

#include "apply/history/undo/column_fit.h"
#include "apply/history/undo/ledger.h"
#include "apply/history/undo/reasons.h"
#include "apply/history/undo/side_effects.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"

namespace binrelay {
namespace {

Status CheckFit(const TableName& name, const schema::Table& then, const schema::TablePointer& now) {
  if (!now || !now->has_definition()) {
    return Status(
        kUndoUnknownTable,
        fmt::format(
            "cannot undo rows of {0}: the target lacks that table, this account cannot see it, or "
            "binrelay cannot read its definition. To leave the table out, use --exclude {0}",
            name.ToString()));
  }
  const std::optional<std::string> misfit = FindMisfit(then, *now);
  if (!misfit) return Status::Ok();
  return Status(kUndoAcrossDdl,
                fmt::format("cannot undo rows of {}, because on the target {}. Change the column "
                            "back, or restore a backup and replay it up to the mistake",
                            name.ToString(), *misfit));
}

// The history may trail the server, or lack DDL that was not logged.
Status CheckTablesOfServer(ServerSession& session, const UndoPlan& plan) {
  std::set<TableName> folded;
  for (const auto& [name, table] : plan.tables) folded.insert(schema::FoldCase(name));
  TRY_ASSIGN(const ServerSchema server,
             ServerSchema::Read([&session](const std::string& sql) { return session.Query(sql); },
                                [&folded](const TableName& name) {
                                  return folded.contains(schema::FoldCase(name));
                                }));
  schema::Catalogue shown;
  for (const schema::TablePointer& table : server.seed.tables) shown.Put(table);
  const bool folds = server.rules.lower_case_table_names != 0;
  for (const auto& [name, table] : plan.tables) {
    TRY(CheckFit(name, *table.definition, shown.Find(folds ? schema::FoldCase(name) : name)));
  }
  return Status::Ok();
}

// The server knows its triggers and engines better than the history does.
Status AddWarningsOfServer(ServerSession& session, UndoPlan& plan) {
  for (const auto& [name, table] : plan.tables) {
    const std::string schema = Quoted(name.schema);
    const std::string quoted = Quoted(name.table);
    TRY_ASSIGN(const ResultSet shown,
               session.Query(fmt::format(
                   "SELECT trigger_name AS name, event_manipulation AS event FROM information_"
                   "schema.triggers WHERE event_object_schema = {} AND event_object_table = {}",
                   schema, quoted)));
    std::vector<Trigger> triggers;
    triggers.reserve(shown.rows.size());
    for (std::size_t row = 0; row < shown.rows.size(); ++row) {
      triggers.push_back({shown.Text(row, "name"), shown.Text(row, "event")});
    }
    WarnOfTriggers(name, table, triggers, plan.warnings);
    TRY_ASSIGN(const ResultSet kind,
               session.Query(fmt::format("SELECT engine AS engine FROM information_schema.tables "
                                         "WHERE table_schema = {} AND table_name = {}",
                                         schema, quoted)));
    WarnOfEngine(name, kind.Text(0, "engine"), plan.warnings);
  }
  return Status::Ok();
}

// Returns whether the ledger can be used. An account that may only change the rows goes without.
Result<bool> PrepareLedger(ServerSession& session, UndoPlan& plan) {
  constexpr std::uint16_t kDatabaseDenied = 1044, kTableDenied = 1142;
  if (!plan.needs_ledger()) return false;
  const Status created =
      CreateOwnTable(session, QuoteName(undo_ledger::Name()), undo_ledger::kColumns);
  if (created.server_errno() != kDatabaseDenied && created.server_errno() != kTableDenied) {
    TRY(created);
    return true;
  }
  plan.warnings.insert(
      fmt::format("this account lacks the privileges to record the undo in {}, so do not run this "
                  "undo twice: a second run could change the wrong rows in a table that has no "
                  "key, or whose key values were changed",
                  undo_ledger::Name().ToString()));
  return false;
}

// Sends many reversals at a time, and then asks for all their outcomes.
class BatchRunner {
 public:
  BatchRunner(Waiter& waiter, ServerSession& session, UndoObserver& observer)
      : waiter_(waiter), session_(session), observer_(observer) {}

  Status Add(const Reversal& reversal, LedgerUse ledger);
  Status Flush();
  const UndoCounts& counts() const { return counts_; }

 private:
  Status Count(char outcome, const std::string& subject);

  Waiter& waiter_;
  ServerSession& session_;
  UndoObserver& observer_;
  std::vector<SqlStatement> statements_;
  std::vector<std::string> subjects_;
  std::size_t bytes_ = 0;
  UndoCounts counts_;
};

Status BatchRunner::Add(const Reversal& reversal, LedgerUse ledger) {
  constexpr std::size_t kBatchBytes = std::size_t{256} << 10;
  if (statements_.empty()) statements_.push_back({.sql = "SET @outcomes = ''"});
  for (std::string& sql : reversal.Statements(ledger)) {
    bytes_ += sql.size();
    statements_.push_back({.sql = std::move(sql), .subject = reversal.subject});
  }
  statements_.push_back({.sql = "SET @outcomes = CONCAT(@outcomes, LEFT(@outcome, 1))"});
  subjects_.push_back(reversal.subject);
  return bytes_ < kBatchBytes ? Status::Ok() : Flush();
}

Status BatchRunner::Flush() {
  if (statements_.empty()) return Status::Ok();
  session_.StartStatements(std::exchange(statements_, {}), /*commits=*/false);
  TRY(waiter_.Until([this] { return !session_.busy(); }));
  TRY(session_.outcome());
  TRY_ASSIGN(const ResultSet reply, session_.Query("SELECT @outcomes AS outcomes"));
  const std::string outcomes = reply.Text(0, "outcomes");
  if (outcomes.size() != subjects_.size()) {
    return Status::Protocol("the target did not report the outcome for every row");
  }
  for (std::size_t i = 0; i < outcomes.size(); ++i) TRY(Count(outcomes[i], subjects_[i]));
  subjects_.clear();
  bytes_ = 0;
  return Status::Ok();
}

Status BatchRunner::Count(char outcome, const std::string& subject) {
  if (outcome == kRewritten.front()) {
    return Status::Diverged(fmt::format(
        "{}: the server stored other values than the undo wrote. If a trigger changed them, drop "
        "the trigger while you run the undo. Otherwise leave the table out with --exclude",
        subject));
  }
  if (outcome == kConflict.front()) {
    ++counts_.conflicts;
    observer_.OnConflict(kConflict, subject);
  } else if (outcome == kAlreadyUndone.front()) {
    ++counts_.already_undone;
  } else {
    ++counts_.undone;
    if (outcome == kOverwritten.front()) observer_.OnConflict(kOverwritten, subject);
  }
  return Status::Ok();
}

Status RunReversals(UndoPlan& plan, bool has_ledger, ServerSession& session, BatchRunner& runner) {
  for (const std::string& sql : BeginReversals()) TRY(session.Execute(sql));
  TRY(plan.Drain([&](const Reversal& reversal, LedgerUse ledger) {
    return runner.Add(reversal, has_ledger ? ledger : LedgerUse::kNone);
  }));
  return runner.Flush();
}

}  // namespace

Result<schema::ServerVersion> LearnFromTarget(const Endpoint& target, const ChangeFilter& filter,
                                              SchemaHistory& schemas) {
  Waiter waiter;
  TRY_ASSIGN(const PinnedSession pinned, PinnedSession::Open(waiter, target));
  TRY_ASSIGN(const std::vector<ForeignKey> keys, ReadForeignKeys(*pinned.session));
  std::set<TableName> children;
  for (const ForeignKey& key : keys) children.insert(key.child_as_named);
  TRY(schemas.Seed(
      [&pinned](const std::string& sql) { return pinned.session->Query(sql); },
      SchemaHistory::Server::kTarget,
      [&](const TableName& name) { return filter.TakesTable(name) || children.contains(name); }));
  return schema::ServerVersion::Parse(pinned.facts.Get("version"));
}

Result<UndoCounts> RunUndoPlan(UndoPlan& plan, const Endpoint& target, UndoObserver& observer) {
  Waiter waiter;
  TRY_ASSIGN(const PinnedSession pinned, PinnedSession::Open(waiter, target));
  ServerSession& session = *pinned.session;
  TRY(CheckTablesOfServer(session, plan));
  TRY(AddWarningsOfServer(session, plan));
  TRY_ASSIGN(const bool has_ledger, PrepareLedger(session, plan));
  for (const std::string& warning : plan.warnings) observer.OnWarning(warning);

  BatchRunner runner(waiter, session, observer);
  const Status ran = RunReversals(plan, has_ledger, session, runner);
  if (!ran.ok()) return ran.Then("Nothing was committed");
  const Status committed = session.Query("COMMIT", kEndlessPatience).status();
  if (!committed.ok())
    return committed.In("at COMMIT")
        .Then("The undo may or may not have been committed. Run the undo again to make sure");
  return runner.counts();
}

}  // namespace binrelay
