#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "apply/schema/catalogue.h"

namespace binrelay::schema {

// The least that turns one definition of a table into another. It points into both.
struct TableDiff {
  struct ColumnEdit {
    const Column* from = nullptr;  // Null if it is added.
    const Column* to = nullptr;
    std::optional<std::string> after;  // If it is added or moves. Empty for FIRST.
  };

  std::vector<const Column*> dropped_columns;
  std::vector<ColumnEdit> columns;  // In their new order.
  // What changes is dropped and added, except that an index can get another name or visibility.
  std::vector<const Index*> dropped_indexes, added_indexes;
  std::vector<std::pair<const Index*, const Index*>> altered_indexes;
  std::vector<const ForeignKey*> dropped_foreign_keys, added_foreign_keys;
  std::vector<const Check*> dropped_checks, added_checks;

  static TableDiff Between(const Table& before, const Table& after, const ColumnOrigins& origins);
};

// Pairs the columns that have the same name.
ColumnOrigins OriginsByName(const Table& before, const Table& after);

}  // namespace binrelay::schema
