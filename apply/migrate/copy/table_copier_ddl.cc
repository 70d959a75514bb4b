// The stream's statements, where they meet a copy.

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "apply/migrate/copy/binlog_window.h"
#include "apply/migrate/copy/table_copier.h"
#include "apply/migrate/import/reasons.h"
#include "apply/migrate/programs/functions.h"
#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"
#include "base/text.h"

namespace binrelay {
namespace {

bool AltersTable(const Statement& statement) {
  using enum StatementKind;
  return statement.kind == kAlterTable || statement.kind == kCreateIndex ||
         statement.kind == kDropIndex;
}

// Whether the target may get there by a CREATE, though not by an ALTER. TiDB has many errors for
// that. One of MySQL's rather means that its table is not what binrelay takes it for.
bool IsBeyondAlter(const Status& error, const Target& target) {
  constexpr std::uint16_t kDatabaseDenied = 1044, kTableDenied = 1142, kNoPrivilege = 1227;
  if (error.Is(kUnfaithfulDdl) || error.Is(kUnsupportedDefinition)) return true;
  const std::uint16_t number = error.server_errno();
  return target.dialect().ddl_traits().is_tidb && error.code() == Status::Code::kServer &&
         target.Classify(error) != ErrorClass::kRetryable && number != kDatabaseDenied &&
         number != kTableDenied && number != kNoPrivilege;
}

}  // namespace

std::vector<TableName> TableCopier::TablesChangedBy(const Statement& statement) const {
  std::vector<TableName> changed;
  if (tables_.empty() || (!ChangesTables(statement) && statement.kind != StatementKind::kRows))
    return changed;
  for (const NamedObject& object : statement.objects) {
    const TableName& name = object.name;
    for (auto next = tables_.lower_bound(name);
         next != tables_.end() && next->first.schema == name.schema; ++next) {
      if (!name.table.empty() && next->first != name) break;
      changed.push_back(next->first);
    }
  }
  return changed;
}

// What is copied may be from before the statement or after it. An empty table is right for both.
Status TableCopier::BeforeStatement(const Statement& statement) {
  const std::vector<TableName> tables = TablesChangedBy(statement);
  const auto& partitions = statement.syntax->partition_change;
  if (!tables.empty() && partitions && partitions->verb == schema::PartitionClause::Verb::kExchange)
    TRY(EmptyForDdl(statement,
                    "EXCHANGE PARTITION swaps its rows with a table that is being copied"));
  for (const TableName& table : tables) {
    TRY(context_.settle());
    if (tables_.at(table).rows > 0 || (round_ && plan_.tables.contains(table))) {
      context_.log.Info(fmt::format("the copy of {} starts over, since the source ran {}",
                                    table.ToString(), statement.Excerpt()));
    }
    memory_->failures.erase(table);
    TRY(Restart(table));
  }
  return Status::Ok();
}

Status TableCopier::AfterStatement(const Statement& statement) {
  using enum StatementKind;
  if (!is_active_ || statement.kind >= kCreateView) return Status::Ok();
  needs_review_ = true;
  const std::vector<NamedObject>& objects = statement.objects;
  for (const TableName& table : TablesChangedBy(statement)) {
    if (!tables_.contains(table)) continue;
    tables_.at(table).is_recreating = false;
    if (AltersTable(statement) || statement.kind == kRenameTable ||
        statement.kind == kTruncateTable) {
      Rename(table, table);  // That saves it.
    } else {
      Forget(table);  // It is gone, or new and so empty on both sides.
    }
  }
  if (statement.kind == kRenameTable || (AltersTable(statement) && statement.syntax->new_name)) {
    for (std::size_t i = 0; i + 1 < objects.size(); i += 2)
      Rename(objects[i].name, objects[i + 1].name);
  }
  return Status::Ok();
}

void TableCopier::Forget(const TableName& table) {
  tables_.erase(table);
  unsaved_.push_back(copies_.Removing(table));
}

// A shard that an online schema change swaps out has its ghost take its place, and its rows.
void TableCopier::Rename(const TableName& from, const TableName& to) {
  if (!tables_.contains(from) || (from != to && rules_.IsGhostOfShard(to))) return;
  CopyRecord record = tables_.at(from);
  Forget(from);
  if (!importer_.WantsRowsOf(to)) return;
  record.table = to;
  record.destination = rules_.Destination(to);
  if (!record.is_staged() && from != to && rules_.MayShare(to)) record.stage = NewStageName();
  std::ranges::move(copies_.Writing(record), std::back_inserter(unsaved_));
  done_.erase(to);
  tables_[to] = std::move(record);
}

Result<Copier::Omission> TableCopier::RunDdl(const Statement& statement,
                                             TransactionProgress& progress, const DdlRun& run) {
  using enum StatementKind;
  if (AltersTable(statement)) return RunAlter(WithoutChecksOnCopies(statement), progress, run);
  const auto is_left_out = [this](const NamedObject& object) {
    return left_out_views_.contains(object.name);
  };
  const std::vector<NamedObject>& objects = statement.objects;
  if (statement.kind == kRenameTable && objects.size() == 2 && is_left_out(objects.front())) {
    TRY_ASSIGN(const ObjectKind kind,
               KindOf(context_.target.control(), rules_.Destination(objects.front().name)));
    if (kind == ObjectKind::kNone)
      return LeaveOut(statement,
                      Status::NotFound("the view was already left out under its old name"));
  }
  if (statement.kind == kDropView && std::ranges::any_of(objects, is_left_out)) {
    std::vector<std::string> names;
    names.reserve(objects.size());
    for (const NamedObject& object : objects) names.push_back(QuoteName(object.name));
    TRY_ASSIGN(const Statement lenient,
               statement.WithUtf8Text("DROP VIEW IF EXISTS " + Join(names, ", ")));
    return run(lenient);
  }
  const bool defines_view = statement.kind == kCreateView || statement.kind == kAlterView;
  Result<Omission> outcome = defines_view ? RunViewDdl(statement, run) : run(statement);
  if (!outcome.status().Is(kPartlyIncluded) || !applied_) return outcome;
  return outcome.status().Then(
      "A newly included table counts as excluded until its copy begins. If that is the cause, drop "
      "the statement's other tables on the target, and run binrelay apply recopy for them");
}

// A parent in copy lacks rows, against which the source has checked its child already.
Statement TableCopier::WithoutChecksOnCopies(Statement alter) const {
  const auto is_in_copy = [this](const schema::Reference& reference) {
    return tables_.contains(reference.table.name);
  };
  if (neighbours_.contains(alter.objects.front().name) ||
      std::ranges::any_of(alter.syntax->references, is_in_copy))
    alter.event.checks_foreign_keys = false;
  return alter;
}

Result<Copier::Omission> TableCopier::RunViewDdl(const Statement& statement, const DdlRun& run) {
  constexpr std::uint16_t kNoSuchFunction = 1305;
  Result<Omission> outcome = run(statement);
  if (outcome.status().server_errno() == kNoSuchFunction) {
    Result<SourceReader> source = OpenSource();
    if (!source.ok()) return outcome;
    TRY(InstallFunctions(*source, context_.target, rules_, context_.options.name, context_.log));
    outcome = run(statement);
  }
  if (outcome.ok() || context_.target.Classify(outcome.status()) == ErrorClass::kRetryable)
    return outcome;
  const auto needs_left_out = [this](const schema::Reference& reference) {
    return left_out_views_.contains(reference.table.name);
  };
  // One that is made during a first snapshot could as well have been there before it.
  const bool may_leave_out = import_ != ImportRecord::Phase::kDone ||
                             left_out_views_.contains(statement.objects.front().name) ||
                             std::ranges::any_of(statement.syntax->references, needs_left_out);
  return may_leave_out ? LeaveOut(statement, outcome.status()) : outcome;
}

Result<Copier::Omission> TableCopier::LeaveOut(const Statement& statement, const Status& why) {
  const TableName& view = statement.objects.back().name;
  TRY(importer_.LeaveOutView(view, why));
  left_out_views_.insert(view);
  TRY(context_.schema.Follow(statement, false));
  return "failed view";
}

// The statement is tried on the emptied table first, which keeps whatever the user has changed
// there.
Result<Copier::Omission> TableCopier::RunAlter(const Statement& statement,
                                               TransactionProgress& progress, const DdlRun& run) {
  const TableName& table = statement.objects.front().name;
  const bool recopies = context_.options.target.recopies_unfaithful_ddl;
  if (!tables_.contains(table) || !tables_.at(table).is_recreating) {
    Result<Omission> outcome = run(statement);
    if (!IsBeyondAlter(outcome.status(), context_.target)) return outcome;
    if (!recopies && !(tables_.contains(table) && tables_.at(table).may_recreate)) return outcome;
    const Status possible = context_.schema.CheckCanRecreate(statement);
    if (!possible.ok() && context_.target.Classify(possible) == ErrorClass::kRetryable)
      return possible;
    if (!possible.ok())
      return outcome.status().Then("Dropping and recreating the table would fail too: " +
                                   possible.ToString());
    const Status emptied = EmptyForDdl(statement, outcome.status().ToString());
    if (emptied.Is(kCannotRecopy) || emptied.Is(kSourceLockDenied))
      return outcome.status().Then(emptied.ToString());
    TRY(emptied);
    outcome = run(statement);
    if (!IsBeyondAlter(outcome.status(), context_.target)) return outcome;
    if (!targets_.CheckIsMirror(table).ok() || tables_.at(table).is_staged()) return outcome;
    tables_.at(table).is_recreating = true;
    TRY(copies_.Write({tables_.at(table)}));
  }
  TRY(context_.schema.Recreate(statement, progress));
  return std::nullopt;
}

Status TableCopier::EmptyForDdl(const Statement& statement, const std::string& why) {
  std::vector<SourceObject> tables;
  for (const NamedObject& object : statement.objects) {
    const bool is_new_name =
        object.name != statement.objects.front().name && statement.syntax->new_name;
    if (!is_new_name && !tables_.contains(object.name)) tables.push_back({.name = object.name});
  }
  if (tables.empty()) return Status::Ok();
  TRY(context_.settle());
  TRY_ASSIGN(SourceReader source, OpenSource());
  TRY_ASSIGN(const std::vector<SourceObject> objects, source.ListObjects());
  for (SourceObject& table : tables) {
    const auto listed = std::ranges::find(objects, table.name, &SourceObject::name);
    if (listed != objects.end()) table = *listed;
  }
  // The table itself may have another name by now.
  if (std::ranges::count(objects, tables.front().name.schema,
                         [](const SourceObject& each) { return each.name.schema; }) == 0) {
    return {
        kCannotRecopy,
        fmt::format(
            "{} cannot be copied again, since the source's account does not see the database {}",
            tables.front().name.ToString(), tables.front().name.schema)};
  }
  TRY(PutInCopy(tables, objects));
  context_.log.Warning(fmt::format("copying {} again: {}", tables.front().name.ToString(), why));
  Report(CopyStatus::Phase::kWaiting);
  return Status::Ok();
}

}  // namespace binrelay
