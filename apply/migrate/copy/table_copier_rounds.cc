// When a round begins, which tables it has, and what comes of it.

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/values/column_binding.h"
#include "apply/migrate/copy/binlog_window.h"
#include "apply/migrate/copy/table_copier.h"
#include "apply/migrate/import/reasons.h"

namespace binrelay {
namespace {

constexpr Duration kPauseAfterFailedRound = std::chrono::seconds(1);
// The stream waits for a last round once the one before took no longer, or there were that many.
constexpr Duration kShortRound = std::chrono::seconds(2);
constexpr int kMostRoundsOfCatchingUp = 5;
constexpr int kFailuresBeforeStop = 3;
// Tables without snapshots are locked and read a few at a time.
constexpr std::size_t kMostLockedTables = 100;
constexpr std::uint64_t kMostLockedRows = 100'000;
constexpr std::uint64_t kFewestRowsToDeferIndexes = 20'000;

// Nothing says how far a table without a key has got.
bool IsKeylessAndBegun(const CopyRecord& record) {
  return record.phase == CopyRecord::Phase::kFilling && !record.is_complete() && record.key.empty();
}

}  // namespace

Result<bool> TableCopier::Advance(const ChangeStream& stream) {
  while (is_active_) {
    if (needs_review_) {
      TRY(Review(stream));
      continue;
    }
    const Instant now = waiter().loop().Now();
    const bool is_at_work = round_ && round_->is_started();
    if (now >= next_report_) {
      Report(!is_at_work                ? CopyStatus::Phase::kWaiting
             : round_->is_catching_up() ? CopyStatus::Phase::kCatchingUp
                                        : CopyStatus::Phase::kCopying);
    }
    if (is_at_work && !round_->has_ended()) return !plan_.holds_stream;
    // The source is kept open no longer than need be, so the stream catches up first.
    if (!goal_) goal_ = context_.feed.view.Get()->EndPlace();
    if (stream.place() < *goal_) return true;
    if (!round_ && !definitions_ && now < memory_->next_round) return true;
    TRY(TakeNextStep(stream));
  }
  return true;
}

Status TableCopier::TakeNextStep(const ChangeStream& stream) {
  if (round_ && round_->is_started()) return EndRound(stream);
  if ((round_ || definitions_) && stream.place() != *goal_)
    return Status::Io(
        "the binlog position of the copy's snapshot was not found in the stored binlog");
  TRY(context_.settle());
  if (round_) return StartRound(stream);
  goal_.reset();
  if (definitions_) return Introduce(*std::exchange(definitions_, std::nullopt), {});
  memory_->next_round = waiter().loop().Now() + kPauseAfterFailedRound;
  if (!applied_) return OpenRound();
  TRY_ASSIGN(SourceReader source, OpenSource());
  TRY_ASSIGN(definitions_, ReadDefinitions(source));
  goal_ = definitions_->place;
  return Status::Ok();
}

Status TableCopier::OpenRound() {
  TRY_ASSIGN(SourceReader source, OpenSource());
  TRY_ASSIGN(const std::vector<SourceObject> objects, source.ListObjects());
  TRY_ASSIGN(const Bookmark end, source.ReadEnd());
  TRY(AwaitStored(context_.feed, waiter(), end.position));
  std::map<TableName, SourceObject> listed;
  for (const SourceObject& object : objects) {
    if (tables_.contains(object.name) && object.kind == SourceObject::Kind::kTable)
      listed[object.name] = object;
  }
  for (auto& [name, record] : tables_) {
    if (listed.contains(name)) {
      record.estimated_rows = listed[name].rows;
    } else {
      TRY(CountFailure(
          name,
          Status::NotFound(
              "the table " + name.ToString() +
              " is missing on the source, or binrelay's account there has no privilege on it")));
    }
  }
  plan_ = PlanRound(listed);
  if (plan_.tables.empty()) return Status::Ok();

  const LockPurpose purpose = plan_.keeps_lock                        ? LockPurpose::kWholeRead
                              : import_ == ImportRecord::Phase::kDone ? LockPurpose::kFewTables
                                                                      : LockPurpose::kFirstSnapshot;
  Result<std::unique_ptr<CopyRound>> round =
      CopyRound::Open(context_.options, context_.feed, waiter(),
                      {SourceEndpoint(), {plan_.tables.begin(), plan_.tables.end()}, purpose});
  NoteLock(round.status());
  // A table is missing if DDL has come since the list was made.
  if (IsMissing(round.status()) || round.status().Is(kSourceLockBusy)) return Status::Ok();
  TRY(round.status());
  TRY_ASSIGN(const StreamStart start,
             AwaitStored(context_.feed, waiter(), (*round)->moment().position));
  round_ = *std::move(round);
  goal_ = start.place;
  return Status::Ok();
}

// Each try holds up the source's writers, so the pauses between them grow.
void TableCopier::NoteLock(const Status& outcome) {
  constexpr unsigned kMostDoublings = 5;
  const bool is_missed = outcome.Is(kSourceLockBusy);
  if (is_missed && obstacle_.ok()) context_.log.Warning("the copy is " + outcome.ToString());
  obstacle_ = is_missed ? outcome : Status::Ok();
  missed_locks_ = is_missed ? std::min(missed_locks_ + 1, kMostDoublings) : 0;
  memory_->next_round = waiter().loop().Now() + kPauseAfterFailedRound * (1 << missed_locks_);
}

// In a first snapshot the stream has nothing better to do than wait.
TableCopier::RoundPlan TableCopier::PlanRound(
    const std::map<TableName, SourceObject>& listed) const {
  RoundPlan plan{.holds_stream = import_ != ImportRecord::Phase::kDone};
  const auto can_fill_freely = [this](const auto& entry) {
    const CopyRecord& record = tables_.at(entry.first);
    return !record.is_complete() && !record.needs_hold;
  };
  const bool fills_freely = !plan.holds_stream && std::ranges::any_of(listed, can_fill_freely);
  std::set<TableName> locked;
  std::uint64_t locked_rows = 0;
  for (const auto& entry : listed) {
    const auto& [name, object] = entry;
    if (fills_freely && !can_fill_freely(entry)) continue;
    plan.holds_stream = plan.holds_stream || tables_.at(name).needs_hold;
    if (IsTransactionalEngine(object.engine)) {
      plan.tables.insert(name);
    } else if (locked.empty() || (locked.size() < kMostLockedTables &&
                                  locked_rows + object.rows <= kMostLockedRows)) {
      locked.insert(name);
      locked_rows += object.rows;
    }
  }
  plan.keeps_lock = !locked.empty();
  if (plan.keeps_lock) plan.tables = std::move(locked);
  const bool is_near =
      last_round_time_ <= kShortRound || rounds_of_catching_up_ >= kMostRoundsOfCatchingUp;
  plan.holds_stream = plan.holds_stream || (!fills_freely && is_near);
  return plan;
}

// Parents go first, so that few complete tables have to wait for one.
Status TableCopier::StartRound(const ChangeStream& stream) {
  const std::uint64_t number = waiter().loop().DrawRandom() | 1;
  std::vector<CopyRecord> records;
  for (const TableName& name : graph_->ParentsFirst(plan_.tables)) {
    CopyRecord& record = tables_.at(name);
    if (record.rows == 0 && !record.owns_all_rows) record.phase = Phase::kEmpty;
    if (IsKeylessAndBegun(record)) TRY(targets_.Empty(record));
    if (record.phase == Phase::kEmpty) {
      TRY(targets_.RenewStage(record).In("table " + name.ToString()));
      record.remaining = {KeyRange()};
      if (MayDeferIndexesOf(record)) TRY(indexes_.Defer(record.destination));
    }
    round_->jobs().emplace_back(record, RoundLedger(context_.checkpoint, name, number));
    // Rows that come while the stream goes on can miss a cascade.
    record.follows_cascades = record.follows_cascades && plan_.holds_stream;
    records.push_back(record);
  }
  TRY(copies_.Write(records, number));
  const bool only_catches_up = std::ranges::all_of(records, &CopyRecord::is_complete);
  rounds_of_catching_up_ = only_catches_up ? rounds_of_catching_up_ + 1 : 0;
  context_.log.Info(fmt::format("copying the source as of {}; tables: {}",
                                stream.bookmark().position.ToString(), records.size()));
  round_start_ = waiter().loop().Now();
  next_report_ = {};
  Need(stream.bookmark());
  round_->Start({stream.bookmark(), stream.place(), context_.schema.catalogue(), graph_,
                 context_.schema.server().lower_case_table_names, context_.checkpoint.origin(),
                 memory_->sends_files});
  return Status::Ok();
}

// Only in a first snapshot is the stream sure to wait for the round. Writers of the source wait for
// one that keeps its lock.
bool TableCopier::MayDeferIndexesOf(const CopyRecord& record) const {
  return import_ != ImportRecord::Phase::kDone && !plan_.keeps_lock && record.may_recreate &&
         !record.is_staged() && record.estimated_rows >= kFewestRowsToDeferIndexes;
}

// Other sources go on meanwhile, since none shares these tables.
Status TableCopier::BuildIndexes() {
  if (import_ == ImportRecord::Phase::kDone) return Status::Ok();
  context_.schema.lock().Unlock();
  TRY(indexes_.Build([this] { Report(CopyStatus::Phase::kIndexing); }));
  return context_.schema.lock().LockShared();
}

Status TableCopier::EndRound(const ChangeStream& stream) {
  const std::unique_ptr<CopyRound> round = std::move(round_);
  goal_.reset();
  last_round_time_ = waiter().loop().Now() - round_start_;
  memory_->next_round = waiter().loop().Now() + kPauseAfterFailedRound;
  TRY(context_.settle());
  TRY(Reload());
  bool has_culprit = false;
  for (const CopyJob& job : round->jobs()) {
    has_culprit = has_culprit || job.is_dropped || !job.outcome.ok();
    if (!job.is_dropped) TRY(Judge(job).In("copying " + job.record.table.ToString()));
  }
  // A job's error ends the round too, and has been dealt with.
  if (!has_culprit) TRY(round->outcome().In("the copy"));
  if (!has_culprit) memory_->next_round = {};
  TRY(BuildIndexes());
  TRY(Admit(stream));
  next_report_ = {};
  return Review(stream);
}

Status TableCopier::Judge(const CopyJob& job) {
  const TableName& table = job.record.table;
  const Status& error = job.outcome;
  if (error.ok() || job.new_rows > 0) memory_->failures.erase(table);
  if (error.ok()) return Status::Ok();
  if (MayComeFromDdl(error)) return CountFailure(table, error);
  if (error.Is(kRowFileRefused)) {
    if (std::exchange(memory_->sends_files, false)) context_.log.Warning(error.ToString());
    return Status::Ok();
  }
  // The stream's cascade may have given a row the key of one that was yet to come.
  const bool may_have_raced = error.server_errno() == kDuplicateKey && !plan_.holds_stream &&
                              !graph_->CascadeAncestors(table).empty();
  if (!error.Is(kCannotCatchUp) && !may_have_raced) return ExplainCollision(error, table);
  context_.log.Warning(
      fmt::format("the copy of {} starts over, and the other tables wait until it is done: {}",
                  table.ToString(), error.ToString()));
  CopyRecord& record = tables_.at(table);
  record.needs_hold = true;
  return targets_.Empty(record);
}

// DDL that explains the failure sets the count back when the stream meets it.
Status TableCopier::CountFailure(const TableName& table, const Status& error) {
  context_.log.Debug(fmt::format("copying {}: {}", table.ToString(), error.ToString()));
  if (++memory_->failures[table] < kFailuresBeforeStop) return Status::Ok();
  memory_->failures.erase(table);
  return error.Is(kColumnMissing)
             ? error.Then(
                   "Add the column, or drop the table on the target and run binrelay apply recopy")
             : Status::Diverged(error.ToString());
}

}  // namespace binrelay
