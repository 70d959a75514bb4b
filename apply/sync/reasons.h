#pragma once

#include "base/status.h"
#include "protocol/rows/table_map.h"

// Why an applier stops or waits.

namespace binrelay {

inline constexpr Status::Reason kFencedOut = StopReason("fenced_out");
inline constexpr Status::Reason kRowMissing = StopReason("row_missing");
inline constexpr Status::Reason kTransactionTooLarge = StopReason("transaction_too_large");
inline constexpr Status::Reason kRowTooLarge = StopReason("row_too_large");
inline constexpr Status::Reason kUnknownStatement = StopReason("unknown_statement");
inline constexpr Status::Reason kDdlAfterRows = StopReason("ddl_after_rows");
inline constexpr Status::Reason kNamesCollide = StopReason("names_collide");
inline constexpr Status::Reason kShardConflict = StopReason("shard_conflict");
inline constexpr Status::Reason kPartlyIncluded = StopReason("partly_included");
inline constexpr Status::Reason kDdlHalfDone = StopReason("ddl_half_done");
inline constexpr Status::Reason kTargetIsSource{"target_is_source", Status::Code::kInvalid,
                                                Status::Action::kStop};
inline constexpr Status::Reason kCheckpointTooNew{"checkpoint_too_new", Status::Code::kInvalid,
                                                  Status::Action::kStop};
// Attempt after attempt has reached the target and then failed before a commit.
inline constexpr Status::Reason kNoProgress = RetryReason("no_progress");
// An operator's skip, replace or resume does not fit the applier's state.
inline constexpr Status::Reason kDecisionRefused = RetryReason("decision_refused");
// These three end an attempt without being errors, and are shown as states.
inline constexpr Status::Reason kPausedByOperator = StopReason("paused");
inline constexpr Status::Reason kUntilReached = StopReason("until_reached");
inline constexpr Status::Reason kMigrationFinished = StopReason("finished");
inline constexpr Status::Reason kTableBusy = WaitReason("table_busy");
inline constexpr Status::Reason kCheckpointHeld = WaitReason("checkpoint_held");
inline constexpr Status::Reason kSourceEndUnknown = WaitReason("source_end_unknown");

inline Status NamesCollide(const TableName& name, const TableName& other) {
  return {kNamesCollide,
          "the target ignores the case of names, so it would take " + name.ToString() + " and " +
              other.ToString() +
              " for the same table. Exclude one of them, or route it to another name"};
}

}  // namespace binrelay
