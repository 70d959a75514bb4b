#pragma once

#include "apply/progress.h"
#include "apply/target/target.h"

namespace binrelay {

// An applier's rows in the target's table binrelay.checkpoint: one for each lane, which commits
// with the rows that it covers. docs/applier.md describes the columns.
//
// Every write names the owner that took the rows over, so an applier that has been replaced can
// commit nothing.
class Checkpoint {
 public:
  Checkpoint(Target& target, std::string name) : target_(target), name_(std::move(name)) {}

  // Nothing if this applier has never run there. It takes no lock and changes nothing.
  Result<std::optional<Progress>> Peek();

  // Waits for any commit that is still under way, and makes this the owner. `first` gives the
  // progress if none is stored. Fails with Code::kIo while another applier is alive.
  Result<Progress> TakeOver(std::size_t lanes, const std::function<Result<Progress>()>& first);
  // Fails if that is no longer so.
  Status CheckStillOwned();

  // For a lane's transaction. The lanes of one round have the same `mark`.
  void NextRound() { ++round_; }
  Order Save(std::size_t lane, const Progress& progress) const;

  const Unfinished& unfinished() const { return unfinished_; }
  // Stores it now, or as part of a transaction on lane 0.
  Status Record(const Unfinished& unfinished);
  Order Save(const Unfinished& unfinished);

 private:
  Result<std::optional<Progress>> Read(std::string_view locking);
  std::string Assignments(const Progress& progress) const;
  Order Update(std::size_t lane, const std::string& assignments) const;

  Target& target_;
  std::string name_;
  std::uint64_t owner_ = 0;
  std::uint64_t round_ = 0;
  Unfinished unfinished_;
};

// Whether an error says that another applier has taken the checkpoint.
bool IsFencedOut(const Status& error);

}  // namespace binrelay
