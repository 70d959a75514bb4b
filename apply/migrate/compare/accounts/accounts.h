#pragma once

// binrelay makes no accounts. It says which the target lacks, and how to make them.

#include "apply/migrate/compare/sides.h"
#include "apply/migrate/programs/transcript.h"

namespace binrelay {

// Returns whether there are any.
Result<bool> ListMissingAccounts(Sides& sides, const Transcript& transcript);
// The statements that give the target those accounts, and the grants that it lacks.
Status PrintAccountStatements(Sides& sides, const Transcript& transcript);

}  // namespace binrelay
