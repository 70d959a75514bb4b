#pragma once

// A table on the server that lists the changes that have been undone. A row usually shows that by
// itself, but not if it has no key or its key has changed: a second run would take another row for
// it. The ledger is written in the transaction that undoes them.

#include <string>

#include "protocol/rows/table_map.h"

namespace binrelay::undo_ledger {

inline constexpr std::string_view kColumns =
    "id CHAR(32) CHARACTER SET ascii PRIMARY KEY, source_transaction TEXT CHARACTER SET utf8mb4";

TableName Name();

// Comes first. It makes two runs take turns, and marks the transaction in the binlog.
std::string MarkRun();
// A condition.
std::string Lacks(const std::string& id);
std::string RecordIf(const std::string& condition, const std::string& id,
                     const std::string& transaction);

}  // namespace binrelay::undo_ledger
