#pragma once

#include "apply/dialect/target.h"
#include "apply/migrate/check/source_check.h"
#include "apply/sync/route/rules.h"

namespace binrelay {

// By the server on which they are fixed.
struct MigrationFindings {
  Findings source;
  Findings target;
};

// Whether the target can take the source's tables. It changes nothing, and for a
// snapshot locks the source for a moment.
Result<MigrationFindings> CheckMigration(ExaminedSource& source, Target& target, const Rules& rules,
                                         const SourceUse& use);

// Explains the choice between TiDB's two kinds of primary key.
Findings CheckKindOfKeys(const Target& target, bool has_clustered_keys);

}  // namespace binrelay
