#include "apply/history/undo/planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apply/history/row_matcher.h"
#include "apply/history/undo/ddl_check.h"
#include "apply/history/undo/ledger.h"
#include "apply/history/undo/reasons.h"
#include "apply/history/undo/side_effects.h"
#include "apply/server/own_table.h"
#include "apply/stream/reasons.h"
#include "apply/stream/rows_as_statement.h"
#include "base/crypto.h"
#include "base/text.h"

namespace binrelay {
namespace {

Status CheckWhole(const RowChange& change, const RowSql& sql) {
  const auto is_whole = [&sql](const RowImage& row) { return row.empty() || sql.IsWhole(row); };
  if (is_whole(change.before) && is_whole(change.after)) return Status::Ok();
  return Status(
      kUndoPartialImage,
      fmt::format(
          "the binlog lacks some values of a row of {}, because the source logged a minimal or "
          "NOBLOB row image. To get these rows back, restore a backup and replay it up to this "
          "transaction. To make future changes undoable, set binlog_row_image = FULL on the source",
          change.table->name.ToString()));
}

// MariaDB logs the state of a sequence as an insert into a table with just these columns.
bool LooksLikeSequence(const RowChange& change) {
  using enum ColumnType;
  constexpr std::array kTypes = {kLongLong, kLongLong, kLongLong, kLongLong,
                                 kLongLong, kLongLong, kTiny,     kLongLong};
  const std::vector<ColumnInfo>& columns = change.table->columns;
  return change.op == RowOp::kInsert &&
         std::ranges::equal(columns, kTypes, {}, &ColumnInfo::type) &&
         std::ranges::none_of(columns, &ColumnInfo::nullable);
}

Status RefuseUnknown(const TableDescription& table, const UndoOptions& options) {
  return Status(
      kUndoUnknownTable,
      fmt::format("the definition of {0} at the time of the change is not known: {1}. {2}. {3}To "
                  "leave the table out, use --exclude {0}",
                  table.named->name.ToString(), table.why_unknown,
                  options.has_target ? "The definition could not be read from the target either"
                                     : "If the table has not been altered since, use --target, "
                                       "which reads the definition from the server",
                  options.source.is_mariadb()
                      ? "Tables with system versioning or a PERIOD cannot be undone. "
                      : ""));
}

class Planner final : public ChangeHandler, public ChangeScreen {
 public:
  Planner(const ChangeFilter& filter, const SchemaHistory& schemas, const UndoOptions& options)
      : filter_(filter),
        schemas_(schemas),
        options_(options),
        descriptions_(schemas),
        matcher_(filter.where, options.log),
        plan_(options.cipher) {}

  Result<bool> OnBegin(const SourceTransaction& transaction) override;
  bool WantsRows(const TableName& table, RowOp op) override;
  Status OnRow(const RowChange& change) override;
  Status OnDdl(const Statement& statement) override;
  Status OnRowsAsStatement(const Statement& statement) override;
  Status OnChangesMissing(Status error) override {
    WarnOfMissingChanges(error.message());
    return Status::Ok();
  }
  Status OnSynced(const Position& /*position*/, const GtidSet& /*gtids*/, bool /*force*/) override {
    return Status::Ok();
  }

  Result<UndoPlan> Finish() &&;

 private:
  // What holds for as long as a table is described alike.
  struct Writer {
    std::shared_ptr<const TableMap> map;
    RowSql sql;
    Cascades cascades;
    ReversalOptions options;
  };

  Status Take(const RowChange& change, const TableDescription& table, std::uint64_t ordinal);
  Result<const Writer*> WriterFor(const TableDescription& table);
  void AskForLedger(const TableName& name, UndoneTable& table);
  bool IsOfEarlierUndo(const TableName& table) const;
  std::string NameOfTransaction() const;
  std::string IdOf(const RowChange& change, std::uint64_t ordinal) const;
  void WarnOfMissingChanges(std::string_view cause) const;

