#pragma once

#include <string>

#include "apply/migrate/import/ledger.h"
#include "apply/sync/initial_copy.h"

namespace binrelay {

// Removes what a snapshot that was cut short has put into the target, and nothing that another name
// or the user has. Fails with kCopyMixed where the two cannot be told apart. It may be stopped at
// any point and run again.
Status UndoSnapshot(const InitialCopy::Context& context, ImportLedger& ledger);

// For a MadeTable. Empty if the target has no such table.
Result<std::string> DigestOfDefinition(ServerSession& session, const TableName& table);

}  // namespace binrelay
