// SELECT, INSERT, REPLACE, UPDATE and DELETE.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/sim/applier/sql.h"

namespace binrelay::test {
namespace {

class RowStatement {
 public:
  explicit RowStatement(SqlRequest request)
      : database_(request.database), session_(request.session), in_(request.in) {}

  Result<ResultSet> Run() {
    if (in_.Accept("SELECT")) return Select();
    if (in_.Accept("UPDATE")) return Change(true);
    if (in_.Accept("DELETE FROM")) return Change(false);
    const bool replaces = in_.Accept("REPLACE INTO");
    if (!replaces) in_.Expect("INSERT INTO");
    return Insert(replaces);
  }

 private:
  using Assignments = std::vector<std::pair<std::size_t, Formula>>;

  Result<ResultSet> Select() {
    const bool wants_columns = in_.Next().text == "*";
    in_.Expect("FROM");
    TRY(OpenTable());
    const ModelDatabase::Condition matches = Where();
    const std::size_t order = in_.Accept("ORDER BY") ? in_.ColumnOf(*table_) : 0;
    const std::size_t limit = Limit();
    const bool locks = in_.Accept("FOR UPDATE");
    TRY(in_.Finish());
    TRY_ASSIGN(ModelRows rows, locks ? database_.ReadForUpdate(session_, name_, matches, limit)
                                     : database_.Read(session_, name_, matches));
    ResultSet reply;
    for (auto& [id, row] : rows) reply.rows.push_back(std::move(row));
    std::ranges::sort(reply.rows,
                      [order](const Row& a, const Row& b) { return a[order] < b[order]; });
    reply.rows.resize(std::min(limit, reply.rows.size()));
    if (!wants_columns) return ResultSet{{{"1"}}, std::vector(reply.rows.size(), Row{"1"})};
    for (const ModelColumn& column : table_->columns) reply.columns.push_back({column.name});
    return reply;
  }

  // It counts the rows that it finds, as a server does for the applier.
  Result<ResultSet> Change(bool updates) {
    TRY(OpenTable());
    if (updates) in_.Expect("SET");
    const Assignments assignments = updates ? ReadAssignments() : Assignments();
    const ModelDatabase::Condition matches = Where();
    const std::size_t limit = Limit();
    TRY(in_.Finish());
    TRY_ASSIGN(const ModelRows rows, database_.ReadForUpdate(session_, name_, matches, limit));
    for (const auto& [id, row] : rows) {
      TRY(database_.Put(session_, name_, id,
                        updates ? std::optional(Assigned(row, assignments)) : std::nullopt));
    }
    return ResultSet{.affected_rows = rows.size()};
  }

  Result<ResultSet> Insert(bool replaces) {
    TRY(OpenTable());
    TRY_ASSIGN(const std::vector<Row> rows, NewRows());
    const Assignments on_duplicate =
        in_.Accept("ON DUPLICATE KEY UPDATE") ? ReadAssignments() : Assignments();
    TRY(in_.Finish());
    ResultSet reply;
    for (const Row& inserted : rows) {
      RowId id = database_.NewRowId();
      Row row = inserted;
      TRY_ASSIGN(const ModelRows duplicates, database_.Duplicates(session_, name_, id, row));
      if (!duplicates.empty() && (replaces || !on_duplicate.empty())) {
        const auto& [old_id, old] = *duplicates.begin();
        id = old_id;
        if (!replaces) row = Assigned(old, on_duplicate, inserted);
        if (row != old) ++reply.affected_rows;
      }
      TRY(database_.Put(session_, name_, id, std::move(row)));
      ++reply.affected_rows;
    }
    return reply;
  }

  Result<std::vector<Row>> NewRows() {
    Row initial;
    std::vector<std::size_t> columns;
    for (const ModelColumn& column : table_->columns) {
      columns.push_back(initial.size());
      initial.push_back(column.initial);
    }
    if (in_.Accept("SET")) return std::vector<Row>{Assigned(initial, ReadAssignments())};
    if (in_.Sees("(")) {
      columns.clear();
      for (const std::string& name : in_.Names()) {
        TRY_ASSIGN(columns.emplace_back(), table_->Find(name));
      }
    }
    in_.Expect("VALUES");
    std::vector<Row> rows;
    do {
      Row& row = rows.emplace_back(initial);
      for (std::size_t i = 0; i < columns.size(); ++i) {
        in_.Expect(i == 0 ? "(" : ",");
        row[columns[i]] = in_.Constant();
      }
      in_.Expect(")");
    } while (in_.Accept(","));
    return rows;
  }

  Status OpenTable() {
    name_ = in_.Table();
    TRY_ASSIGN(table_, database_.OpenTable(session_, name_));
    return Status::Ok();
  }

  Assignments ReadAssignments() {
    Assignments assignments;
    do {
      const std::size_t column = in_.ColumnOf(*table_);
      in_.Expect("=");
      assignments.emplace_back(column, in_.Expression(*table_));
    } while (in_.Accept(","));
    return assignments;
  }

  static Row Assigned(Row row, const Assignments& assignments, const Row& inserted = {}) {
    for (const auto& [column, formula] : assignments) row[column] = formula(row, inserted);
    return row;
  }

  ModelDatabase::Condition Where() {
    if (!in_.Accept("WHERE")) return [](const Row&) { return true; };
    return [formula = in_.Expression(*table_)](const Row& row) { return formula(row, {}) == "1"; };
  }

  std::size_t Limit() { return in_.Accept("LIMIT") ? in_.AcceptNumber().value_or(0) : SIZE_MAX; }

  ModelDatabase& database_;
  ModelSession& session_;
  SqlReader& in_;
  TableName name_;
  const ModelTable* table_ = nullptr;
};

}  // namespace

Result<ResultSet> ExecuteOnRows(SqlRequest request) { return RowStatement(request).Run(); }

}  // namespace binrelay::test
