#pragma once

#include "apply/migrate/compare/sides.h"
#include "apply/migrate/programs/transcript.h"

namespace binrelay {

// What the time zone SYSTEM means on each source, where the operator has said it.
using SystemZones = std::map<std::string, std::string>;

// Gives the target the sources' routines, views, triggers and events, with their definers. What
// cannot be installed is a fault in the transcript. No applier may be running.
Status InstallProgramsAndViews(Sides& sides, const SystemZones& zones, Transcript& transcript);

}  // namespace binrelay
