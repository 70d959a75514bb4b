// Removing a copy's rows, and no others.

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/copy/applied_rules.h"
#include "apply/migrate/copy/copy_targets.h"
#include "apply/migrate/import/reasons.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

Status CannotRecopy(const TableName& table, const std::string& why) {
  return {kCannotRecopy, fmt::format("{} cannot be copied again, since {}", table.ToString(), why)};
}

}  // namespace

Status CopyTargets::Empty(CopyRecord& record) {
  using Phase = CopyRecord::Phase;
  if (record.phase == Phase::kMixed) {
    if (!record.remaining.empty()) return Mixed(record);
    record.stage = NewStageName();  // The operator has left the others' rows there.
  } else {
    record.phase = Phase::kStale;
    record.remaining.clear();
    TRY(copies_.Write({record}));
    const Status removed = record.is_staged() ? DropStage(record) : RemoveRows(record);
    if (removed.Is(kCopyMixed)) {
      record.phase = Phase::kMixed;
      record.remaining = {KeyRange()};
      TRY(copies_.Write({record}));
    }
    TRY(removed);
  }
  record.phase = Phase::kEmpty;
  record.rows = 0;
  record.owns_all_rows = record.follows_cascades = false;
  return copies_.Write({record});
}

Status CopyTargets::RemoveRows(const CopyRecord& record) {
  const Result<bool> has_rows = HasRows(session_, record.destination);
  if (IsMissing(has_rows.status()) || (has_rows.ok() && !*has_rows)) return Status::Ok();
  TRY(has_rows.status());
  TRY_ASSIGN(const std::set<std::string> owners, ledger_.ReadOwners());
  TRY_ASSIGN(const auto writer, context_.target.OpenWriter());
  TRY(writer->Execute("SET SESSION foreign_key_checks = 0"));
  if (!record.owns_all_rows && owners.size() > 1) return DeleteAll(*writer, record);
  if (record.owns_all_rows && !record.is_being_defined) TRY(CheckIsMirror(record.table));
  return Truncate(*writer, record);
}

Status CopyTargets::Truncate(ServerSession& writer, const CopyRecord& record) {
  const std::string table = QuoteName(record.destination);
  if (!record.owns_all_rows) {
    TRY_ASSIGN(const ResultSet count,
               writer.Query("SELECT COUNT(*) AS n FROM " + table, kEndlessPatience));
    if (ParseUnsigned(count.Text(0, "n")) > record.rows) return Mixed(record);
  }
  const OriginMarker& origin = context_.checkpoint.origin();
  TRY(origin.BeginDdl(writer));
  TRY(writer.Query("TRUNCATE TABLE " + table, kEndlessPatience).status());
  TRY(origin.EndDdl(writer));
  return writer.Execute("COMMIT");
}

// Another name's applier may add a row at any time, so the rows are counted as they are deleted.
Status CopyTargets::DeleteAll(ServerSession& writer, const CopyRecord& record) {
  TRY(context_.target.Begin(writer));
  TRY(context_.checkpoint.origin().MarkRows(writer));
  TRY_ASSIGN(const ResultSet deleted,
             writer.Query("DELETE FROM " + QuoteName(record.destination), kEndlessPatience));
  if (deleted.affected_rows > record.rows) {
    TRY(writer.Query("ROLLBACK", kEndlessPatience).status());
    return Mixed(record);
  }
  CopyRecord emptied = record;
  emptied.rows = 0;
  for (const SqlStatement& statement : copies_.Writing(emptied)) TRY(writer.Execute(statement.sql));
  return writer.Execute("COMMIT");
}

Status CopyTargets::Mixed(const CopyRecord& record) const {
  return {kCopyMixed,
          fmt::format("the copy into {} must start over, but its rows cannot be told from rows "
                      "that others have written to that table. On the target, delete the rows that "
                      "came from this source's {}, and then run: {}",
                      record.destination.ToString(), record.table.ToString(),
                      copies_.RemovalOfRanges(record.table))};
}

// What a first snapshot leaves is the source's state in any case.
Status CopyTargets::CheckNotFiltered(const TableName& table,
                                     const std::vector<std::string_view>& kinds) {
  for (const std::string_view kind : kinds) {
    if (!rules_.Ignores(table, kind)) continue;
    TRY_ASSIGN(const std::optional<ImportRecord> import, ledger_.ReadImport());
    if (import && import->phase != ImportRecord::Phase::kDone) break;
    return CannotRecopy(
        table,
        fmt::format(
            "a filter ignores its {} statements, so the target is meant to differ from the source",
            kind));
  }
  return Status::Ok();
}

Status CopyTargets::CheckIsMirror(const TableName& table) {
  const auto refuse = [&table](const std::string& why) { return CannotRecopy(table, why); };
  TRY(CheckNotFiltered(table, {"insert", "update", "delete", "truncate table"}));
  const TableName destination = rules_.Destination(table);
  if (ShardDirectory* const directory = context_.schema.directory()) {
    TRY_ASSIGN(const std::optional<Membership> found, directory->Join(table));
    if (found && !found->is_alone())
      return refuse("its rows cannot be told from the rows of other shards in " +
                    destination.ToString());
  }
  const Result<bool> has_rows = HasRows(session_, destination);
  if (IsMissing(has_rows.status()) || (has_rows.ok() && !*has_rows)) return Status::Ok();
  TRY(has_rows.status());
  TRY_ASSIGN(const std::set<std::string> others, OtherWritersOf(destination));
  if (others.empty()) return Status::Ok();
  return refuse(fmt::format(
      "the applier '{}' may have rows in {} too. If it has none, empty that table first",
      *others.begin(), destination.ToString()));
}

Status CopyTargets::CheckHasColumns(const TableName& table) {
  const schema::TablePointer model = context_.schema.catalogue().Find(table);
  if (!model || !model->has_definition()) return Status::Ok();
  TRY_ASSIGN(const TargetTable there, TargetTable::Describe(session_, rules_.Destination(table)));
  for (const schema::Column& column : model->columns) {
    if (column.is_generated() || there.Find(column.name)) continue;
    return CannotRecopy(table, fmt::format("the target lacks its column {}. Drop the table on the "
                                           "target, and recopy will create it again",
                                           column.name));
  }
  return Status::Ok();
}

// Those that have imported rows into it, or have a table of that name on their own source and may
// include it.
Result<std::set<std::string>> CopyTargets::OtherWritersOf(const TableName& table) {
  TRY_ASSIGN(std::set<std::string> others, ledger_.ClaimantsOf(table));
  TRY_ASSIGN(const std::set<std::string> modellers, OwnersOfModelsWith(session_, table));
  for (const std::string& name : modellers) {
    TRY_ASSIGN(const std::optional<std::string> stored, ImportLedger(session_, name).ReadRules());
    const auto its = AppliedRules::Decode(stored.value_or(""), std::nullopt);
    if (!its || (its->Includes(table) && its->rules.Destination(table) == table))
      others.insert(name);
  }
  TRY_ASSIGN(const std::set<std::string> owners, ledger_.ReadOwners());
  std::erase_if(
      others, [&](const std::string& name) { return !IsStranger(name) || !owners.contains(name); });
  return others;
}

}  // namespace binrelay
