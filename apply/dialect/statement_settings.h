#pragma once

#include "apply/dialect/plan/traits.h"
#include "apply/schema/statement.h"
#include "apply/server/facts.h"

namespace binrelay {

// What the time zone SYSTEM means on the source.
struct SourceZone {
  std::string configured;    // If the operator has said it.
  std::string abbreviation;  // The source's system_time_zone.
};

// The session that a statement ran in on the source, as far as the target can have it.
Result<SessionSettings> SettingsFor(const Statement& statement, const ServerFacts& target,
                                    const DdlTraits& traits, const SourceZone& zone);

}  // namespace binrelay
