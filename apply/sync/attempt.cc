#include "apply/sync/attempt.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "apply/server/source_reader.h"

namespace binrelay {
namespace {

// Rows and transactions. Often enough that a COMMIT never waits long for its turn.
constexpr unsigned kStepsBetweenPolls = 128;
constexpr Duration kOwnershipCheckInterval = std::chrono::seconds(3);
constexpr Duration kCopyTick = std::chrono::milliseconds(250);
constexpr std::string_view kFromTarget = "from the target";

// Once in a process, and only if every source can be asked.
void WarnOfIdleRules(Migration& migration, Waiter& waiter, const Log& log) {
  if (migration.rules.Unmatched({}).empty() || migration.has_checked_rules.exchange(true)) return;
  std::vector<TableName> names;
  for (const auto& [name, endpoint] : migration.sources) {
    Result<SourceReader> reader = SourceReader::Open(waiter, endpoint);
    const Result<std::vector<SourceObject>> objects =
        reader.ok() ? reader->ListObjects() : reader.status();
    if (!objects.ok()) return;
    for (const SourceObject& object : *objects) names.push_back(object.name);
  }
  for (const std::string& rule : migration.rules.Unmatched(names)) {
    log.Warning(rule +
                " matches nothing at present. Check the pattern, and that the source account can "
                "see the tables");
  }
}

}  // namespace

Failure Attempt::Run() {
  Status error = Open();
  if (error.ok()) error = Follow();
  if (error.Is(kFencedOut)) error = ExplainFence(error);
  Failure failure{.error = error,
                  .error_class = target_ ? target_->Classify(error) : ErrorClass::kRetryable};

  // What came before the culprit is applied, so that the applier stops right in front of it.
  if (pipeline_ && !pipeline_->has_failed() && failure.error_class == ErrorClass::kPermanent) {
    if (const Status drained = pipeline_->Drain(); !drained.ok()) {
      failure = {.error = drained, .error_class = target_->Classify(drained)};
    }
  }
  if (pipeline_ && pipeline_->has_failed()) {
    failure.at = pipeline_->failed();
    failure.is_in_batch = failure.at.has_value();
    const SqlStatement& statement = pipeline_->failed_statement();
    if (copier_->Excuses(failure.error, statement.shard)) {
      failure.error_class = ErrorClass::kRetryable;
    } else if (ShardDirectory* const directory = schema_->directory()) {
      failure.error = directory->ExplainCollision(failure.error, statement.shard, statement.row);
    }
  } else if (present_) {
    failure.at = present_->transaction();
    failure.can_replace = running_.has_value();
    failure.is_readable =
        (running_ && *running_ != StatementKind::kRows) || failure.error.Is(kUntilReached);
  }
  if (pipeline_) context_.reporter.SetOldestPending(pipeline_->oldest_time());
  failure.was_applying = pipeline_.has_value();
  failure.made_progress = has_caught_up_ || (pipeline_ && pipeline_->has_committed());
  return failure;
}

Status Attempt::Open() {
  const ApplierOptions& options = context_.options;
  const std::shared_ptr<StoreReader>& reader = context_.feed.reader;
  TRY_ASSIGN(target_, Target::Open(context_.waiter, options.target.endpoint, options.name));
  TRY(CheckTargetIsNotSource(*context_.feed.view.Get()));
  WarnOfIdleRules(context_.migration, context_.waiter, context_.log);
  TRY(target_->Imitate(
      SourceDefaults::From(context_.feed.source_variable, options.source_time_zone)));

  checkpoint_.emplace(*target_, options.name);
  NameSource(context_.feed.view.Get()->live->epoch().origin);
  schema_.emplace(*target_, *checkpoint_, context_.migration, options.name,
                  SourceSettings{options.source_time_zone, context_.feed.source_variable},
                  context_.log);
  copier_ =
      context_.new_copier({options, context_.feed, context_.migration, *target_, *checkpoint_,
                           *schema_, context_.reporter, context_.hold, [this] { return Settle(); },
                           [this] { return RequestedRecopy(); }, context_.log});
  TRY_ASSIGN(Progress stored, TakeOver());
  context_.hold.MoveTo(SegmentId());
  const auto view = context_.feed.view.Get();
  context_.reporter.SetApplied(stored.mark);
  const Result<StreamStart> start = FindStart(*reader, *view, stored.mark);
  if (start.status().Is(kNotYetStored)) {
    context_.hold.MoveTo(OldestNeededWhileAhead(*view, stored.mark));
  }
  TRY(start.status().In("the checkpoint '" + options.name + "' in the target"));

  stream_.emplace(reader, view, *start);
  stream_->Watch(std::string(kOwnDatabase),
                 origins_.emplace(target_->facts(), stored.ddl_sessions));
  writers_.emplace(*target_, schema_->rules(),
                   [this](const TableWriters::Layout& layout) { return schema_->Place(layout); });
  const auto on_reach = [this](const Pipeline::Reach& reach) {
    if (pipeline_->has_committed()) context_.reporter.Advancing();
    HoldFrom(reach.saved);
    context_.reporter.SetApplied(reach.applied);
  };
  pipeline_.emplace(Pipeline::Context{*target_, *checkpoint_, *stream_, origins_->ddl_sessions(),
                                      context_.retry, context_.batch_limit, on_reach},
                    stored);
  TRY(pipeline_->OpenWorkers(options.target.connections()));
  TRY(copier_->Start(*stream_, stored.ahead.empty() && checkpoint_->unfinished().id.empty()));
  HoldFrom(stream_->bookmark());
  context_.reporter.Applying(target_->dialect().Name(), stored.mark);
  return Status::Ok();
}

Result<Progress> Attempt::TakeOver() {
  const ApplierOptions& options = context_.options;
  TRY(copier_->Prepare());
  const auto first = [&]() -> Result<Progress> {
    if (!options.target.takes_snapshot) return FirstProgress();
    TRY(copier_->BeginSnapshot());
    return Progress();
  };
  TRY_ASSIGN(Progress stored, checkpoint_->TakeOver(options.target.connections(), first));
  TRY(copier_->Load());
  TRY(HeedStoredState(stored));
  TRY(schema_->Open());
  return copier_->Seed(std::move(stored));
}

void Attempt::NameSource(const Origin& server) {
  checkpoint_->origin().SetSource(OriginName(server, context_.feed.source_variable));
}

Status Attempt::CheckTargetIsNotSource(const StoreView& view) const {
  const Origin& source = view.live->epoch().origin;
  const auto is_shared = [this](std::string_view variable) {
    return target_->facts().Get(variable) == context_.feed.source_variable(variable);
  };
  // MariaDB has no UUID, and two servers that do not replicate may well have the same id.
  const bool is_same = source.flavor == Flavor::kMySql
                           ? Uuid::Parse(target_->facts().Get("server_uuid")) == source.uuid
                           : is_shared("hostname") && is_shared("port") && is_shared("datadir");
  return is_same ? Status(kTargetIsSource, "the target is the source itself") : Status::Ok();
}

Result<Progress> Attempt::FirstProgress() const {
  context_.hold.MoveTo(SegmentId());
  const auto view = context_.feed.view.Get();
  StartPoint start = context_.options.start;
  if (start.kind == StartPoint::Kind::kLatest) {
    // The store may still be fetching the file's beginning.
    const std::optional<Position> end = context_.feed.source_position();
    if (!end) {
      context_.hold.MoveTo(OldestNeededWhileAhead(*view));
      return Status(kSourceEndUnknown, "waiting for the source to say where its binlog ends");
    }
    start = {StartPoint::Kind::kPosition, *end};
  }
  const Result<StreamStart> found = FindStart(*context_.feed.reader, *view, start);
  if (found.status().Is(kNotYetStored)) context_.hold.MoveTo(OldestNeededWhileAhead(*view));
  TRY(found.status());
  return Progress{ChangeStream(context_.feed.reader, view, *found).bookmark()};
}

// The next attempt starts from what the target has saved, however far this one has read.
void Attempt::HoldFrom(const Bookmark& saved) {
  const std::pair file_of_mark(saved.epoch_token, saved.position.file);
  if (std::exchange(held_file_, file_of_mark) == file_of_mark) return;
  for (const auto& file : stream_->view().Named(saved.position.file)) {
    if (file->epoch().token == saved.epoch_token) needed_by_checkpoint_ = OldestWithRowsFor(*file);
  }
  MoveHold();
}

void Attempt::MoveHold() {
  context_.hold.MoveTo(
      std::min(needed_by_checkpoint_, copier_->oldest_needed().value_or(needed_by_checkpoint_)));
}

Status Attempt::Follow() {
  while (true) {
    if (context_.steering.mailbox.has_request()) TRY(HeedOperator());
    TRY_ASSIGN(const bool may_step, copier_->Advance(*stream_));
    TRY_ASSIGN(const bool moved, may_step ? stream_->Step(*this) : false);
    if (may_step && !moved && until() != nullptr && until()->IsReachedAt(stream_->bookmark()))
      return UntilReached();
    TRY(moved ? PollNowAndThen() : Idle());
    if (!moved) TRY(stream_->Refresh(context_.feed.view.Get()));
    if (schema_->lock().is_wanted()) TRY(GiveWay());
    if (writers_->is_crowded()) {
      TRY(pipeline_->Send());
      writers_->ForgetAll();
    }
  }
}

// A lone transaction goes out at once. Those that come while the target is busy go together.
// With a `deadline` it waits for that, and otherwise for the store.
Status Attempt::Idle(Instant deadline) {
  TRY(pipeline_->Poll());
  if (!pipeline_->busy()) TRY(pipeline_->Send());
  if (deadline == kNever) context_.reporter.SetOldestPending(pipeline_->oldest_time());

  const Instant now = context_.waiter.loop().Now();
  if (now >= next_ownership_check_) {
    TRY(checkpoint_->CheckStillOwned());
    MoveHold();
    next_ownership_check_ = now + kOwnershipCheckInterval;
  }
  if (!pipeline_->busy() && !pipeline_->oldest_time()) {
    has_caught_up_ = true;
    context_.reporter.Advancing();
  }
  const auto has_news = [&] {
    return (deadline == kNever && context_.feed.view.Get().get() != &stream_->view()) ||
           pipeline_->has_finished() || schema_->lock().is_wanted() || copier_->has_news() ||
           context_.steering.mailbox.has_request();
  };
  return context_.waiter.Until(
      has_news,
      std::min({deadline, next_ownership_check_, copier_->is_active() ? now + kCopyTick : kNever}));
}

// Another source is about to change a table.
Status Attempt::GiveWay() {
  TRY(pipeline_->Drain());
  writers_->ForgetAll();
  return schema_->lock().LockShared();
}

Status Attempt::Settle() {
  TRY(pipeline_->Settle());
  if (!pipeline_->has_rows_of_present()) writers_->ForgetAll();
  return Status::Ok();
}

Result<bool> Attempt::OnBegin(const SourceTransaction& transaction) {
  const Bookmark& mark = stream_->bookmark();
  if (until() != nullptr && until()->IsReachedBy(transaction, mark)) {
    present_.emplace(transaction, checkpoint_->unfinished());
    return UntilReached();
  }
  if (context_.options.target.delay) TRY(AwaitDelay(transaction.time));
  if (std::exchange(named_file_, mark.file_digest) != mark.file_digest) NameSource(mark.server);
  const bool is_first_pending = !pipeline_->oldest_time();
  const bool is_new = pipeline_->Begin(present_.emplace(transaction, checkpoint_->unfinished()));
  if (is_first_pending) context_.reporter.SetOldestPending(transaction.time);
  const Decision* const decision = DecisionHere();
  is_skipped_ = decision != nullptr && decision->kind == Decision::Kind::kSkip;
  if (!is_skipped_) return is_new;
  context_.log.Warning("skipping the transaction at " + transaction.ToString());
  Skip("by operator");
  return context_.steering.decided
      ->is_readable;  // The source has run it, so the model must follow.
}

Status Attempt::OnRow(const RowChange& change) {
  TRY(PollNowAndThen());
  const TableName& table = change.table->name;
  const Rules& rules = schema_->rules();
  if (is_skipped_) return Status::Ok();
  if (table.schema == kOwnDatabase) {
    if (!origins_->TakeMark(change)) Skip("system schema");
  } else if (origins_->is_from_target()) {
    Skip(kFromTarget);
  } else if (!rules.Includes(table)) {
    Skip(IsSystemSchema(table.schema) ? "system schema" : "excluded");
  } else if (rules.Ignores(table, NameOf(change.op))) {
    Skip("filtered");
  } else if (present_->TakeItem()) {
    return AddRow(change);
  }
  return Status::Ok();
}

Status Attempt::AddRow(const RowChange& logged) {
  const Copier::RowFate fate = copier_->FateOf(logged);
  if (fate == Copier::RowFate::kLeftToCopy) return Status::Ok();
  const RowChange change{logged.op, logged.table, logged.before, logged.after,
                         logged.checks_foreign_keys && fate == Copier::RowFate::kApplied};
  const Result<TableWriter*> writer = writers_->WriterFor(change.table);
  if (writer.ok() && *writer == nullptr) {
    Skip("ghost table");
    return Status::Ok();
  }
  Result<Write> write =
      writer.ok() ? (*writer)->Prepare(change, pipeline_->wants_row_by_row()) : writer.status();
  if (!write.ok()) return write.status().In("table " + change.table->name.ToString());
  return pipeline_->Add(*std::move(write), origins_->upstream());
}

Status Attempt::OnDdl(const Statement& statement) {
  if (statement.kind != StatementKind::kUnknown) return OnStatement(statement, Status::Ok());
  return OnStatement(
      statement, Status(kUnknownStatement,
                        "binrelay does not know what this statement does: " + statement.Excerpt()));
}

Status Attempt::OnRowsAsStatement(const Statement& statement) {
  return OnStatement(statement, ChangeHandler::OnRowsAsStatement(statement));
}

Status Attempt::OnSynced(const Position& /*position*/, const GtidSet& /*gtids*/, bool /*force*/) {
  if (!present_) return Status::Ok();  // A file has ended.
  std::vector<SqlStatement> unsaved = schema_->TakeUnsaved();
  std::ranges::move(copier_->TakeUnsaved(), std::back_inserter(unsaved));
  const Status outcome = origins_->is_bookkeeping() && unsaved.empty()
                             ? pipeline_->EndBookkeeping()
                             : pipeline_->End(std::move(unsaved));
  present_.reset();
  return outcome;
}

Status Attempt::OnStatement(const Statement& logged, const Status& refusal) {
  const Result<Statement> statement = schema_->Understand(logged);
  if (is_skipped_ && !statement.ok()) return Status::Ok();
  TRY(statement.status());
  TRY(copier_->BeforeStatement(*statement));
  TRY(RunOrPass(*statement, refusal));
  return copier_->AfterStatement(*statement);
}

Status Attempt::RunOrPass(const Statement& statement, const Status& refusal) {
  if (is_skipped_) return PassStatement(statement, false);
  TRY_ASSIGN(const auto unwanted, origins_->is_from_target() ? SchemaChanges::Omission(kFromTarget)
                                                             : schema_->ReasonToSkip(statement));
  if (!unwanted) return RunStatement(statement, refusal);
  Skip(*unwanted);
  return PassStatement(statement, !origins_->is_from_target());
}

Status Attempt::RunStatement(const Statement& statement, const Status& refusal) {
  if (pipeline_->has_rows_of_present()) {
    if (!refusal.ok()) return refusal;
    return Status(
        kDdlAfterRows,
        "DDL follows row changes in one transaction, so the target cannot commit them together: " +
            statement.Excerpt());
  }
  TRY(pipeline_->Drain());
  context_.reporter.SetOldestPending(pipeline_->oldest_time());

  std::optional<std::string> replacement;
  if (const Decision* decision = DecisionHere();
      decision && decision->kind == Decision::Kind::kReplace) {
    replacement = std::exchange(context_.steering.decided, std::nullopt)->decision.argument;
    writers_->ForgetAll();
  }
  writers_->Forget(statement);
  checkpoint_->origin().SetDdlUpstream(origins_->upstream());
  running_ = statement.kind;
  bool has_run = false;
  const auto run = [&](const Statement& given) {
    // The steps are counted off anew.
    if (std::exchange(has_run, true))
      *present_ = {present_->transaction(), checkpoint_->unfinished()};
    return schema_->Apply(given, *present_, replacement, refusal);
  };
  TRY_ASSIGN(const auto left_out, replacement || !refusal.ok()
                                      ? run(statement)
                                      : copier_->RunDdl(statement, *present_, run));
  if (left_out) Skip(*left_out);
  running_.reset();
  return Status::Ok();
}

// The writers know the table from the model and from the target, and either may have changed.
Status Attempt::PassStatement(const Statement& statement, bool is_target_untouched) {
  if (statement.kind >= StatementKind::kTablespace) return Status::Ok();
  TRY(schema_->Follow(statement, is_target_untouched));
  const auto is_included = [this](const NamedObject& object) {
    return schema_->rules().Includes(object.name);
  };
  if (pipeline_->has_rows_of_present() || std::ranges::none_of(statement.objects, is_included))
    return Status::Ok();
  TRY(pipeline_->Send());
  writers_->Forget(statement);
  return Status::Ok();
}

const Decision* Attempt::DecisionHere() const {
  const std::optional<PendingDecision>& decided = context_.steering.decided;
  return decided && decided->place == present_->transaction().place ? &decided->decision : nullptr;
}

void Attempt::Skip(std::string_view kind) {
  context_.reporter.CountSkipped(kind, present_->transaction().place);
}

Status Attempt::PollNowAndThen() {
  if (++steps_since_poll_ < kStepsBetweenPolls) return Status::Ok();
  steps_since_poll_ = 0;
  TRY(pipeline_->Poll());
  context_.reporter.SetOldestPending(pipeline_->oldest_time());
  return Status::Ok();
}

}  // namespace binrelay
