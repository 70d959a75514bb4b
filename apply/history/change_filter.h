#pragma once

// Which changes `find`, `undo` and `tail` are about. HistorySearch (history_search.h) finds them in
// a store, and RowMatcher (row_matcher.h) applies --where.

#include <set>

#include "apply/history/filter_arguments.h"
#include "apply/stream/when.h"
#include "apply/sync/route/pattern.h"

namespace binrelay {

// Transactions by their GTIDs. Unlike in a GtidSet, a MariaDB GTID stands only for itself.
class GtidChoice {
 public:
  static Result<GtidChoice> Parse(std::string_view text);

  bool Has(const Gtid& gtid) const;
  // Whether one of them is in a run of transactions with the GTIDs `run`, which follows `before`.
  bool IsIn(const GtidSet& run, const GtidSet& before) const;

 private:
  GtidSet mysql_;
  std::vector<Gtid> mariadb_;
};

// One --where.
struct ColumnCondition {
  std::string column;  // A name, or a number such as "@1".
  std::string value;
};

// A change must pass every member that is set.
struct ChangeFilter {
  std::optional<When> since;
  std::optional<When> until;
  std::optional<GtidChoice> gtids;
  std::vector<TablePattern> include;
  std::vector<TablePattern> exclude;
  std::set<RowOp> row_ops = {RowOp::kInsert, RowOp::kUpdate, RowOp::kDelete};
  bool takes_ddl = true;
  std::vector<ColumnCondition> where;

  static Result<ChangeFilter> Parse(const FilterArguments& arguments);

  bool TakesGtid(const std::optional<Gtid>& gtid) const;
  // A database is taken if any table in it may be.
  bool TakesTable(const TableName& name) const;
  bool TakesRows(const TableName& table, RowOp op) const;
  // By its kind and its tables. With --where, only one that may change rows without logging them,
  // such as TRUNCATE. Never one about accounts, which holds password hashes.
  bool TakesStatement(const Statement& statement) const;
};

// The tables and databases that a statement may change, as far as its text says. Empty if it does
// not say, as for a call of a stored function.
std::vector<TableName> TablesChangedBy(const Statement& statement);

// What a statement of StatementKind::kRows may do to rows.
std::set<RowOp> RowOpsOf(const Statement& statement);

}  // namespace binrelay
