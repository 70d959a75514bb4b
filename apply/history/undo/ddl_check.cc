#include "apply/history/undo/ddl_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/history/undo/column_fit.h"
#include "apply/history/undo/later_definition.h"
#include "apply/history/undo/reasons.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"

namespace binrelay {
namespace {

using enum StatementKind;

bool AltersInPlace(StatementKind kind) {
  return kind == kAlterTable || kind == kCreateIndex || kind == kDropIndex;
}

// Nothing shows that a change is harmless to text whose character set is not known.
std::optional<std::string> FindObstacle(const schema::Table& then, const schema::Table& now) {
  if (std::optional<std::string> misfit = FindMisfit(then, now)) return misfit;
  for (const schema::Column& column : then.columns) {
    const schema::Column& kept = *schema::FindNamed(now.columns, column.name);
    if (column.type.has_collation() && column.collation.empty() &&
        (kept.type != column.type || !kept.collation.empty())) {
      return fmt::format(
          "the column {} may have changed, and its earlier character set is not known",
          QuoteName(column.name));
    }
  }
  return std::nullopt;
}

Status CheckRange(const TableName& name, const UndoneTable& table,
                  const std::vector<LoggedDdl>& inside) {
  for (const LoggedDdl& ddl : inside) {
    if (ddl.kind == kCreateTable && ddl.place <= table.first) continue;
    return Status(
        kUndoAcrossDdl,
        fmt::format("cannot undo a range with DDL on {}: at {} the binlog has {}. Choose a range "
                    "entirely before or after that point, with --since and --until, or with --gtid",
                    name.ToString(), ddl.position.ToString(), ddl.excerpt));
  }
  return Status::Ok();
}

Status RefuseLater(const TableName& name, const LoggedDdl& ddl, std::string_view effect) {
  return Status(
      kUndoAcrossDdl,
      fmt::format(
          "cannot undo rows of {}, because later DDL has changed the table: at {} the binlog has "
          "{}, and {}. To get these rows back, restore a backup and replay it up to the mistake",
          name.ToString(), ddl.position.ToString(), ddl.excerpt, effect));
}

// Returns a warning. gh-ost and pt-online-schema-change rename an altered copy into the table's
// place, so after a rename it is the table with that name that counts.
Result<std::string> CheckLater(const TableName& name, const UndoneTable& table,
                               const std::vector<LoggedDdl>& later, const StoredHistory& history) {
  bool is_in_place = true;
  for (const LoggedDdl& ddl : later) {
    if (AltersInPlace(ddl.kind)) continue;
    if (ddl.kind != kRenameTable) return RefuseLater(name, ddl, "the table's rows may be gone");
    is_in_place = false;
  }
  schema::TablePointer now;
  if (is_in_place) {
    TRY_ASSIGN(now, DefinitionAfter(table.definition, later, history.reader, history.view));
  }
  const bool is_replaced = !now;
  if (is_replaced) {
    TRY_ASSIGN(const schema::Catalogue latest, LatestCatalogue(history));
    now = latest.Find(table.definition->name);
  }
  const LoggedDdl& first = later.front();
  if (!now || !now->has_definition())
    return RefuseLater(name, first, "no table of that name is known now");
  if (const auto obstacle = FindObstacle(*table.definition, *now))
    return RefuseLater(name, first, *obstacle);
  return fmt::format(
      "{} has been {} since these changes, at {}. {}When a deleted row is put back, any new "
      "columns get their default values",
      name.ToString(), is_replaced ? "replaced or altered" : "altered", first.position.ToString(),
      is_replaced ? "The undo changes the table that has this name now. " : "");
}

}  // namespace

Status CheckMatchingDdl(const Statement& statement, const SourceTransaction& transaction,
                        UndoPlan& plan) {
  const std::vector<NamedObject>& objects = statement.objects;
  if (!objects.empty() && objects.front().name.schema == kOwnDatabase) return Status::Ok();
  const StatementKind kind = statement.kind;
  if (AltersInPlace(kind) || kind == kDropTable || kind == kDropDatabase || kind == kRenameTable ||
      kind == kTruncateTable) {
    return Status(
        kUndoAcrossDdl,
        fmt::format("cannot undo a range with DDL: the transaction at {} has the statement {}. "
                    "Leave that statement out with the "
                    "filters. To undo DDL, restore a backup and replay it up to the statement",
                    transaction.ToString(), statement.Excerpt()));
  }
  if (kind != kAdministration) {
    plan.warnings.insert(
        fmt::format("the range has DDL of the kind \"{}\", which is not undone", NameOf(kind)));
  }
  return Status::Ok();
}

// Without --since, or with --gtid, the rows themselves say where the range lies.
Status CheckDdlOnTables(const StoredHistory& history, UndoPlan& plan) {
  const HistorySearch& search = history.search;
  const ChangeFilter& filter = search.filter();
  for (const auto& [name, table] : plan.tables) {
    const Place from = filter.since && !filter.gtids ? search.range().begin : table.first;
    const Place after_last{table.last.segment, table.last.offset + 1};
    const Place until = filter.gtids ? after_last : search.range().end;
    TRY(CheckRange(name, table, history.schemas.DdlOn(name, from, until)));

    const std::vector<LoggedDdl> later =
        history.schemas.DdlOn(name, until, history.view->EndPlace());
    if (later.empty()) continue;
    TRY_ASSIGN(std::string warning, CheckLater(name, table, later, history));
    plan.warnings.insert(std::move(warning));
  }
  return Status::Ok();
}

Status WarnOfUncheckedMembers(const StoredHistory& history, UndoPlan& plan) {
  const auto has_members = [](const schema::Column& column) {
    return !column.type.members.empty();
  };
  std::optional<schema::Catalogue> latest;
  for (const auto& [name, table] : plan.tables) {
    if (std::ranges::none_of(table.definition->columns, has_members)) continue;
    if (!latest) {
      TRY_ASSIGN(latest, LatestCatalogue(history));
    }
    const schema::TablePointer stored = latest->Find(table.definition->name);
    if (stored && stored->has_definition()) continue;
    plan.warnings.insert(
        fmt::format("only the target knows the definition of {}. If the members of its ENUM or SET "
                    "columns have been reordered since the end of the stored binlogs, the undo "
                    "writes wrong values to those columns",
                    name.ToString()));
  }
  return Status::Ok();
}

}  // namespace binrelay
