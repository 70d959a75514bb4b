#include "apply/sync/supervisor.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace binrelay {
namespace {

constexpr Duration kFirstBackoff = std::chrono::milliseconds(25);
constexpr Duration kLongestBackoff = std::chrono::seconds(2);
constexpr std::size_t kFirstSplitBytes = std::size_t{16} << 20;
constexpr std::size_t kLeastSplitBytes = std::size_t{1} << 10;
constexpr unsigned kFailuresBeforeShrinking = 2;
// By then a batch of a single transaction has failed twice.
constexpr unsigned kFailuresBeforeStall = kFailuresBeforeShrinking + 6;

Status NoProgress(const Failure& failure) {
  const std::string place = failure.at ? " at " + failure.at->ToString() : "";
  return {
      kNoProgress,
      fmt::format("no progress{}: every attempt fails before it commits. The last error was: {}. "
                  "binrelay keeps trying. Look for a proxy or firewall that cuts connections "
                  "to the target, and for sessions that hold locks there",
                  place, failure.error.ToString())};
}

// For errors of the target whose own words do not say what to change.
std::string_view HintFor(const Status& error) {
  constexpr std::uint16_t kNoParentRow = 1452, kTiDbEntryTooLarge = 8025;
  if (error.server_errno() == kTiDbEntryTooLarge)
    return "The row is larger than TiDB's txn-entry-size-limit, which you can raise. ";
  if (error.server_errno() != kNoParentRow) return "";
  return "If the foreign key is on text, the target may lack the source's collation and compare it "
         "case-sensitively. In that case, give the parent and child columns a case-insensitive "
         "collation on the target. ";
}

std::string WayOut(const Failure& failure) {
  if (failure.error_class == ErrorClass::kTooLarge) {
    return "The transaction is too large for the target. Raise the target's limit and run binrelay "
           "apply resume, or set split_transactions under [target]";
  }
  if (!failure.at) return "Fix the cause, and then run binrelay apply resume";
  return fmt::format(
      "{}Fix the cause and run binrelay apply resume, {}or leave this transaction out with "
      "binrelay apply skip",
      HintFor(failure.error),
      failure.can_replace ? "run another statement instead with binrelay apply replace SQL, " : "");
}

bool IsPause(const Status& error) { return error.Is(kPausedByOperator) || error.Is(kUntilReached); }

Status CheckFits(const Decision& decision, const Failure& halt) {
  const std::string_view how = IsPause(halt.error) ? "paused" : "stopped";
  if (decision.kind == Decision::Kind::kReplace && !halt.can_replace) {
    return {
        kDecisionRefused,
        fmt::format("the applier has not {} at a statement, so there is nothing to replace", how)};
  }
  if (decision.kind != Decision::Kind::kSkip) return Status::Ok();
  if (!halt.at) {
    return {
        kDecisionRefused,
        fmt::format("the applier has not {} at a transaction, so there is nothing to skip", how)};
  }
  if (decision.argument.empty()) return Status::Ok();
  const Result<When> meant = When::Parse(decision.argument);
  if (meant.ok() && meant->Names(*halt.at)) return Status::Ok();
  return {kDecisionRefused, fmt::format("nothing is skipped: the applier has {} at {}, not at {}",
                                        how, halt.at->ToString(), decision.argument)};
}

}  // namespace

Supervisor::Supervisor(ApplierOptions options, Feed feed, Migration& migration,
                       Copier::Factory new_copier, Waiter& waiter, Log log)
    : options_(std::move(options)),
      feed_(std::move(feed)),
      migration_(migration),
      new_copier_(std::move(new_copier)),
      waiter_(waiter),
      log_(std::move(log)),
      reporter_(log_),
      hold_(feed_.holds, "the applier") {}

