#pragma once

#include <map>

#include "apply/history/change_filter.h"
#include "apply/history/typed_value.h"
#include "base/log.h"

namespace binrelay {

// Applies --where. A row matches if one of its images meets all conditions. Conditions on the same
// column are alternatives. For one thread.
class RowMatcher {
 public:
  // Warns once of each table that a condition cannot be applied to, since it has no column names.
  RowMatcher(const std::vector<ColumnCondition>& where, Log log);

  // `table` is the row's table with all that the schema history knows of its columns.
  Result<bool> Matches(const std::shared_ptr<const TableMap>& table, const RowImage& before,
                       const RowImage& after);

  // Takes over what another matcher of the same conditions has seen.
  void Merge(const RowMatcher& other);
  // For the end of a search. Fails if there were rows, and a condition could be applied to none.
  Status CheckApplied() const;

 private:
  struct Condition {
    ColumnCondition typed;
    bool was_applied = false;
    std::string obstacle;  // Why it could not be applied to some table.
  };
  // The values that a row may have, by column number. Nothing if no row of the table can match.
  using Wanted = std::optional<std::map<std::size_t, std::vector<TypedValue>>>;

  Wanted Bind(const TableMap& table);
  std::optional<std::size_t> FindColumn(Condition& condition, const TableMap& table);

  Log log_;
  std::vector<Condition> conditions_;
  std::map<std::shared_ptr<const TableMap>, Wanted> tables_;
  std::set<TableName> warned_of_;
};

}  // namespace binrelay
