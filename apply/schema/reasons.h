#pragma once

#include "base/status.h"

namespace binrelay::schema {

// The statement is understood, but what the server made of it depends on more than the binlog says.
inline constexpr Status::Reason kDdlOutcomeUnknown = StopReason("ddl_outcome_unknown");

}  // namespace binrelay::schema
