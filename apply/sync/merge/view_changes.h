#pragma once

#include "apply/sync/ddl/step_runner.h"
#include "apply/sync/merge/shard_directory.h"

namespace binrelay {

// The statement in a form that can run again: with OR REPLACE, or IF EXISTS.
Result<Ddl> MakeViewStatementRepeatable(const Ddl& ddl);

// Applies a statement about views that several shards may send. It runs when the first of them
// sends it, and no shard waits for another. `ddl` has the source's names.
Status ApplyToSharedViews(const Ddl& ddl, ShardDirectory& directory, StepRunner& steps);

}  // namespace binrelay
