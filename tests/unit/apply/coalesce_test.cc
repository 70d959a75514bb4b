// Merging and dividing batches, against a table in memory that runs the statements.

#include "apply/sync/rows/coalesce.h"

#include <array>
#include <map>

#include "apply/sync/rows/batch.h"
#include "apply/sync/rows/table_writer.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

using Row = std::array<std::uint64_t, 3>;  // The columns a, b and c. The first is the primary key.

struct Model {
  bool is_b_unique = false;
  std::map<std::uint64_t, Row> rows;

  // Fails, and changes nothing, on a duplicate.
  bool Put(std::optional<std::uint64_t> replaced, const Row& row) {
    for (const auto& [key, other] : rows) {
      if (key != replaced && (key == row[0] || (is_b_unique && other[1] == row[1]))) return false;
    }
    if (replaced) rows.erase(*replaced);
    rows[row[0]] = row;
    return true;
  }
};

// Runs the few forms of statement that a TableWriter makes. Returns the rows affected as a server
// counts them, and 0 for a failure.
class Interpreter {
 public:
  Interpreter(Model& model, const std::string& sql) : model_(model), sql_(sql) {
    for (Tokens tokens(sql, {}, SIZE_MAX); !tokens.AtEnd();) {
      if (const auto number = tokens.AcceptNumber()) {
        numbers_.push_back(*number);
      } else {
        tokens.Next();
      }
    }
  }

  std::uint64_t Run() {
    if (sql_.starts_with("UPDATE")) return Update();
    std::uint64_t affected = 0;
    if (sql_.starts_with("DELETE")) {
      for (const std::uint64_t key : numbers_) affected += model_.rows.erase(key);
      return affected;
    }
    for (std::size_t i = 0; i < numbers_.size(); i += 3) {
      const std::uint64_t count = Insert({numbers_[i], numbers_[i + 1], numbers_[i + 2]});
      if (count == 0) return 0;
      affected += count;
    }
    return affected;
  }

 private:
  static std::string Name(std::size_t column) { return {'`', "abc"[column], '`'}; }

  std::uint64_t Insert(const Row& values) {
    const auto found = model_.rows.find(values[0]);
    if (found == model_.rows.end() || !Contains(sql_, "DUPLICATE")) return model_.Put({}, values);
    Row row = found->second;
    for (std::size_t i = 1; i < row.size(); ++i) {
      if (Contains(sql_, Name(i) + "=VALUES")) row[i] = values[i];
    }
    if (row == found->second) return 1;
    return model_.Put(row[0], row) ? 2 : 0;
  }

  std::uint64_t Update() {
    if (!model_.rows.contains(numbers_.back())) return 0;
    Row row = model_.rows[numbers_.back()];
    const std::string assignments = sql_.substr(0, sql_.find("WHERE"));
    for (std::size_t i = 0, next = 0; i < row.size(); ++i) {
      if (Contains(assignments, Name(i))) row[i] = numbers_[next++];
    }
    return model_.Put(numbers_.back(), row);
  }

  Model& model_;
  const std::string& sql_;
  std::vector<std::uint64_t> numbers_;
};

// Makes random changes to a model, and writes of them.
class Source {
 public:
  Source(std::uint64_t seed, std::uint64_t values) : random_(seed), values_(values) {
    model_.is_b_unique = random_.OneIn(2);
    TargetTable table{.name = {"s", "t"}, .unique_keys = {{{{0}}}}};
    if (model_.is_b_unique) table.unique_keys.push_back({{{1}}});
    for (const char* name : {"a", "b", "c"}) table.columns.push_back({name, "bigint", "bigint"});
    writer_ = Must(TableWriter::Make(map_, std::make_shared<TargetTable>(table), {}, {}));
  }

  const Model& model() const { return model_; }

  Batch NextBatch() {
    Batch batch;
    batch.members.resize(40);
    for (Batch::Member& member : batch.members) {
      member.bytes = random_.Between(1, 3);
      while (member.writes.size() < member.bytes) TryChange(member.writes);
    }
    return batch;
  }

 private:
  static RowImage ImageOf(const std::optional<Row>& row) {
    RowImage image;
    for (std::size_t i = 0; row && i < row->size(); ++i) {
      image.push_back({Field::State::kValue, {reinterpret_cast<const char*>(&(*row)[i]), 8}});
    }
    return image;
  }

  void TryChange(std::vector<Write>& writes) {
    const std::uint64_t key = random_.Below(values_);
    std::optional<Row> before;
    std::optional<Row> after = Row{key, random_.Below(values_), random_.Below(2)};
    if (model_.rows.contains(key)) after = before = model_.rows[key];
    if (before && random_.OneIn(3)) {
      after.reset();
      model_.rows.erase(key);
    } else {
      const std::size_t column = random_.Below(3);
      (*after)[column] = random_.Below(column == 2 ? 2 : values_);
      if (after == before || !model_.Put(before ? std::optional(key) : std::nullopt, *after))
        return;
    }
    const RowOp op = !before ? RowOp::kInsert : after ? RowOp::kUpdate : RowOp::kDelete;
    writes.push_back(
        Must(writer_->Prepare({op, map_, ImageOf(before), ImageOf(after), true}, false)));
  }

  Random random_;
  std::uint64_t values_;
  Model model_;
  const std::shared_ptr<const TableMap> map_ = std::make_shared<TableMap>(
      TableMap{{"s", "t"}, std::vector<ColumnInfo>(3, {.type = ColumnType::kLongLong, .size = 8})});
  std::unique_ptr<TableWriter> writer_;
};

// Returns how many statements it took.
std::size_t Apply(const std::vector<Batch::Member*>& members, Model& target) {
  std::vector<Write*> writes;
  for (Batch::Member* member : members) {
    for (Write& write : member->writes) writes.push_back(&write);
  }
  const std::vector<SqlStatement> orders = CoalesceWrites(writes);
  for (const SqlStatement& order : orders) {
    EXPECT_EQ(Interpreter(target, order.sql).Run(), order.expected_rows) << order.sql;
  }
  return orders.size();
}

TEST(MergeTest, FewerStatementsHaveTheEffectOfAllTheChanges) {
  ForEachSeed(200, [](std::uint64_t seed) {
    Source source(seed, 3 + seed % 20);
    Model target = source.model();
    std::size_t statements = 0;
    for (int i = 0; i < 3; ++i) {
      Batch batch = source.NextBatch();
      statements += Apply(DivideBatch(batch, 1).at(0), target);
      ASSERT_EQ(target.rows, source.model().rows);
    }
    if (!target.is_b_unique && seed % 20 > 15) {
      EXPECT_LT(statements, 3 * 60U);  // Of some 80 changes a batch.
    }
  });
}

TEST(MergeTest, TheLanesOfARoundMayCommitInAnyOrder) {
  std::size_t most_workers = 0;
  ForEachSeed(100, [&](std::uint64_t seed) {
    Source source(seed, 50 + seed * 3);
    Model target = source.model();
    for (int i = 0; i < 6; ++i) {
      Batch batch = source.NextBatch();
      auto workers = DivideBatch(batch, 4);
      most_workers = std::max(most_workers, workers.size());
      if (i % 2 == 0) std::ranges::reverse(workers);
      for (const auto& worker : workers) Apply(worker, target);
      ASSERT_EQ(target.rows, source.model().rows);
    }
  });
  EXPECT_EQ(most_workers, 4U);
}

}  // namespace
}  // namespace binrelay::test
