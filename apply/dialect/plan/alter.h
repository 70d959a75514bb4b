#pragma once

// What the dialects share in planning an ALTER TABLE.

#include <optional>
#include <string>
#include <vector>

#include "apply/dialect/plan/plan.h"
#include "apply/dialect/plan/translator.h"
#include "apply/schema/syntax.h"
#include "apply/schema/table_diff.h"

namespace binrelay {

// One table of the target on its way from one definition to another. It has its new name already.
struct Alteration {
  const schema::Table& before;
  const schema::Table& after;
  const schema::TableDiff& diff;
  const schema::Table& on_source;  // What `after` is the translation of, column for column.
  const schema::Syntax* syntax;    // For what is no part of a definition. Null if there is none.
  Translator& translator;

  // "ALTER TABLE name ".
  std::string Head() const;
  // The table's options that change, such as COMMENT = 'x', without its engine and its collation.
  std::vector<std::string> OptionClauses() const;
  // Empty if the partitions stay as they are.
  std::string PartitionClause() const;

  // " FIRST", " AFTER name", or nothing.
  std::string PositionSql(const schema::TableDiff::ColumnEdit& edit) const;

  // For a new column whose rows the target would not fill as the source did: the value that they
  // get.
  std::optional<std::string> FillFor(const schema::Column& column) const;
  // Such a column is added in this form, then filled by this statement, and then modified.
  static schema::Column Unfilled(schema::Column column);
  // The table has the columns `present` at that time.
  std::string FillStatement(const schema::Column& column, const std::string& value,
                            const std::vector<schema::Column>& present) const;
};

bool OnlyRenames(const schema::TableDiff::ColumnEdit& edit);
bool OnlyChangesDefault(const schema::TableDiff::ColumnEdit& edit);
// What follows ALTER COLUMN and the name in such a change.
std::string NewDefaultSql(const schema::Column& column);

using AlterPlanner = Result<std::vector<DdlStep>> (*)(const Alteration&);

// For MySQL and MariaDB, which make all changes at once.
Result<std::vector<DdlStep>> PlanMySqlAlter(const Alteration& alteration);

}  // namespace binrelay
