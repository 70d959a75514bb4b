#pragma once

#include <string>

#include "apply/dialect/target.h"
#include "apply/server/source_reader.h"
#include "apply/sync/route/rules.h"
#include "base/log.h"

namespace binrelay {

// Gives the target those stored functions of the included databases that it lacks, since views may
// call them. One that cannot be read or made gets a warning. It fails only for an error that may
// pass, and can be called again after any. `applier` is the name of the checkpoint.
Status InstallFunctions(SourceReader& source, Target& target, const Rules& rules,
                        const std::string& applier, const Log& log);

}  // namespace binrelay
