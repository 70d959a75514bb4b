#include "apply/applier.h"

#include <fmt/core.h>

#include <mutex>

#include "apply/attempt.h"

namespace binrelay {
namespace {

using State = ApplierStatus::State;

constexpr Duration kFirstBackoff = std::chrono::milliseconds(25);
constexpr Duration kLongestBackoff = std::chrono::seconds(2);
constexpr std::size_t kFirstSplitBytes = std::size_t{16} << 20;
constexpr std::size_t kLeastSplitBytes = std::size_t{1} << 10;

std::string WayOut(const Halt& halt) {
  if (halt.trouble == Trouble::kTooBig) {
    return "The transaction is too large for the target. Raise the target's limit and run binrelay "
           "apply resume, or set split_transactions under [target]";
  }
  if (!halt.at) return "Once that is put right, run binrelay apply resume";
  return fmt::format(
      "Put it right and run binrelay apply resume, {}or leave it out with binrelay "
      "apply skip",
      halt.can_replace ? "run something else with binrelay apply replace SQL, " : "");
}

}  // namespace

// Makes one attempt after another, and decides from each failure how the next is to go.
class Applier::Supervisor {
 public:
  Supervisor(ApplierOptions options, Feed feed, Migration& migration, Log log)
      : options_(std::move(options)),
        feed_(std::move(feed)),
        migration_(migration),
        log_(std::move(log)),
        reporter_(log_),
        hold_(feed_.holds, "the applier") {}

  void Run() {
    const Doorbell::Listener wake_up(feed_.changed, waiter_.loop(), [] {});
    while (waiter_.Until([this] { return !feed_.view.Get()->empty(); }).ok()) {
      Halt halt =
          Attempt({options_, feed_, migration_, waiter_, reporter_, hold_, caution_, ruling_, log_})
              .Run();
      if (waiter_.cancelled()) return;
      if (IsFencedOut(halt.error)) halt = {halt.error};
      if (halt.made_progress) failures_ = 0;
      if (halt.trouble == Trouble::kPassing) {
        Pause(halt);
      } else if (!TakeMoreCare(halt)) {
        AwaitDecision(halt);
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
  // Lanes that have deadlocked once could do so for ever, so the same round gets one lane.
  void Pause(const Halt& halt) {
    if (halt.is_in_round && halt.at->place > caution_.until) caution_ = {halt.at->place};
    reporter_.Failed(State::kConnecting, halt.error);
    const Duration pause = kFirstBackoff * ((1 << std::min(failures_++, 10U)) - 1);
    const Instant until = waiter_.loop().Now() + std::min(pause, kLongestBackoff);
    std::ignore = waiter_.Until([] { return false; }, until);
  }

  // A round's failure says neither which transaction is at fault nor which row, and merging may be
  // its only cause. Returns whether there is a more careful way left to try.
  bool TakeMoreCare(const Halt& halt) {
    if (!halt.is_in_round) return false;
    if (halt.at->place > caution_.until) caution_ = {halt.at->place};
    log_.Debug("trying again with more care: " + halt.error.ToString());
    const bool was_singly = std::exchange(caution_.singly, true);
    if (halt.trouble == Trouble::kLasting) return !std::exchange(caution_.row_by_row, true);
    if (!was_singly) return true;

    const std::size_t bytes =
        caution_.split_bytes == 0 ? kFirstSplitBytes : caution_.split_bytes / 4;
    if (!options_.target.splits_transactions || bytes < kLeastSplitBytes) return false;
    log_.Warning(fmt::format("splitting the transaction at {} into parts of {} bytes: {}",
                             halt.at->ToString(), bytes, halt.error.ToString()));
    caution_.split_bytes = bytes;
    return true;
  }

  void AwaitDecision(const Halt& halt) {
    {
      const std::lock_guard lock(mutex_);
      stopped_ = halt;
    }
    const Status error = halt.at ? halt.error.In("at " + halt.at->ToString()) : halt.error;
    reporter_.Failed(State::kStopped, Status::Diverged(error.ToString() + ". " + WayOut(halt)));

    std::optional<Decision> decision;
    const auto is_decided = [&] {
      const std::lock_guard lock(mutex_);
      return (decision = std::exchange(decision_, std::nullopt)).has_value();
    };
    if (!waiter_.Until(is_decided).ok()) return;
    ruling_.reset();
    if (halt.at) ruling_ = Ruling{halt.at->place, *std::move(decision)};
    caution_ = {};
    reporter_.Resuming();
  }

  const ApplierOptions options_;
  const Feed feed_;
  Migration& migration_;
  Log log_;
  ApplierReporter reporter_;
  Holds::Hold hold_;  // On everything, until the checkpoint has been read.
  Waiter waiter_;
  Caution caution_;
  std::optional<Ruling> ruling_;
  unsigned failures_ = 0;  // Since the last commit.

  std::mutex mutex_;  // For these two, which an operator's thread uses too.
  std::optional<Halt> stopped_;
  std::optional<Decision> decision_;
};

Applier::Applier(ApplierOptions options, Feed feed, Migration& migration, Log log)
    : supervisor_(std::make_unique<Supervisor>(std::move(options), std::move(feed), migration,
                                               std::move(log))),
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
