#pragma once

// Whether the store has all that the user has asked to undo.

#include "apply/history/undo/stored_history.h"

namespace binrelay {

// Fails if --since lies in binlogs that have been purged, or --gtid names a transaction that is not
// stored. `gtids` is that flag as it was typed.
Status CheckCoverage(const StoredHistory& history, const std::optional<std::string>& gtids,
                     std::optional<std::uint32_t> epoch);

// For a --since that is older than the first binlog that the relay ever stored.
std::optional<std::string> WarningOfEarlyStart(const StoredHistory& history);

}  // namespace binrelay
