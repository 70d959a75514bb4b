#pragma once

// From a snapshot's staging table to the table that its rows are for.

#include <functional>
#include <map>
#include <string>
#include "apply/dialect/target.h"

#include "apply/migrate/copy/copy_record.h"
#include "apply/sync/origin/origin_marker.h"

namespace binrelay {

// What the destination calls the staging table's columns now, by their names in lower case. It no
// longer has one whose name is empty. One that is not listed keeps its name.
using NewColumnNames = std::map<std::string, std::string>;

// Gives the error for a duplicate key if a staged row has a key that the destination has already.
Status CheckKeysAreFree(ServerSession& session, const CopyRecord& copy,
                        const NewColumnNames& names);

struct StagedMove {
  Target& target;
  const Endpoint& endpoint;
  const OriginMarker& origin;
  std::function<bool()> should_pause;  // Asked between transactions.
};

// Moves a part in each transaction, so that it can be stopped at any point and run again. Returns
// whether all rows are moved.
Result<bool> MoveRows(const StagedMove& move, const CopyRecord& copy, const NewColumnNames& names);

}  // namespace binrelay
