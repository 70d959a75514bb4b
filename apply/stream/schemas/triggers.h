#pragma once

#include <map>
#include <string>
#include <vector>

#include "apply/schema/statement.h"

namespace binrelay {

struct Trigger {
  std::string name;
  std::string event;  // "INSERT", "UPDATE" or "DELETE".

  friend bool operator==(const Trigger&, const Trigger&) = default;
};

using TriggerMap = std::map<TableName, std::vector<Trigger>>;

// In place of any of that name in the table's database.
void PutTrigger(const TableName& table, Trigger trigger, TriggerMap& triggers);

// Follows a statement of StatementKind::kTrigger.
void ApplyTriggerStatement(const Statement& statement, bool folds_names, TriggerMap& triggers);

}  // namespace binrelay
