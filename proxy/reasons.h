#pragma once

// Why the relay is not following its source. docs/errors.md explains each.

#include "base/status.h"

namespace binrelay {

inline constexpr Status::Reason kSourceNotConnected = WaitReason("source_not_connected");
inline constexpr Status::Reason kAwaitingPromotion = WaitReason("awaiting_promotion");
inline constexpr Status::Reason kUpstreamEmpty = WaitReason("upstream_empty");

inline constexpr Status::Reason kSourceUnreachable = RetryReason("source_unreachable");
inline constexpr Status::Reason kSourceRefused = RetryReason("source_refused");
inline constexpr Status::Reason kSourceMisconfigured = RetryReason("source_misconfigured");
inline constexpr Status::Reason kSourceSilent = RetryReason("source_silent");
inline constexpr Status::Reason kSourceChanged = RetryReason("source_changed");
inline constexpr Status::Reason kGtidModeChanged = RetryReason("gtid_mode_changed");

// The same code, where what it refuses is the account itself.
inline constexpr Status::Reason kSourceRefusedLogin{kSourceRefused.name, Status::Code::kIo,
                                                    Status::Action::kStop};

inline bool IsSourceRefusedLogin(const Status& error) {
  return error.Is(kSourceRefusedLogin) && error.action() == kSourceRefusedLogin.action;
}

// In each of these, the source does not continue the stored history.
inline constexpr Status::Reason kSourceDiverged = StopReason("source_diverged");
inline constexpr Status::Reason kSourceLacksTransactions = StopReason("source_lacks_transactions");
inline constexpr Status::Reason kSourceLacksBinlog = StopReason("source_lacks_binlog");
inline constexpr Status::Reason kUpstreamGap = StopReason("upstream_gap");
inline constexpr Status::Reason kAcceptedStartRefused = StopReason("accepted_start_refused");

// The history is not in doubt, so consumers that are ahead go on waiting.
inline constexpr Status::Reason kStoreUnwritable{"store_unwritable", Status::Code::kIo,
                                                 Status::Action::kStop};

}  // namespace binrelay
