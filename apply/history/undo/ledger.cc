#include "apply/history/undo/ledger.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"

namespace binrelay::undo_ledger {

TableName Name() { return {std::string(kOwnDatabase), "undone"}; }

std::string MarkRun() {
  return fmt::format("REPLACE INTO {} VALUES ('last run', UUID())", QuoteName(Name()));
}

std::string Lacks(const std::string& id) {
  return fmt::format("NOT EXISTS (SELECT 1 FROM {} WHERE id = '{}')", QuoteName(Name()), id);
}

std::string RecordIf(const std::string& condition, const std::string& id,
                     const std::string& transaction) {
  return fmt::format("INSERT INTO {} SELECT '{}', {} FROM DUAL WHERE {}", QuoteName(Name()), id,
                     Quoted(transaction), condition);
}

}  // namespace binrelay::undo_ledger
