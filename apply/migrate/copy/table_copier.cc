#include "apply/migrate/copy/table_copier.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apply/migrate/import/reasons.h"

namespace binrelay {

Copier::Factory TableCopier::NewFactory() {
  return [memory = std::make_shared<Memory>()](Context context) {
    return std::make_unique<TableCopier>(std::move(context), memory);
  };
}

TableCopier::TableCopier(Context context, std::shared_ptr<Memory> memory)
    : context_(std::move(context)),
      memory_(std::move(memory)),
      rules_(context_.schema.rules()),
      ledger_(context_.target.control(), context_.options.name),
      copies_(context_.target, context_.checkpoint),
      importer_(context_.target, context_.schema, rules_, ledger_),
      targets_(context_, copies_, ledger_, importer_),
      indexes_(context_.target, context_.options, context_.checkpoint.origin(), context_.log) {}

Status TableCopier::BeginSnapshot() { return ledger_.StartAnew({ImportRecord::Phase::kDefining}); }

Status TableCopier::Load() {
  TRY_ASSIGN(const std::optional<ImportRecord> import, ledger_.ReadImport());
  if (import) import_ = import->phase;
  if (import_ == ImportRecord::Phase::kLoading)
    return Status(kLoadUnfinished, "waiting for binrelay load to finish");
  TRY_ASSIGN(left_out_views_, ledger_.ReadLeftOutViews());
  TRY(Reload());
  TRY_ASSIGN(is_active_, HasTablesInCopy(context_.target.control(), context_.options.name));
  is_active_ = is_active_ || import_ != ImportRecord::Phase::kDone;
  Report(CopyStatus::Phase::kWaiting);
  return Status::Ok();
}

Status TableCopier::Reload() {
  TRY_ASSIGN(CopyRecords records, copies_.FenceAll());
  tables_.clear();
  done_.clear();
  records.erase(TableName());
  for (auto& [name, record] : records)
    (record.phase == Phase::kDone ? done_ : tables_)[name] = std::move(record);
  return Status::Ok();
}

// Finishes what an earlier attempt was in the middle of.
Status TableCopier::Tidy() {
  for (auto& [name, record] : CopyRecords(tables_)) {
    const bool is_excluded = !rules_.Includes(name) && record.phase != Phase::kMoving;
    const bool is_stale = record.phase == Phase::kStale || record.phase == Phase::kMixed;
    if (is_stale && (record.is_being_defined || !is_excluded)) TRY(targets_.Empty(record));
    tables_[name] = record;
    if (record.is_being_defined) {
      TRY(targets_.Undefine(record));
      tables_.erase(name);
    } else if (is_excluded) {
      context_.log.Warning(name.ToString() + " is excluded now, so its copy stays unfinished");
      TRY(targets_.DropStage(record));
      TRY(copies_.Remove(name));
      tables_.erase(name);
    } else if (rules_.Destination(name) != record.destination) {
      return {kRulesChanged, fmt::format("{} is being copied to {}, but its route has changed. "
                                         "Restore the old route, and restart",
                                         name.ToString(), record.destination.ToString())};
    }
  }
  return Status::Ok();
}

Status TableCopier::Start(const ChangeStream& stream, bool is_exact) {
  TRY(BuildIndexes());  // Those that an earlier attempt has left, before the stream brings any DDL.
  if (is_active_)
    graph_ = std::make_shared<const ForeignKeyGraph>(context_.schema.catalogue(), rules_);
  TRY(MoveStages());
  TRY(ReviewRules(stream.bookmark()));
  if (!is_active_) return Status::Ok();
  if (context_.options.target.delay)
    context_.log.Warning(
        "tables are being copied, so the delay does not apply until the copy is done");
  graph_ = std::make_shared<const ForeignKeyGraph>(context_.schema.catalogue(), rules_);
  if (is_exact) TRY(Admit(stream));
  TRY(Detach(std::exchange(memory_->to_detach, {}), stream.bookmark()));
  return Review(stream);
}

Status TableCopier::Restart(const TableName& table) {
  if (round_) {
    plan_.tables.erase(table);
    for (CopyJob& job : round_->jobs()) {
      if (job.record.table == table) job.is_dropped = true;
    }
  }
  CopyRecord& record = tables_.at(table);
  if (record.phase == Phase::kEmpty && !(round_ && round_->is_started()))
    return targets_.DropStage(record);
  TRY_ASSIGN(record, copies_.Fence(table));
  return targets_.Empty(record);
}

// A live table goes into copy with all its rows, and so has only to catch up.
Status TableCopier::Detach(const std::set<TableName>& tables, const Bookmark& position) {
  std::vector<CopyRecord> records;
  for (const TableName& table : tables) {
    if (tables_.contains(table) || !importer_.WantsRowsOf(table)) continue;
    const Status allowed = targets_.CheckNotFiltered(table, {"update", "delete"});
    TRY(allowed.Then(
        "A foreign key links this table to one that is being copied, so some of its rows must be "
        "read again. Exclude one of the two tables, or remove the filter until the copy is done"));
    context_.log.Info(table.ToString() +
                      " waits for the copy of another table, to which a foreign key links it");
    records.push_back({.table = table,
                       .destination = rules_.Destination(table),
                       .phase = Phase::kFilling,
                       .owns_all_rows = true,
                       .position = position});
  }
  if (records.empty()) return Status::Ok();
  TRY(copies_.Write(records));
  for (CopyRecord& record : records) {
    done_.erase(record.table);
    tables_[record.table] = record;
  }
  return Status::Ok();
}

// After any change of the model, or of which tables are in copy.
Status TableCopier::Review(const ChangeStream& stream) {
  needs_review_ = false;
  TRY(context_.settle());
  if (tables_.empty() && !applied_) return End();
  is_active_ = true;
  graph_ = std::make_shared<const ForeignKeyGraph>(context_.schema.catalogue(), rules_);
  std::set<TableName> names;
  for (const auto& [name, record] : tables_) names.insert(name);
  TRY(Detach(graph_->CascadeDescendants(names), stream.bookmark()));
  TRY(NoteMissedCascades());

  neighbours_.clear();
  oldest_needed_.reset();
  for (const auto& [name, record] : tables_) {
    for (const auto* link : graph_->ToParentsOf(name)) neighbours_.insert(link->parent);
    for (const auto* link : graph_->ToChildrenOf(name)) neighbours_.insert(link->child);
    if (record.phase == Phase::kFilling) Need(record.position);
  }
  // A round that is under way may have a position that `tables_` does not show yet.
  if (round_ && round_->is_started()) Need(round_->position());
  return Status::Ok();
}

// The target runs no cascade from a parent in copy. A round sees to its own tables.
Status TableCopier::NoteMissedCascades() {
  std::vector<CopyRecord> changed;
  for (auto& [name, record] : tables_) {
    const bool is_in_round = round_ && round_->is_started() && plan_.tables.contains(name);
    if (!record.follows_cascades || is_in_round || AreParentsLive(name, {})) continue;
    record.follows_cascades = false;
    changed.push_back(record);
  }
  return changed.empty() ? Status::Ok() : copies_.Write(changed);
}

void TableCopier::Need(const Bookmark& position) {
  for (const auto& file : context_.feed.view.Get()->Named(position.position.file)) {
    if (file->epoch().token != position.epoch_token) continue;
    const SegmentId needed = OldestWithRowsFor(*file);
    oldest_needed_ = std::min(needed, oldest_needed_.value_or(needed));
  }
}

Status TableCopier::End() {
  round_.reset();  // DDL may have taken all its tables.
  TRY(BuildIndexes());
  std::vector<SqlStatement> more;
  if (import_ != ImportRecord::Phase::kDone)
    more.push_back(ledger_.Writing({import_ = ImportRecord::Phase::kDone}));
  TRY(copies_.RemoveAll(more));
  if (!done_.empty()) context_.log.Info("the copy is done");
  goal_.reset();
  done_.clear();
  neighbours_.clear();
  oldest_needed_.reset();
  last_round_time_ = Duration::max();
  rounds_of_catching_up_ = 0;
  obstacle_ = Status::Ok();
  is_active_ = false;
  Report(CopyStatus::Phase::kWaiting);
  return Status::Ok();
}

Copier::RowFate TableCopier::FateOf(const RowChange& change) const {
  const TableName& table = change.table->name;
  if (tables_.contains(table)) return RowFate::kLeftToCopy;
  if (!neighbours_.contains(table)) return RowFate::kApplied;
  const auto is_fired = [&change](const auto* link) { return link->IsFiredBy(change); };
  return std::ranges::any_of(graph_->ToChildrenOf(table), is_fired) ? RowFate::kApplied
                                                                    : RowFate::kUnchecked;
}

// A row that sets off a cascade is checked, and may then meet the stale or missing rows of a copy.
bool TableCopier::Excuses(const Status& error, const TableName& table) {
  constexpr auto kForeignKeyErrors =
      std::to_array<std::uint16_t>({1216, 1217, 1451, 1452, 1761, 1762});
  if (neighbours_.empty() || std::ranges::count(kForeignKeyErrors, error.server_errno()) == 0)
    return false;
  std::set<TableName> reached = graph_->CascadeDescendants({table});
  reached.insert(table);
  if (std::ranges::none_of(reached,
                           [this](const auto& each) { return neighbours_.contains(each); }))
    return false;
  memory_->to_detach.insert(table);
  return true;
}

Endpoint TableCopier::SourceEndpoint() const {
  const Endpoint& configured = context_.migration.sources.at(context_.options.name);
  const Address followed = context_.feed.source_address();
  return followed.host.empty() ? configured : configured.At(followed);
}

Result<SourceReader> TableCopier::OpenSource() {
  Result<SourceReader> source = SourceReader::Open(waiter(), SourceEndpoint());
  TRY(source.status().In("the source"));
  return source;
}

void TableCopier::Report(CopyStatus::Phase phase) {
  next_report_ = waiter().loop().Now() + std::chrono::milliseconds(200);
  if (!is_active_) return context_.reporter.SetCopy(nullptr);
  auto status = std::make_shared<CopyStatus>(
      CopyStatus{phase, import_ != ImportRecord::Phase::kDone, obstacle_});
  std::map<TableName, std::uint64_t> new_rows;
  std::uint64_t all_new_rows = 0;
  for (std::size_t i = 0; round_ && i < round_->jobs().size(); ++i) {
    const CopyJob& job = round_->jobs()[i];
    all_new_rows += job.new_rows;
    if (!job.is_dropped) new_rows[job.record.table] = job.new_rows;
  }
  for (const CopyRecords* records : {&tables_, &done_}) {
    for (const auto& [name, record] : *records) {
      const std::uint64_t rows = record.rows + new_rows[name];
      const bool is_counted = record.is_complete() || record.phase >= Phase::kStaged;
      status->tables.push_back({name, rows,
                                is_counted ? rows : std::max(rows, record.estimated_rows),
                                records == &done_});
    }
  }
  if (all_new_rows > 0) {
    const std::uint64_t left =
        status->Total(&CopyStatus::Table::estimated_rows) - status->Total(&CopyStatus::Table::rows);
    const double share = static_cast<double>(left) / static_cast<double>(all_new_rows);
    status->time_left =
        std::chrono::duration_cast<Duration>((waiter().loop().Now() - round_start_) * share);
  }
  context_.reporter.SetCopy(std::move(status));
}

}  // namespace binrelay
