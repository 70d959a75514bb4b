#pragma once

// From a snapshot's staging table to the table that its rows are for.

#include "apply/dialect/target.h"
#include "apply/migrate/import/ledger.h"
#include "apply/sync/origin/origin_marker.h"

namespace binrelay {

// Gives the error for a duplicate key if a staged row has a key that the destination has already.
Status CheckKeysAreFree(ServerSession& session, const CopyRecord& copy);

// Moves a part in each transaction, so that it can be stopped at any point and run again.
Status MoveRows(Target& target, const Endpoint& endpoint, const OriginMarker& origin,
                const CopyRecord& copy);

}  // namespace binrelay
