#include "apply/history/undo/reversal.h"

#include <fmt/core.h>

#include "apply/history/undo/ledger.h"
#include "base/text.h"

namespace binrelay {
namespace {

// What the statements of one reversal are made from. `before` is the row to bring back, and `after`
// the row as the change left it. Those of an image that the change lacks are empty.
struct RowTexts {
  std::string is_before;
  std::string is_after;
  std::string has_key_of_after;
  std::string into_before;  // "INTO t (columns) SELECT values FROM DUAL"
  bool changes_key = false;
};

Result<RowTexts> TextsOf(const RowChange& change, const RowSql& sql) {
  RowTexts texts;
  if (change.op != RowOp::kInsert) {
    TRY_ASSIGN(texts.is_before, sql.Equals(change.before));
    TRY_ASSIGN(const std::string values, sql.Values(change.before));
    texts.into_before = fmt::format("INTO {} ({}) SELECT {} FROM DUAL", sql.quoted_name(),
                                    sql.Columns(change.before), values);
  }
  if (change.op != RowOp::kDelete) {
    TRY_ASSIGN(texts.is_after, sql.Equals(change.after, change.before));
    TRY_ASSIGN(texts.has_key_of_after, sql.HasKeyOf(change.after));
  }
  texts.changes_key = change.op == RowOp::kUpdate && !sql.SameKey(change.before, change.after);
  return texts;
}

// IGNORE turns a clash with a unique key into a conflict, where it would end the whole run.
Result<std::string> ActionOf(const RowChange& change, const RowSql& sql, const RowTexts& texts) {
  if (change.op == RowOp::kInsert) return "DELETE FROM " + sql.quoted_name();
  if (change.op == RowOp::kDelete) return "INSERT IGNORE " + texts.into_before;
  TRY_ASSIGN(const std::string assignments, sql.Assignments(change.after, change.before));
  return fmt::format("UPDATE IGNORE {} SET {}", sql.quoted_name(), assignments);
}

std::string Exists(const RowSql& sql, const std::string& condition) {
  return fmt::format("EXISTS (SELECT 1 FROM {} WHERE {})", sql.quoted_name(), condition);
}

// For a row that is not back. ROW_COUNT() may count an update that IGNORE passed over.
std::string FailureOf(RowOp op, const RowSql& sql, const RowTexts& texts) {
  if (op == RowOp::kInsert) return fmt::format("'{}'", kConflict);
  const bool may_clash = op == RowOp::kUpdate && sql.has_unique_index();
  return fmt::format("IF(ROW_COUNT() > 0{}, '{}', '{}')",
                     may_clash ? " AND NOT " + Exists(sql, texts.is_after) : "", kRewritten,
                     kConflict);
}

// It looks at the table, unless that would add a scan to an INSERT that no trigger can change.
std::string OutcomeOf(RowOp op, const RowSql& sql, const RowTexts& texts, bool has_triggers) {
  const std::string failure = FailureOf(op, sql, texts);
  if (!sql.has_key()) {
    const bool looks = op == RowOp::kUpdate || (op == RowOp::kDelete && has_triggers);
    return fmt::format("IF(ROW_COUNT() > 0{}, '{}', {})",
                       looks ? " AND " + Exists(sql, texts.is_before) : "", kUndone, failure);
  }
  std::string is_back = op == RowOp::kInsert ? "NOT " + Exists(sql, texts.has_key_of_after)
                                             : Exists(sql, texts.is_before);
  if (texts.changes_key) is_back += " AND NOT " + Exists(sql, texts.is_after);
  return fmt::format("IF({}, IF(ROW_COUNT() > 0, '{}', '{}'), {})", is_back, kUndone,
                     kAlreadyUndone, failure);
}

std::string IsConflict() { return fmt::format("@outcome = '{}'", kConflict); }

// Sets back only the cascading fields, and the fields of the key that the change moved.
Result<std::string> KeyAssignments(const RowChange& change, const RowSql& sql,
                                   const std::vector<std::size_t>& cascading_fields) {
  RowImage from = change.before;
  RowImage probe = change.before;
  for (std::size_t i = 0; i < change.after.size(); ++i) {
    probe[i] = change.after[i];
    if (!sql.SameKey(probe, change.before)) from[i] = change.after[i];
    probe[i] = change.before[i];
  }
  for (const std::size_t i : cascading_fields) from[i].state = Field::State::kAbsent;
  return sql.Assignments(from, change.before);
}

// REPLACE runs no ON UPDATE CASCADE, so an UPDATE first takes the row's children back with it.
Result<std::vector<std::string>> MoveChildrenBack(const RowChange& change, const RowSql& sql,
                                                  const RowTexts& texts,
                                                  const std::vector<std::size_t>& fields) {
  TRY_ASSIGN(const std::string has_old_key, sql.HasKeyOf(change.before));
  TRY_ASSIGN(const std::string assignments, KeyAssignments(change, sql, fields));
  std::vector<std::string> statements;
  if (texts.changes_key) {
    statements.push_back(fmt::format("DELETE FROM {} WHERE {} AND {} AND NOT ({})",
                                     sql.quoted_name(), IsConflict(), has_old_key,
                                     texts.has_key_of_after));
  }
  statements.emplace_back("SET foreign_key_checks = 1");
  statements.push_back(fmt::format("UPDATE {} SET {} WHERE {} AND {}", sql.quoted_name(),
                                   assignments, IsConflict(),
                                   texts.changes_key ? texts.has_key_of_after : has_old_key));
  statements.emplace_back("SET foreign_key_checks = 0");
  return statements;
}

Result<std::vector<std::string>> OverwriteOf(const RowChange& change, const RowSql& sql,
                                             const RowTexts& texts,
                                             const std::vector<std::size_t>& cascading_fields) {
  const bool writes = change.op != RowOp::kInsert;
  std::vector<std::string> statements;
  if (writes && !cascading_fields.empty()) {
    TRY_ASSIGN(statements, MoveChildrenBack(change, sql, texts, cascading_fields));
  }
  if (!writes || texts.changes_key) {
    statements.push_back(fmt::format("DELETE FROM {} WHERE {} AND {}", sql.quoted_name(),
                                     IsConflict(), texts.has_key_of_after));
  }
  std::string outcome = fmt::format("'{}'", kOverwritten);
  if (writes) {
    statements.push_back(fmt::format("REPLACE {} WHERE {}", texts.into_before, IsConflict()));
    outcome = fmt::format("IF({}, {}, '{}')", Exists(sql, texts.is_before), outcome, kRewritten);
  }
  statements.push_back(fmt::format("SET @outcome = IF({}, {}, @outcome)", IsConflict(), outcome));
  return statements;
}

// Such as "shop.orders, key `id`=42".
Result<std::string> DescribeRow(const RowChange& change, const RowSql& sql) {
  constexpr std::size_t kLongest = 200;
  const RowImage& row = change.op == RowOp::kDelete ? change.before : change.after;
  TRY_ASSIGN(std::string text, sql.has_key() ? sql.HasKeyOf(row) : sql.Values(row));
  if (text.size() > kLongest) {
    std::size_t end = kLongest;
    while ((text[end] & 0xc0) == 0x80) --end;  // Not inside a character.
    text.replace(end, std::string::npos, "...");
  }
  return fmt::format("{}, {} {}", change.table->name.ToString(), sql.has_key() ? "key" : "row",
                     text);
}

}  // namespace

Result<Reversal> Reversal::Of(const RowChange& change, const RowSql& sql,
                              const ReversalOptions& options) {
  TRY_ASSIGN(const RowTexts texts, TextsOf(change, sql));
  Reversal reversal{.table = change.table->name, .condition = texts.is_after};
  TRY_ASSIGN(reversal.subject, DescribeRow(change, sql));
  TRY_ASSIGN(reversal.action, ActionOf(change, sql, texts));
  if (!sql.has_key() && change.op != RowOp::kDelete) reversal.limit = sql.LimitToOne(change.after);
  TRY_ASSIGN(reversal.enter_zone, sql.EnterZoneFor(change.before));
  reversal.outcome = OutcomeOf(change.op, sql, texts, options.has_triggers);
  if (options.overwrites && sql.has_key()) {
    TRY_ASSIGN(reversal.overwrite, OverwriteOf(change, sql, texts, options.cascading_fields));
  }
  return reversal;
}

std::vector<std::string> Reversal::Statements(LedgerUse ledger) const {
  const bool uses_ledger = ledger != LedgerUse::kNone;
  std::vector<std::string> statements = enter_zone;
  std::string where = condition;
  if (ledger == LedgerUse::kFirst) statements.push_back(undo_ledger::MarkRun());
  if (uses_ledger) {
    statements.push_back("SET @is_due = " + undo_ledger::Lacks(id));
    where.insert(0, where.empty() ? "@is_due" : "@is_due AND ");
  }
  if (cascades) statements.emplace_back("SET foreign_key_checks = 1");
  statements.push_back(action + (where.empty() ? "" : " WHERE ") + where + limit);
  statements.push_back(
      uses_ledger ? fmt::format("SET @outcome = IF(@is_due, {}, '{}')", outcome, kAlreadyUndone)
                  : "SET @outcome = " + outcome);
  if (cascades) statements.emplace_back("SET foreign_key_checks = 0");
  statements.insert(statements.end(), overwrite.begin(), overwrite.end());
  if (!enter_zone.empty()) statements.emplace_back("SET time_zone = '+00:00'");
  if (uses_ledger) {
    statements.push_back(undo_ledger::RecordIf(
        fmt::format("@is_due AND @outcome <> '{}'", kConflict), id, transaction));
  }
  return statements;
}

Reversal Reversal::Read(ByteReader& in) {
  Reversal read;
  for (std::string* text :
       {&read.table.schema, &read.table.table, &read.transaction, &read.id, &read.subject,
        &read.action, &read.condition, &read.limit, &read.outcome}) {
    *text = in.VarBytes();
  }
  for (std::vector<std::string>* list : {&read.enter_zone, &read.overwrite}) {
    list->resize(in.U8());
    for (std::string& statement : *list) statement = in.VarBytes();
  }
  read.cascades = in.U8() != 0;
  return read;
}

void Reversal::Write(ByteWriter& out) const {
  for (const std::string* text : {&table.schema, &table.table, &transaction, &id, &subject, &action,
                                  &condition, &limit, &outcome}) {
    out.VarBytes(*text);
  }
  for (const std::vector<std::string>* list : {&enter_zone, &overwrite}) {
    out.U8(list->size());
    for (const std::string& statement : *list) out.VarBytes(statement);
  }
  out.U8(cascades ? 1 : 0);
}

// With foreign keys on, deleting a parent would take later children with it. Without autocommit,
// nothing that follows a deadlock commits by itself.
std::vector<std::string> BeginReversals() {
  std::vector<std::string> statements = RowSqlSettings();
  statements.emplace_back("SET foreign_key_checks = 0, unique_checks = 1, autocommit = 0");
  statements.emplace_back("START TRANSACTION");

  return statements;
}

}  // namespace binrelay
