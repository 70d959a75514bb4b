#include "apply/history/undo/script.h"

#include <fmt/core.h>

#include "apply/history/undo/column_fit.h"
#include "apply/history/undo/ledger.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "base/wording.h"

namespace binrelay {
namespace {

std::string Comment(std::string_view text) { return "-- " + Printable(text) + "\n"; }

std::string Lines(const std::vector<std::string>& statements) {
  return Join(statements, ";\n") + ";\n";
}

// Outside a stored program, a bad value for a variable is the only way to fail with a message. The
// server shows that up to its first comma.
std::string FailUnless(std::string_view condition, std::string_view message) {
  return fmt::format("SET sql_mode = IF({}, @@sql_mode, {})", condition, message);
}

std::string ColumnChecks(const UndoPlan& plan) {
  std::string text;
  for (const auto& [name, table] : plan.tables) {
    const std::string message = fmt::format(
        "binrelay undo changed nothing: {} is missing or its columns no longer fit the rows",
        Printable(name.ToString()));
    text +=
        "\n" + Comment(fmt::format("Check that the columns of {} can still hold the old values.",
                                   name.ToString()));
    text += Lines(
        {"SET @fits = " + FitCondition(*table.definition), FailUnless("@fits", Quoted(message))});
  }
  return text;
}

std::string Head(const UndoPlan& plan) {
  std::string text = Comment(fmt::format("Written by binrelay undo. It reverses {}, newest first.",
                                         Counted(plan.size(), "row change")));
  for (const std::string& warning : plan.warnings) text += Comment("Warning: " + warning + ".");
  if (plan.needs_ledger()) {
    const TableName ledger = undo_ledger::Name();
    text += Comment("This table lists what has been undone, so that a second run is harmless.");
    text += Lines({"CREATE DATABASE IF NOT EXISTS " + QuoteName(ledger.schema),
                   fmt::format("CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = InnoDB",
                               QuoteName(ledger), undo_ledger::kColumns)});
  }
  text +=
      Lines({"SET @old_sql_mode = @@sql_mode, @old_time_zone = @@time_zone, "
             "@old_foreign_key_checks = @@foreign_key_checks, @old_autocommit = @@autocommit, "
             "@old_safe_updates = @@sql_safe_updates",
             "SET @already = 0, @conflicts = 0, @rewritten = ''"});
  return text + Lines(BeginReversals()) + ColumnChecks(plan);
}

std::string Body(const Reversal& reversal, LedgerUse ledger) {
  const std::string subject = Printable(reversal.subject);
  std::vector<std::string> statements = reversal.Statements(ledger);
  statements.push_back(fmt::format(
      "SET @already = @already + (@outcome = '{}'), @conflicts = @conflicts + (@outcome = '{}'), "
      "@rewritten = IF(@outcome = '{}', {}, @rewritten)",
      kAlreadyUndone, kConflict, kRewritten, Quoted(Printable(reversal.table.ToString()))));
  const std::string_view listed = reversal.overwrite.empty() ? kConflict : kOverwritten;
  statements.push_back(fmt::format("SELECT {} AS {} FROM DUAL WHERE @outcome = '{}'",
                                   Quoted(fmt::format("{}: {}", listed, subject)), listed, listed));
  return "\n" + Lines(statements);
}

std::string Tail(std::uint64_t changes) {
  const std::string no_rewrites =
      FailUnless("@rewritten = ''",
                 "CONCAT('binrelay undo committed nothing: the server stored other values than the "
                 "undo wrote. If a trigger changed them then drop the trigger. Otherwise use "
                 "--exclude ', @rewritten)");
  const std::string restore =
      "SET sql_mode = @old_sql_mode, time_zone = @old_time_zone, foreign_key_checks = "
      "@old_foreign_key_checks, autocommit = @old_autocommit, sql_safe_updates = "
      "@old_safe_updates";
  const std::string result = fmt::format(
      "SELECT CONCAT('undid ', {} - @already - @conflicts, ' of {}; ', @already, "
      "IF(@already = 1, ' was', ' were'), ' undone already') AS result",
      changes, Counted(changes, "row change"));
  const std::string no_conflicts =
      FailUnless("@conflicts = 0",
                 "CONCAT('binrelay undo left ', @conflicts, ' conflicting row', "
                 "IF(@conflicts = 1, '', 's'), ' unchanged and committed the rest')");
  return "\n" + Lines({no_rewrites, "COMMIT", restore, result, no_conflicts});
}

}  // namespace

Status WriteUndoScript(UndoPlan& plan, const std::function<Status(std::string_view)>& write) {
  TRY(write(Head(plan)));
  std::string transaction;
  TRY(plan.Drain([&](const Reversal& reversal, LedgerUse ledger) {
    if (transaction != reversal.transaction) {
      transaction = reversal.transaction;
      TRY(write("\n" + Comment("Undoing " + transaction)));
    }
    return write(Body(reversal, ledger));
  }));
  return write(Tail(plan.size()));
}

}  // namespace binrelay
