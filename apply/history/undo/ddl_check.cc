#include "apply/history/undo/ddl_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/history/undo/later_definition.h"
#include "apply/history/undo/reasons.h"
#include "apply/schema/names.h"
#include "apply/server/own_table.h"

namespace binrelay {
namespace {

using enum StatementKind;

bool AltersInPlace(StatementKind kind) {
  return kind == kAlterTable || kind == kCreateIndex || kind == kDropIndex;
}

// Whether a row of `then` means the same in `now`, which may have more columns.
bool KeepsColumns(const schema::Table& then, const schema::Table& now) {
  return std::ranges::all_of(then.columns, [&now](const schema::Column& column) {
    const schema::Column* const kept = schema::FindNamed(now.columns, column.name);
    return kept != nullptr && kept->type == column.type && kept->collation == column.collation &&
           kept->generation == column.generation && (kept->nullable || !column.nullable) &&
           (column.updates_itself || !kept->updates_itself);
  });
}

Status CheckRange(const TableName& name, const UndoneTable& table,
                  const std::vector<LoggedDdl>& inside) {
  for (const LoggedDdl& ddl : inside) {
    if (ddl.kind == kCreateTable && ddl.place <= table.first) continue;
    return Status(kUndoAcrossDdl,
                  fmt::format("cannot undo a range with DDL on {}: at {} it has {}. Choose a range "
                              "on one side of it with --since and --until, or with --gtid",
                              name.ToString(), ddl.position.ToString(), ddl.excerpt));
  }
  return Status::Ok();
}

Status CheckLater(const TableName& name, const UndoneTable& table,
                  const std::vector<LoggedDdl>& later, const StoredHistory& history) {
  auto obstacle = std::ranges::find_if_not(later, AltersInPlace, &LoggedDdl::kind);
  if (obstacle == later.end()) {
    TRY_ASSIGN(const schema::TablePointer now,
               DefinitionAfter(table.definition, later, history.reader, history.view));
    if (now && KeepsColumns(*table.definition, *now)) return Status::Ok();
    obstacle = later.begin();
  }
  return Status(kUndoAcrossDdl,
                fmt::format("cannot undo rows of {}, since DDL has changed the table since then: "
                            "at {} it has {}. To get these rows back, replay a backup up to them",
                            name.ToString(), obstacle->position.ToString(), obstacle->excerpt));
}

}  // namespace

Status CheckMatchingDdl(const Statement& statement, const SourceTransaction& transaction,
                        UndoPlan& plan) {
  const std::vector<NamedObject>& objects = statement.objects;
  if (!objects.empty() && objects.front().name.schema == kOwnDatabase) return Status::Ok();
  const StatementKind kind = statement.kind;
  if (AltersInPlace(kind) || kind == kDropTable || kind == kDropDatabase || kind == kRenameTable ||
      kind == kTruncateTable) {
    return Status(kUndoAcrossDdl,
                  fmt::format("cannot undo a range with DDL: {} has {}. Leave it out with the "
                              "filters. To undo DDL, replay a backup up to it",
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
    TRY(CheckLater(name, table, later, history));
    plan.warnings.insert(fmt::format(
        "{} has been altered since, at {}. In a row that is put back, new columns get defaults",
        name.ToString(), later.front().position.ToString()));
  }
  return Status::Ok();
}

}  // namespace binrelay
