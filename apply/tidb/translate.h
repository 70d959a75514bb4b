#pragma once

#include "apply/target/dialect.h"
#include "apply/tidb/release.h"

namespace binrelay {

// The steps are in UTF-8, and each makes at most one DDL job.
Result<Translation> TranslateForTiDb(const Statement& statement, const TargetFacts& target,
                                     const TiDbRelease& release);

}  // namespace binrelay