void Supervisor::Run() {
  const Notifier::Listener wake_up(feed_.changed, waiter_.loop(), [] {});
  while (waiter_.Until([this] { return !feed_.view.Get()->empty(); }).ok()) {
    Failure failure = Attempt({options_, feed_, migration_, new_copier_, waiter_, reporter_, hold_,
                               retry_, batch_limit_, steering_, log_})
                          .Run();
    if (waiter_.cancelled()) return;
    if (failure.error.Is(kFencedOut)) failure = {failure.error};
    if (failure.made_progress) failures_ = failures_in_applying_ = 0;
    batch_limit_.OnFailure();
    if (failure.error_class == ErrorClass::kRetryable) {
      BackOff(failure);
    } else if (!TakeMoreCare(failure)) {
      AwaitDecision(failure);
    }
  }
}

Result<std::string> Supervisor::Decide(Decision decision) {
  if (status()->state == ApplierStatus::State::kFinished)
    return Status(kDecisionRefused, "binrelay cutover --finish has ended this applier for good");
  if (decision.kind == Decision::Kind::kPause) return AskToPause();
  if (decision.kind == Decision::Kind::kRecopy) return AskToRecopy(std::move(decision));
  const std::lock_guard lock(mutex_);
  const bool cancels_pause = decision.kind == Decision::Kind::kResume &&
                             steering_.mailbox.Answer(Decision::Kind::kPause, "not pausing");
  if (stopped_) return GoOn(std::move(decision));
  if (cancels_pause) return "the pending pause is cancelled";
  return Status(
      kDecisionRefused,
      "the applier has not stopped or paused, so there is nothing to resume, skip or replace");
}

Result<std::string> Supervisor::AskToPause() {
  {
    const std::lock_guard lock(mutex_);
    if (stopped_ && IsPause(stopped_->error)) return std::string(stopped_->error.message());
    if (stopped_)
      return Status(kDecisionRefused,
                    "the applier has stopped at an error, so there is nothing to pause");
    TRY(steering_.mailbox.Post({Decision::Kind::kPause}));
  }
  return AwaitAnswer(
      "not paused yet: the applier will pause once it is connected to the target and between two "
      "transactions");
}

// An applier that has stopped tries again, since the copy may be the cure.
Result<std::string> Supervisor::AskToRecopy(Decision decision) {
  if (options_.target.delay || (options_.target.until && !steering_.is_past_until)) {
    return Status(kDecisionRefused,
                  "a copy reads the source as it is now, which would put the target ahead of the "
                  "delay or until setting. Restart without those settings first");
  }
  {
    const std::lock_guard lock(mutex_);
    if (stopped_ && IsPause(stopped_->error))
      return Status(kDecisionRefused, "the applier is paused; resume it first");
    TRY(steering_.mailbox.Post(std::move(decision)));
    if (stopped_) TRY(GoOn({Decision::Kind::kResume}));
  }
  return AwaitAnswer(
      "not begun yet: the copy will begin once the applier is connected to the source and the "
      "target");
}

// The caller holds the mutex.
Result<std::string> Supervisor::GoOn(Decision decision) {
  using Kind = Decision::Kind;
  TRY(CheckFits(decision, *stopped_));
  const std::string place = stopped_->at ? " at " + stopped_->at->ToString() : "";
  const std::string_view verb = decision.kind == Kind::kSkip      ? "skipping the transaction"
                                : decision.kind == Kind::kReplace ? "replacing the statement"
                                : IsPause(stopped_->error)        ? "resuming"
                                                                  : "trying again";
  stopped_.reset();
  decision_ = std::move(decision);
  waiter_.loop().Post([] {});
  return fmt::format("{}{}", verb, place);
}

Result<std::string> Supervisor::AwaitAnswer(std::string otherwise) {
  constexpr Duration kPatience = std::chrono::seconds(10);
  waiter_.loop().Post([] {});
  return steering_.mailbox.AwaitAnswer(kPatience).value_or(std::move(otherwise));
}

