#pragma once

#include "apply/preflight/source_check.h"
#include "apply/route/rules.h"
#include "apply/target/target.h"

namespace binrelay {

// By the server on which they are fixed.
struct MigrationFindings {
  Findings source;
  Findings target;
};

// Whether the target can take the source's tables. It changes nothing.
Result<MigrationFindings> CheckMigration(ExaminedSource& source, Target& target, const Rules& rules,
                                         const SourceUse& use);

}  // namespace binrelay
