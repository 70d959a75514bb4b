#pragma once

// The rows of one table as SQL for a script: every value exact, and every statement on one line.

#include <memory>
#include <string>
#include <vector>

#include "apply/dialect/values/column_binding.h"
#include "apply/dialect/values/generated_columns.h"
#include "apply/schema/server_version.h"
#include "apply/schema/table.h"
#include "protocol/rows/rows_event.h"

namespace binrelay {

// What a session must run first, for the statements to mean what they say.
std::vector<std::string> RowSqlSettings();

class RowSql {
 public:
  // `definition` must match `map`. It may be null if `map` has the columns' names; the table then
  // counts as having no key and no generated columns. `server` is where the SQL will run.
  static Result<RowSql> Make(std::shared_ptr<const TableMap> map, const schema::Table* definition,
                             schema::ServerVersion server);

  // The change as an INSERT, UPDATE or DELETE, without a semicolon. It finds its row by the key, or
  // else by all that `before` has. Images may be minimal, and `after` may hold JSON edits.
  Result<std::string> Write(RowOp op, const RowImage& before, const RowImage& after) const;

  // The parts, for other statements. They leave out the fields that are absent.
  const std::string& quoted_name() const { return quoted_name_; }
  // "`a`,`b`" and "1,'x'", without generated columns.
  std::string Columns(const RowImage& row) const;
  Result<std::string> Values(const RowImage& row) const;
  // "`a`=1" for each column that differs, and for each that would otherwise update itself.
  Result<std::string> Assignments(const RowImage& from, const RowImage& to) const;
  // A condition for the row with this key, by the key's collation. Needs has_key().
  Result<std::string> HasKeyOf(const RowImage& row) const;
  // A condition for the rows that are the same in every byte. JSON edits are those of `earlier`.
  Result<std::string> Equals(const RowImage& row, const RowImage& earlier = {}) const;
  // Follows Equals() in an UPDATE or DELETE, so that it takes one of several such rows.
  std::string LimitToOne(const RowImage& row) const;

  // Statements that leave UTC for a time zone in which the server computes what the source did, as
  // for a generated DATE(at). `row` is the one to write, if any. Empty if the zone does not matter.
  Result<std::vector<std::string>> EnterZoneFor(const RowImage& row) const;

  // Whether a unique key tells all rows apart.
  bool has_key() const { return !key_.empty(); }
  bool has_unique_index() const { return !table_->unique_keys.empty(); }
  // Whether the image has each column that is not generated, and the key.
  bool IsWhole(const RowImage& row) const;
  // Whether two images agree in the key, or in all columns that are not generated.
  bool SameKey(const RowImage& a, const RowImage& b) const;
  bool SameValues(const RowImage& a, const RowImage& b) const;

 private:
  RowSql() = default;

  Result<std::string> WhereClause(const RowImage& row) const;

  std::shared_ptr<const TableMap> map_;
  std::shared_ptr<const TargetTable> table_;
  std::string quoted_name_;
  // These borrow from the two above.
  std::shared_ptr<const GeneratedColumns> generated_;
  std::vector<BoundColumn> columns_;
  std::vector<BoundColumn> writable_;
  std::vector<BoundColumn> key_;
};

}  // namespace binrelay