// Workers that have deadlocked once could do so for ever, so the same batch gets one worker.
void Supervisor::BackOff(const Failure& failure) {
  if (failure.is_in_batch && failure.at->place > retry_.until) retry_ = {failure.at->place};
  const bool is_setback = failure.was_applying && failure.error.action() != Status::Action::kWait;
  if (is_setback && ++failures_in_applying_ >= kFailuresBeforeShrinking) batch_limit_.Shrink();
  if (is_setback && failures_in_applying_ >= kFailuresBeforeStall) {
    reporter_.Stalled(NoProgress(failure));
  } else if (failure.error.Is(kLoginRefused)) {
    // It needs a person, but no decision: the next attempt has whatever password is newest.
    reporter_.Failed(ApplierStatus::State::kStopped,
                     failure.error.Then("Correct the account on that server, or correct the "
                                        "password and run binrelay reload"));
  } else {
    reporter_.Failed(ApplierStatus::State::kConnecting, failure.error);
  }
  const Duration pause = kFirstBackoff * ((1 << std::min(failures_++, 10U)) - 1);
  const Instant until = waiter_.loop().Now() + std::min(pause, kLongestBackoff);
  std::ignore = waiter_.Until([] { return false; }, until);
}

// A batch's failure says neither which transaction is at fault nor which row, and coalescing may be
// its only cause. Returns whether there is a more careful way left to try.
bool Supervisor::TakeMoreCare(const Failure& failure) {
  if (!failure.is_in_batch) return false;
  if (failure.at->place > retry_.until) retry_ = {failure.at->place};
  log_.Debug("retrying the batch in smaller steps to find the cause: " + failure.error.ToString());
  const bool was_singly = std::exchange(retry_.singly, true);
  if (failure.error_class == ErrorClass::kPermanent) return !std::exchange(retry_.row_by_row, true);
  if (!was_singly) return true;

  const std::size_t bytes = retry_.split_bytes == 0 ? kFirstSplitBytes : retry_.split_bytes / 4;
  if (!options_.target.splits_transactions || bytes < kLeastSplitBytes) return false;
  log_.Warning(fmt::format("splitting the transaction at {} into parts of {} bytes: {}",
                           failure.at->ToString(), bytes, failure.error.ToString()));
  retry_.split_bytes = bytes;
  return true;
}

void Supervisor::ReportHalt(const Failure& failure) {
  Status error = failure.error;
  if (error.Is(kMigrationFinished)) {
    hold_.MoveTo(SegmentId{UINT64_MAX});
    reporter_.Halted(ApplierStatus::State::kFinished, error.ToString());
  } else if (IsPause(error)) {
    reporter_.Halted(ApplierStatus::State::kPaused, error.ToString());
    steering_.mailbox.Answer(Decision::Kind::kPause, error.ToString());
  } else {
    if (failure.error_class == ErrorClass::kTooLarge)
      error = {kTransactionTooLarge, error.ToString()};
    if (failure.at) error = error.In("at " + failure.at->ToString());
    reporter_.Failed(ApplierStatus::State::kStopped, error.Then(WayOut(failure)));
  }
  for (const Decision::Kind kind : {Decision::Kind::kPause, Decision::Kind::kRecopy})
    steering_.mailbox.Answer(kind,
                             error.In("the applier halted before it could carry out this command"));
}

void Supervisor::AwaitDecision(const Failure& failure) {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = failure;
    ReportHalt(failure);
  }
  std::optional<Decision> decision;
  const auto is_decided = [&] {
    const std::lock_guard lock(mutex_);
    return (decision = std::exchange(decision_, std::nullopt)).has_value();
  };
  if (!waiter_.Until(is_decided).ok()) return;
  // A pause may have come between a decision and its transaction.
  if (!failure.error.Is(kPausedByOperator)) steering_.decided.reset();
  if (failure.at)
    steering_.decided = {failure.at->place, *std::move(decision), failure.is_readable};
  steering_.lifts_pause = true;
  if (failure.error.Is(kUntilReached)) steering_.is_past_until = true;
  retry_ = {};
  failures_in_applying_ = 0;
  reporter_.Resuming();
}

}  // namespace binrelay