  const ChangeFilter& filter_;
  const SchemaHistory& schemas_;
  const UndoOptions& options_;
  DescriptionCache descriptions_;
  RowMatcher matcher_;
  std::map<TableName, Writer> writers_;
  UndoPlan plan_;

  SourceTransaction transaction_;
  bool writes_ledger_ = false;
  std::map<std::pair<TableName, RowOp>, std::uint64_t> rows_seen_;
};

Result<bool> Planner::OnBegin(const SourceTransaction& transaction) {
  transaction_ = transaction;
  writes_ledger_ = false;
  rows_seen_.clear();
  if (transaction.is_gap) WarnOfMissingChanges("the history has a gap");
  return !transaction.is_gap;
}

bool Planner::WantsRows(const TableName& table, RowOp op) {
  if (table.schema != kOwnDatabase) return filter_.TakesRows(table, op);
  writes_ledger_ = writes_ledger_ || table == undo_ledger::Name();
  return false;
}

Status Planner::OnRow(const RowChange& change) {
  const std::uint64_t ordinal = rows_seen_[{change.table->name, change.op}]++;
  const TableDescription& table = descriptions_.Describe(change.table, transaction_.place);
  if (!table.definition && options_.source.is_mariadb() && LooksLikeSequence(change)) {
    plan_.warnings.insert(fmt::format("the sequence {} is not set back to its earlier value",
                                      change.table->name.ToString()));
    return Status::Ok();
  }
  TRY_ASSIGN(const bool matches, matcher_.Matches(table.named, change.before, change.after));
  if (!matches || IsOfEarlierUndo(change.table->name)) return Status::Ok();
  const Status taken = Take(change, table, ordinal);
  return taken.ok() ? taken : taken.In("cannot undo " + transaction_.ToString());
}

Status Planner::Take(const RowChange& change, const TableDescription& table,
                     std::uint64_t ordinal) {
  TRY_ASSIGN(const Writer* const writer, WriterFor(table));
  const RowSql& sql = writer->sql;
  TRY(CheckWhole(change, sql));
  const bool is_update = change.op == RowOp::kUpdate;
  if (is_update && sql.SameValues(change.before, change.after)) return Status::Ok();

  UndoneTable& undone =
      plan_.tables
          .try_emplace(change.table->name, UndoneTable{table.definition, transaction_.place})
          .first->second;
  undone.last = transaction_.place;
  undone.ops.insert(change.op);
  undone.is_overwritten = options_.overwrites && sql.has_key();
  if (!sql.has_key() || (is_update && !sql.SameKey(change.before, change.after)))
    AskForLedger(change.table->name, undone);

  TRY_ASSIGN(Reversal reversal, Reversal::Of(change, sql, writer->options));
  reversal.transaction = NameOfTransaction();
  reversal.id = IdOf(change, ordinal);
  reversal.subject += fmt::format(", {} in {}", NameOf(change.op), reversal.transaction);
  reversal.cascades = writer->cascades.RunBackwardsFor(change);
  writer->cascades.Warn(change, plan_.warnings);
  if (options_.source.IsMySql(90600))
    writer->cascades.WarnOfFilter(change, filter_, plan_.warnings);
  return plan_.Add(reversal);
}

Result<const Planner::Writer*> Planner::WriterFor(const TableDescription& table) {
  const TableName& name = table.named->name;
  const auto known = writers_.find(name);
  if (known != writers_.end() && known->second.map == table.named) return &known->second;
  if (!table.definition) return RefuseUnknown(table, options_);
  TRY_ASSIGN(RowSql sql, RowSql::Make(table.named, table.definition.get(), options_.server));
  Writer writer{table.named, std::move(sql),
                Cascades(*table.definition, schemas_.CascadesFrom(name, transaction_.place))};
  writer.options = {.overwrites = options_.overwrites,
                    .has_triggers = !schemas_.TriggersOn(name).empty(),
                    .cascading_fields = writer.cascades.CascadingFields()};
  return &writers_.insert_or_assign(name, std::move(writer)).first->second;
}

// The ledger is of no use for rows that do not commit together with it.
void Planner::AskForLedger(const TableName& name, UndoneTable& table) {
  table.needs_ledger = table.can_roll_back();
  if (table.needs_ledger) return;
  plan_.warnings.insert(
      fmt::format("do not run this undo twice: a second run could change the wrong rows in {}",
                  name.ToString()));
}

// A second run over an open range meets the first run's transaction. Undoing that would bring back
// changes that the ledger then passes over.
bool Planner::IsOfEarlierUndo(const TableName& table) const {
  if (!writes_ledger_) return false;
  const auto found = plan_.tables.find(table);
  return found != plan_.tables.end() && found->second.needs_ledger &&
         found->second.first != transaction_.place;
}

std::string Planner::NameOfTransaction() const {
  return transaction_.gtid ? transaction_.gtid->ToString() : transaction_.start.ToString();
}

// The same whatever the filter is. The time is in it since RESET MASTER has GTIDs used again.
std::string Planner::IdOf(const RowChange& change, std::uint64_t ordinal) const {
  constexpr std::size_t kIdBytes = 16;
  const auto second = std::chrono::floor<std::chrono::seconds>(transaction_.time);
  const std::string digest =
      Sha256(fmt::format("{} {} {} {} {}", NameOfTransaction(), second.time_since_epoch().count(),
                         NameOf(change.op), ordinal, change.table->name.ToString()));
  return ToHex(Bytes(digest).substr(0, kIdBytes));
}

Status Planner::OnDdl(const Statement& statement) {
  return filter_.TakesStatement(statement) ? CheckMatchingDdl(statement, transaction_, plan_)
                                           : Status::Ok();
}

Status Planner::OnRowsAsStatement(const Statement& statement) {
  if (!filter_.TakesStatement(statement) || IsOnSystemTables(statement)) return Status::Ok();
  return Status(kLoggedAsStatement,
                fmt::format("cannot undo {}: it was logged as a statement, so the binlog lacks the "
                            "rows that it changed: {}. Leave the statement out with the filters, "
                            "or restore a backup and replay it up to this transaction. To make "
                            "future changes undoable, set binlog_format = ROW on the source",
                            transaction_.ToString(), statement.Excerpt()));
}

// It matters only to a range that has begun.
void Planner::WarnOfMissingChanges(std::string_view cause) const {
  if (!filter_.since && !filter_.gtids && plan_.size() == 0) return;
  options_.log.Warning(
      fmt::format("changes are missing from the stored binlogs at {}, and cannot be undone: {}",
                  transaction_.ToString(), cause));
}

Result<UndoPlan> Planner::Finish() && {
  TRY(matcher_.CheckApplied());
  if (plan_.size() == 0) {
    return Status::NotFound(
        "no changed row matches, so there is nothing to undo. Try out the filters with `binrelay "
        "find`");
  }
  return std::move(plan_);
}

}  // namespace

Result<UndoPlan> PlanUndo(const StoredHistory& history, const UndoOptions& options) {
  const HistorySearch& search = history.search;
  Planner planner(search.filter(), history.schemas, options);
  TRY(search.ForEachRun(
      [&](const HistorySearch::Run& run) { return search.Read(run, planner, planner); }));
  TRY_ASSIGN(UndoPlan plan, std::move(planner).Finish());
  TRY(CheckDdlOnTables(history, plan));
  if (options.has_target) TRY(WarnOfUncheckedMembers(history, plan));
  for (const auto& [name, table] : plan.tables) {
    WarnOfTriggers(name, table, history.schemas.TriggersOn(name), plan.warnings);
    WarnOfEngine(name, table.definition->engine, plan.warnings);
  }
  return plan;
}

}  // namespace binrelay
