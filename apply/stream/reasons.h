#pragma once

#include "base/status.h"

// Why a change stream cannot go on.

namespace binrelay {

inline constexpr Status::Reason kHistoryGap = StopReason("history_gap");
inline constexpr Status::Reason kSourceIncident = StopReason("source_incident");
inline constexpr Status::Reason kLoggedAsStatement = StopReason("logged_as_statement");
inline constexpr Status::Reason kUnknownEvent = StopReason("unknown_event");
inline constexpr Status::Reason kXaPrepareMissing{"xa_prepare_missing", Status::Code::kNotFound,
                                                  Status::Action::kStop};

}  // namespace binrelay
