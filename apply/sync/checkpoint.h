#pragma once

#include "apply/dialect/target.h"
#include "apply/sync/origin/origin_marker.h"
#include "apply/sync/progress.h"
#include "apply/sync/reasons.h"

namespace binrelay {

// The places in a row event of the columns that another applier reads.
namespace checkpoint_table {
inline constexpr std::string_view kName = "checkpoint";
inline constexpr std::size_t kApplier = 0, kServer = 10, kDdlEvidence = 15;
}  // namespace checkpoint_table

// An applier's rows in the target's table binrelay.checkpoint: one for each worker, written in the
// same transaction as the changes that it covers. The column `lane` holds the worker's number, and
// `round` the batch's. docs/applier.md describes the rest.
//
// Every write names the owner that took the rows over, so an applier that has been replaced can
// commit nothing.
class Checkpoint {
 public:
  Checkpoint(Target& target, std::string name)
      : target_(target), name_(std::move(name)), origin_(target, name_) {}

  const std::string& name() const { return name_; }

  // Nothing if this applier has never run there. It takes no lock and changes nothing.
  Result<std::optional<Progress>> Peek();

  // Waits for any commit that is still under way, and makes this the owner. `first` gives the
  // progress if none is stored. Fails with kCheckpointHeld while another applier is alive.
  Result<Progress> TakeOver(std::size_t workers, const std::function<Result<Progress>()>& first);
  // Fails if that is no longer so.
  Status CheckStillOwned();
  // Makes sure that whoever owns it can commit nothing more.
  Status FenceOutOwner();
  // The same for all appliers that have taken over from each other since it was made, unless one of
  // them was of a release that keeps no model of the source's schema.
  std::uint64_t generation() const { return (owner_ == 0 ? stored_owner_ : owner_) >> kOwnBits; }

  // For a worker's transaction. All workers save the same mark for one batch.
  void NextBatch() { ++batch_; }
  SqlStatement Save(std::size_t worker, const Progress& progress) const;

  // For a transaction that changes the state of copies. While there are any, the checkpoint has a
  // format that the first release refuses, since that would take their tables for whole.
  SqlStatement SetHasCopies(bool has_copies) const;

  const Unfinished& unfinished() const { return unfinished_; }
  // Stores it now, or as part of a transaction on worker 0.
  Status Record(const Unfinished& unfinished);
  SqlStatement Save(const Unfinished& unfinished);

  // Marks what is written under this checkpoint. TakeOver() makes it ready.
  OriginMarker& origin() { return origin_; }

 private:
  static constexpr unsigned kOwnBits = 32;  // Of an owner. The others are its generation.

  Result<std::optional<Progress>> Read(std::string_view locking);
  std::string Assignments(const Progress& progress) const;
  SqlStatement Update(std::size_t worker, const std::string& assignments) const;

  Target& target_;
  std::string name_;
  OriginMarker origin_;
  std::size_t workers_ = 0;
  std::uint64_t owner_ = 0;
  std::uint64_t stored_owner_ = 0;  // When it was last read.
  std::uint64_t format_ = 1;
  std::uint64_t batch_ = 0;
  Unfinished unfinished_;
};

}  // namespace binrelay
