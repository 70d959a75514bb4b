#pragma once

#include "apply/dialect/dialect.h"
#include "apply/dialect/tidb/release.h"

namespace binrelay {

// The steps are in UTF-8, and each makes at most one DDL job.
Result<Translation> TranslateForTiDb(const Statement& statement, const ServerFacts& target,
                                     const TiDbRelease& release);

}  // namespace binrelay
