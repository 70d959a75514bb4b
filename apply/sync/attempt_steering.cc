// How an attempt obeys an operator: pause, until, delay and recopy.

#include <fmt/core.h>

#include "apply/sync/applier_state.h"
#include "apply/sync/attempt.h"
#include "base/text.h"

namespace binrelay {
namespace {

Status MigrationFinished() {
  return {kMigrationFinished, "finished: binrelay cutover --finish has ended this migration"};
}

Status PausedAt(const Bookmark& mark) {
  const std::string place = mark.position.file.empty() ? "" : " at " + mark.position.ToString();
  return {kPausedByOperator, "paused" + place};
}

}  // namespace

Status Attempt::HeedStoredState(const Progress& stored) {
  TRY_ASSIGN(const ApplierState state, ApplierState::Read(target_->control(), *checkpoint_));
  if (state.phase == ApplierState::Phase::kPaused && context_.steering.lifts_pause) {
    TRY(ApplierState().Write(target_->control(), *checkpoint_));
  } else if (state.phase != ApplierState::Phase::kRunning) {
    context_.reporter.SetApplied(stored.mark);
    return state.phase == ApplierState::Phase::kPaused ? PausedAt(stored.mark)
                                                       : MigrationFinished();
  }
  context_.steering.lifts_pause = false;

  // What follows may take long, or be what the operator wants to hold off.
  const std::optional<Decision> request = context_.steering.mailbox.request();
  if (!request || request->kind != Decision::Kind::kPause) return Status::Ok();
  TRY(ApplierState{ApplierState::Phase::kPaused}.Write(target_->control(), *checkpoint_));
  context_.reporter.SetApplied(stored.mark);
  return PausedAt(stored.mark);
}

Status Attempt::HeedOperator() {
  const std::optional<Decision> request = context_.steering.mailbox.request();
  if (!request) return Status::Ok();
  return request->kind == Decision::Kind::kPause ? Pause() : Recopy();
}

Status Attempt::Pause() {
  TRY(pipeline_->Settle());
  TRY(ApplierState{ApplierState::Phase::kPaused}.Write(target_->control(), *checkpoint_));
  return PausedAt(stream_->bookmark());
}

// The command has checked its patterns.
std::vector<TablePattern> Attempt::RequestedRecopy() const {
  std::vector<TablePattern> patterns;
  const std::optional<Decision> request = context_.steering.mailbox.request();
  if (!request || request->kind != Decision::Kind::kRecopy) return patterns;
  for (const std::string_view text : Split(request->argument, '\n')) {
    if (const Result<TablePattern> pattern = TablePattern::Parse(text); pattern.ok())
      patterns.push_back(*pattern);
  }
  return patterns;
}

// After an error that may pass, the request is left for the next attempt.
Status Attempt::Recopy() {
  const Result<std::string> answer = copier_->Recopy(RequestedRecopy(), *stream_);
  const bool is_refused = answer.status().Is(kDecisionRefused);
  if (answer.ok() || is_refused || target_->Classify(answer.status()) != ErrorClass::kRetryable)
    context_.steering.mailbox.Answer(Decision::Kind::kRecopy, answer);
  if (!is_refused) return answer.status();
  context_.log.Warning("the request to copy tables again is refused: " +
                       answer.status().ToString());
  return Status::Ok();
}

const When* Attempt::until() const {
  const std::optional<When>& until = context_.options.target.until;
  return until && !context_.steering.is_past_until ? &*until : nullptr;
}

Status Attempt::UntilReached() const {
  const std::string place = present_ ? "before " + present_->transaction().ToString()
                                     : "at " + stream_->bookmark().position.ToString();
  return {kUntilReached,
          fmt::format("paused {}, because until is set to {}", place, until()->ToString())};
}

// A copy reads the source as it is now, and holds it open until the stream has come that far.
Status Attempt::AwaitDelay(WallTime committed) {
  const WallTime due = committed + *context_.options.target.delay;
  for (WallTime now = WallClockNow(); now < due && !copier_->is_active(); now = WallClockNow()) {
    context_.reporter.SetOldestPending(pipeline_->oldest_time().value_or(committed));
    TRY(Idle(context_.waiter.loop().Now() + (due - now)));
    if (schema_->lock().is_wanted()) TRY(GiveWay());
    if (context_.steering.mailbox.has_request()) TRY(HeedOperator());
  }
  return Status::Ok();
}

// The control session may be inside the transaction that found the fence.
Status Attempt::ExplainFence(const Status& error) {
  if (!target_->control().Execute("ROLLBACK").ok()) return error;
  const Result<ApplierState> state = ApplierState::Read(target_->control(), *checkpoint_);
  return state.ok() && state->phase == ApplierState::Phase::kFinished ? MigrationFinished() : error;
}

}  // namespace binrelay
