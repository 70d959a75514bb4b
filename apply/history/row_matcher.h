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
  // Warns once of each table whose rows it may miss, as where the column names are unknown.
  RowMatcher(const std::vector<ColumnCondition>& where, Log log);

  // `table` is the row's table with all that the schema history knows of its columns.
  Result<bool> Matches(const std::shared_ptr<const TableMap>& table, const RowImage& before,
                       const RowImage& after);

  // Takes over what another matcher of the same conditions has seen, and gives its warnings.
  void Merge(const RowMatcher& other);
  // For the end of a search. Fails if there were rows, and a condition could be applied to none.
  Status CheckApplied() const;

 private:
  struct Condition {
    ColumnCondition typed;
    bool was_applied = false;
    Status obstacle;  // Why it could not be applied to some table.

    void NoteObstacle(const Status& error);
  };
  // The values that a row may have, by column number.
  using Values = std::map<std::size_t, std::vector<TypedValue>>;

  // Nothing if no row of the table can match.
  std::optional<Values> Bind(const TableMap& table);
  Status Bind(const ColumnCondition& condition, const TableMap& table, Values& wanted);
  Result<std::size_t> FindColumn(const std::string& name, const TableMap& table);
  static Result<bool> Meets(const Values& wanted, const TableMap& table, const RowImage& image,
                            const RowImage& earlier);
  void Warn(const std::string& message);

  Log log_;
  std::vector<Condition> conditions_;
  std::map<std::shared_ptr<const TableMap>, std::optional<Values>> tables_;
  std::set<std::string> warnings_;
};

}  // namespace binrelay
