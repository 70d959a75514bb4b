#include "apply/migrate/import/snapshot_undo.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "apply/dialect/fingerprint.h"
#include "apply/migrate/import/importer.h"
#include "apply/migrate/import/reasons.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/checksum.h"
#include "base/text.h"

namespace binrelay {
namespace {

class SnapshotUndo {
 public:
  SnapshotUndo(const InitialCopy::Context& context, ImportLedger& ledger)
      : context_(context), session_(context.target.control()), ledger_(ledger) {}

  Status Run() {
    TRY_ASSIGN(const std::vector<CopyRecord> copies, ledger_.ReadCopies(context_.schema.rules()));
    for (const CopyRecord& copy : copies) {
      TRY(RemoveRows(copy));
      TRY(DropIfOwn(copy));
      TRY(session_.Execute(ledger_.RemovalOfCopy(copy.table)));
    }
    return Status::Ok();
  }

 private:
  // The sources of one configuration make their tables together.
  bool IsStranger(const std::string& owner) const {
    return !context_.migration.sources.contains(owner);
  }

  Status RemoveRows(const CopyRecord& copy) {
    if (!copy.stage.table.empty()) {
      TRY_ASSIGN(const ObjectKind stage, KindOf(session_, copy.stage));
      if (stage != ObjectKind::kNone)
        return session_.Execute("DROP TABLE " + QuoteName(copy.stage));
    }
    const bool is_counted = copy.method == CopyRecord::Method::kDirect;
    if (is_counted ? copy.rows == 0 : copy.method != CopyRecord::Method::kUncounted) {
      return Status::Ok();
    }
    const Result<bool> has_rows = HasRows(session_, copy.destination);
    if (IsMissing(has_rows.status()) || (has_rows.ok() && !*has_rows)) return Status::Ok();
    TRY(has_rows.status());

    TRY_ASSIGN(const std::set<std::string> owners, ledger_.ReadOwners());
    const bool is_alone = owners.size() == 1;
    if (!is_counted && !is_alone) return Mixed(copy);
    TRY_ASSIGN(const auto writer, context_.target.OpenWriter());
    TRY(writer->Execute("SET SESSION foreign_key_checks = 0"));
    return is_alone ? Truncate(*writer, copy) : DeleteAll(*writer, copy);
  }

  Status Truncate(ServerSession& writer, const CopyRecord& copy) {
    const std::string table = QuoteName(copy.destination);
    if (copy.method == CopyRecord::Method::kDirect) {
      TRY_ASSIGN(const ResultSet count,
                 writer.Query("SELECT COUNT(*) AS n FROM " + table, kEndlessPatience));
      if (ParseUnsigned(count.Text(0, "n")) != copy.rows) return Mixed(copy);
    }
    const OriginMarker& origin = context_.checkpoint.origin();
    TRY(origin.BeginDdl(writer));
    TRY(writer.Query("TRUNCATE TABLE " + table, kEndlessPatience).status());
    TRY(origin.EndDdl(writer));
    return writer.Execute("COMMIT");
  }

  // Another name's applier may add a row at any time, so the rows are counted as they are deleted.
  Status DeleteAll(ServerSession& writer, const CopyRecord& copy) {
    for (const std::string& sql : context_.target.dialect().Begin(false)) TRY(writer.Execute(sql));
    TRY(context_.checkpoint.origin().MarkRows(writer));
    TRY_ASSIGN(const ResultSet deleted,
               writer.Query("DELETE FROM " + QuoteName(copy.destination), kEndlessPatience));
    if (deleted.affected_rows != copy.rows) {
      TRY(writer.Query("ROLLBACK", kEndlessPatience).status());
      return Mixed(copy);
    }
    TRY(writer.Execute(ledger_.CountRows(copy.table, -static_cast<std::int64_t>(copy.rows)).sql));
    return writer.Execute("COMMIT");
  }

  Status Mixed(const CopyRecord& copy) const {
    return {kCopyMixed,
            fmt::format("{} has rows of a copy that was cut short, which cannot be told from rows "
                        "that others have put there. On the target, delete the rows that came from "
                        "this source's {}, and then run: {}",
                        copy.destination.ToString(), copy.table.ToString(),
                        ledger_.RemovalOfCopy(copy.table))};
  }

  // The source may have another definition by now.
  Status DropIfOwn(const CopyRecord& copy) {
    if (context_.schema.rules().Destination(copy.table) != copy.destination) return Status::Ok();
    TRY_ASSIGN(const bool may_drop, MayDrop(copy));
    if (!may_drop) return Status::Ok();
    TRY_ASSIGN(const Statement drop,
               ImportedStatement("DROP TABLE " + QuoteName(copy.table), "", Flavor::kMySql));
    TRY(context_.schema.Import(drop));
    TRY_ASSIGN(const ObjectKind left, KindOf(session_, copy.destination));
    return left == ObjectKind::kNone ? ledger_.ForgetTable(copy.destination) : Status::Ok();
  }

  Result<bool> MayDrop(const CopyRecord& copy) {
    TRY_ASSIGN(const std::string digest, DigestOfDefinition(session_, copy.destination));
    if (digest.empty()) return true;
    const auto is_stranger = [this](const std::string& owner) { return IsStranger(owner); };
    TRY_ASSIGN(const std::set<std::string> claimants, ledger_.ClaimantsOf(copy.destination));
    TRY_ASSIGN(std::vector<MadeTable> makers, ledger_.MakersOf(copy.destination));
    std::erase_if(makers, [this](const MadeTable& made) { return IsStranger(made.owner); });
    if (makers.empty() || std::ranges::any_of(claimants, is_stranger)) return false;

    // A shard only leaves a table that has others.
    if (ShardDirectory* const directory = context_.schema.directory()) {
      TRY_ASSIGN(const std::optional<Membership> found, directory->Find(copy.table));
      if (found && !found->state.ShardsBut(found->shard).empty()) return true;
    }
    TRY_ASSIGN(const bool has_rows, HasRows(session_, copy.destination));
    return !has_rows && std::ranges::any_of(makers, [&digest](const MadeTable& made) {
      return made.digest.empty() || made.digest == digest;
    });
  }

  const InitialCopy::Context& context_;
  ServerSession& session_;
  ImportLedger& ledger_;
};

}  // namespace

Status UndoSnapshot(const InitialCopy::Context& context, ImportLedger& ledger) {
  return SnapshotUndo(context, ledger).Run();
}

Result<std::string> DigestOfDefinition(ServerSession& session, const TableName& table) {
  TRY_ASSIGN(const std::string definition, DefinitionOf(session, table));
  return definition.empty() ? "" : fmt::format("{:016x}", Xxh3(definition));
}

}  // namespace binrelay
