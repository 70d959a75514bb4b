#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "apply/sync/attempt.h"

namespace binrelay {

// Makes one attempt after another, and decides from each failure how the next is to go.
class Supervisor {
 public:
  // `migration` and `waiter` must outlive it.
  Supervisor(ApplierOptions options, Feed feed, Migration& migration, Copier::Factory new_copier,
             Waiter& waiter, Log log);

  // Applies on the caller's thread, until the waiter is cancelled.
  void Run();

  // Any thread may call these two. See Applier.
  std::shared_ptr<const ApplierStatus> status() const { return reporter_.status(); }
  Result<std::string> Decide(Decision decision);

 private:
  Result<std::string> AskToPause();
  Result<std::string> AskToRecopy(Decision decision);
  Result<std::string> GoOn(Decision decision);
  Result<std::string> AwaitAnswer(std::string otherwise);

  void BackOff(const Failure& failure);
  bool TakeMoreCare(const Failure& failure);
  void ReportHalt(const Failure& failure);
  void AwaitDecision(const Failure& failure);

  const ApplierOptions options_;
  const Feed feed_;
  Migration& migration_;
  const Copier::Factory new_copier_;
  Waiter& waiter_;
  Log log_;
  ApplierReporter reporter_;
  Holds::Hold hold_;  // On everything, until the checkpoint has been read.
  RetryPolicy retry_;
  BatchLimit batch_limit_;
  Steering steering_;
  unsigned failures_ = 0;              // Since the last progress.
  unsigned failures_in_applying_ = 0;  // Those of them that came once the checkpoint was taken.

  std::mutex mutex_;  // For these two, which an operator's thread uses too.
  std::optional<Failure> stopped_;
  std::optional<Decision> decision_;
};

}  // namespace binrelay
