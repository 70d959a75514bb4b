#include "apply/sync/applier.h"

#include <fmt/core.h>

#include <mutex>

#include "apply/sync/attempt.h"

namespace binrelay {
namespace {

using State = ApplierStatus::State;

constexpr Duration kFirstBackoff = std::chrono::milliseconds(25);
constexpr Duration kLongestBackoff = std::chrono::seconds(2);
constexpr std::size_t kFirstSplitBytes = std::size_t{16} << 20;
constexpr std::size_t kLeastSplitBytes = std::size_t{1} << 10;

std::string WayOut(const Failure& failure) {
  if (failure.error_class == ErrorClass::kTooLarge) {
    return "The transaction is too large for the target. Raise the target's limit and run binrelay "
           "apply resume, or set split_transactions under [target]";
  }
  if (!failure.at) return "Once that is put right, run binrelay apply resume";
  return fmt::format(
      "Put it right and run binrelay apply resume, {}or leave it out with binrelay "
      "apply skip",
      failure.can_replace ? "run something else with binrelay apply replace SQL, " : "");
}

}  // namespace

// Makes one attempt after another, and decides from each failure how the next is to go.
class Applier::Supervisor {
 public:
  Supervisor(ApplierOptions options, Feed feed, Migration& migration,
             std::unique_ptr<InitialCopy> initial_copy, Log log)
      : options_(std::move(options)),
        feed_(std::move(feed)),
        migration_(migration),
        initial_copy_(std::move(initial_copy)),
        log_(std::move(log)),
        reporter_(log_),
        hold_(feed_.holds, "the applier") {}

  void Run() {
    const Notifier::Listener wake_up(feed_.changed, waiter_.loop(), [] {});
    while (waiter_.Until([this] { return !feed_.view.Get()->empty(); }).ok()) {
      Failure failure = Attempt({options_, feed_, migration_, *initial_copy_, waiter_, reporter_,
                                 hold_, retry_, decided_, log_})
                            .Run();
      if (waiter_.cancelled()) return;
      if (failure.error.Is(kFencedOut)) failure = {failure.error};
      if (failure.made_progress) failures_ = 0;
      if (failure.error_class == ErrorClass::kRetryable) {
        Pause(failure);
      } else if (!TakeMoreCare(failure)) {
        AwaitDecision(failure);
      }
    }
  }

  void Cancel() { waiter_.Cancel(); }
  std::shared_ptr<const ApplierStatus> status() const { return reporter_.status(); }

  Result<std::string> Decide(Decision decision) {
    using Kind = Decision::Kind;
    const std::lock_guard lock(mutex_);
    if (!stopped_) return Status::Io("the applier has not stopped, so there is nothing to decide");
    if (decision.kind == Kind::kSkip && !stopped_->at) {
      return Status::Io("the applier has not stopped at a transaction, so none can be skipped");
    }
    if (decision.kind == Kind::kReplace && !stopped_->can_replace) {
      return Status::Io("the applier has not stopped at a statement, so none can be replaced");
    }
    const std::string place = stopped_->at ? " at " + stopped_->at->ToString() : "";
    const std::string_view verb = decision.kind == Kind::kSkip      ? "skipping the transaction"
                                  : decision.kind == Kind::kReplace ? "replacing the statement"
                                                                    : "trying again";
    stopped_.reset();
    decision_ = std::move(decision);
    waiter_.loop().Post([] {});
    return fmt::format("{}{}", verb, place);
  }

 private:
  // Workers that have deadlocked once could do so for ever, so the same batch gets one worker.
  void Pause(const Failure& failure) {
    if (failure.is_in_batch && failure.at->place > retry_.until) retry_ = {failure.at->place};
    reporter_.Failed(State::kConnecting, failure.error);
    const Duration pause = kFirstBackoff * ((1 << std::min(failures_++, 10U)) - 1);
    const Instant until = waiter_.loop().Now() + std::min(pause, kLongestBackoff);
    std::ignore = waiter_.Until([] { return false; }, until);
  }

  // A batch's failure says neither which transaction is at fault nor which row, and merging may be
  // its only cause. Returns whether there is a more careful way left to try.
  bool TakeMoreCare(const Failure& failure) {
    if (!failure.is_in_batch) return false;
    if (failure.at->place > retry_.until) retry_ = {failure.at->place};
    log_.Debug("trying again with more care: " + failure.error.ToString());
    const bool was_singly = std::exchange(retry_.singly, true);
    if (failure.error_class == ErrorClass::kPermanent)
      return !std::exchange(retry_.row_by_row, true);
    if (!was_singly) return true;

    const std::size_t bytes = retry_.split_bytes == 0 ? kFirstSplitBytes : retry_.split_bytes / 4;
    if (!options_.target.splits_transactions || bytes < kLeastSplitBytes) return false;
    log_.Warning(fmt::format("splitting the transaction at {} into parts of {} bytes: {}",
                             failure.at->ToString(), bytes, failure.error.ToString()));
    retry_.split_bytes = bytes;
    return true;
  }

  void AwaitDecision(const Failure& failure) {
    {
      const std::lock_guard lock(mutex_);
      stopped_ = failure;
    }
    const Status error =
        failure.at ? failure.error.In("at " + failure.at->ToString()) : failure.error;
    reporter_.Failed(State::kStopped, error.Then(WayOut(failure)));

    std::optional<Decision> decision;
    const auto is_decided = [&] {
      const std::lock_guard lock(mutex_);
      return (decision = std::exchange(decision_, std::nullopt)).has_value();
    };
    if (!waiter_.Until(is_decided).ok()) return;
    decided_.reset();
    if (failure.at) decided_ = PendingDecision{failure.at->place, *std::move(decision)};
    retry_ = {};
    reporter_.Resuming();
  }

  const ApplierOptions options_;
  const Feed feed_;
  Migration& migration_;
  const std::unique_ptr<InitialCopy> initial_copy_;
  Log log_;
  ApplierReporter reporter_;
  Holds::Hold hold_;  // On everything, until the checkpoint has been read.
  Waiter waiter_;
  RetryPolicy retry_;
  std::optional<PendingDecision> decided_;
  unsigned failures_ = 0;  // Since the last commit.

  std::mutex mutex_;  // For these two, which an operator's thread uses too.
  std::optional<Failure> stopped_;
  std::optional<Decision> decision_;
};

Applier::Applier(ApplierOptions options, Feed feed, Migration& migration,
                 std::unique_ptr<InitialCopy> initial_copy, Log log)
    : supervisor_(std::make_unique<Supervisor>(std::move(options), std::move(feed), migration,
                                               std::move(initial_copy), std::move(log))),
      thread_([this] { supervisor_->Run(); }) {}

Applier::~Applier() {
  supervisor_->Cancel();
  thread_.join();
}

std::shared_ptr<const ApplierStatus> Applier::status() const { return supervisor_->status(); }

Result<std::string> Applier::Decide(Decision decision) {
  return supervisor_->Decide(std::move(decision));
}

Result<bool> HasCheckpoint(const ApplierOptions& options) {
  Waiter waiter;
  TRY_ASSIGN(const auto target, Target::Open(waiter, options.target.endpoint, options.name));
  TRY_ASSIGN(const std::optional<Progress> progress, Checkpoint(*target, options.name).Peek());
  return progress.has_value();
}

}  // namespace binrelay
