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

  static Result<ColumnCondition> Parse(std::string_view text);
};

// A change must pass every member that is set.
struct ChangeFilter {
  std::optional<When> since;
  std::optional<When> until;
  std::optional<GtidChoice> gtids;
  std::vector<TablePattern> include;
  std::vector<TablePattern> exclude;
  std::set<RowOp> row_ops = {RowOp::kInsert, RowOp::kUpdate, RowOp::kDelete};
  bool takes_ddl = true;  // With --where, only if --op asks for it.
  std::vector<ColumnCondition> where;

  static Result<ChangeFilter> Parse(const FilterArguments& arguments);

  // Whether it may leave out a change between --since and --until.
  bool IsSelective() const;
  bool TakesGtid(const std::optional<Gtid>& gtid) const;
  // A database is taken if any table in it may be.
  bool TakesTable(const TableName& name) const;
  bool TakesRows(const TableName& table, RowOp op) const;
  // By its kind and its tables. Never one about accounts, which holds password hashes.
  bool TakesStatement(const Statement& statement) const;
};

}  // namespace binrelay
