#include "tests/sim/applier/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "base/text.h"

namespace binrelay::test {
namespace {

using ColumnRole = SourceColumn::Role;

constexpr std::array kTableNames = {"t0", "t1", "t2", "t3"};
constexpr std::array kTexts = {"", "red", "it's", "back\\slash"};
constexpr std::size_t kMostColumns = 7;
constexpr const char* kNumberDefault = "7";

template <class T>
auto At(std::vector<T>& items, std::size_t index) {
  return items.begin() + static_cast<std::ptrdiff_t>(index);
}

std::string DefinitionSql(const SourceColumn& column) {
  if (column.role == ColumnRole::kText) return column.name + " LONGTEXT";
  if (column.role == ColumnRole::kPrimary) return column.name + " BIGINT NOT NULL";
  if (column.role == ColumnRole::kUnique) return column.name + " BIGINT";
  return column.name + " BIGINT DEFAULT " + kNumberDefault;
}

std::vector<std::string> NamesOf(const SourceTable& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const SourceColumn& column : table.columns) names.push_back(column.name);
  return names;
}

bool ShareAKey(const SourceTable& table, const Row& a, const Row& b) {
  bool has_primary = false, primary_differs = false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (table.columns[i].role == ColumnRole::kUnique && a[i] && a[i] == b[i]) return true;
    if (table.columns[i].role != ColumnRole::kPrimary) continue;
    has_primary = true;
    primary_differs = primary_differs || a[i] != b[i];
  }
  return has_primary && !primary_differs;
}

}  // namespace

std::string TableText(const std::string& name, const std::vector<std::string>& columns,
                      const std::vector<Row>& rows) {
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back();
    for (const Cell& value : row) line.append(value.value_or("NULL")).append(",");
  }
  std::ranges::sort(lines);
  return fmt::format("{}({}): {}\n", name, Join(columns, ","), Join(lines, " "));
}

ModelSource::ModelSource(Trace& trace, std::uint64_t seed)
    : trace_(trace), random_(seed), log_(random_.Next()) {
  const std::string create_database = fmt::format("CREATE DATABASE {}", kSourceDatabase);
  const bool has_prelude = random_.OneIn(3);
  if (has_prelude) {
    trace_.Note("tables from before the binlog");
    prelude_ = {create_database, fmt::format("USE {}", kSourceDatabase), Create("t0"),
                Create("t1")};
  }
  RecordState();
  if (!has_prelude) AddDdl(create_database);
  const std::uint64_t ddl_one_in = std::uint64_t{2} << random_.Below(6);
  for (std::uint64_t left = random_.Between(20, 80); left > 0; --left) {
    if (tables_.size() < 2 || random_.OneIn(ddl_one_in)) {
      AddDdl(DrawDdl());
    } else {
      AddTransaction();
    }
  }
}

std::map<std::string, std::vector<std::string>> ModelSource::ColumnNames() const {
  std::map<std::string, std::vector<std::string>> names;
  for (const auto& [name, table] : tables_) names[name] = NamesOf(table);
  return names;
}

void ModelSource::AddDdl(const std::string& sql) {
  log_.AddDdl(sql);
  trace_.Note("source runs " + sql.substr(0, sql.find(' ')), sql);
  RecordState();
}

std::string ModelSource::DrawDdl() {
  const std::string other = random_.Pick(kTableNames);
  const bool is_free = !tables_.contains(other);
  if (is_free && (tables_.size() < 2 || random_.OneIn(3))) return Create(other);
  const std::string name = PickTable();
  SourceTable& table = tables_[name];
  const std::uint64_t kind = random_.Below(8);
  if (kind == 0) {
    table.rows.clear();
    return "TRUNCATE TABLE " + name;
  }
  if (kind == 1) {
    tables_.erase(name);
    return "DROP TABLE " + name;
  }
  if (kind > 3 || name == other) return fmt::format("ALTER TABLE {} {}", name, Alter(table));
  std::swap(table, tables_[other]);
  if (is_free) {
    tables_.erase(name);
    return fmt::format("RENAME TABLE {} TO {}", name, other);
  }
  trace_.Note(NamesOf(table) == NamesOf(tables_[other]) ? "tables of one shape swap"
                                                        : "tables swap");
  return fmt::format("RENAME TABLE {0} TO spare, {1} TO {0}, spare TO {1}", name, other);
}

// Half of them copy another's shape, so that after a swap only the rows tell the two apart.
std::string ModelSource::Create(const std::string& name) {
  std::vector<SourceColumn> columns;
  if (!tables_.empty() && random_.OneIn(2)) {
    columns = tables_[PickTable()].columns;
  } else {
    const std::uint64_t key_columns = random_.Below(3);
    if (key_columns > 0) columns.push_back({"id", ColumnRole::kPrimary});
    if (key_columns > 1) columns.push_back({"part", ColumnRole::kPrimary});
    if (random_.OneIn(3)) columns.push_back({"code", ColumnRole::kUnique});
    columns.push_back(NewColumn());
    columns.push_back(NewColumn());
  }
  std::vector<std::string> parts, primary, unique;
  for (const SourceColumn& column : columns) {
    parts.push_back(DefinitionSql(column));
    if (column.role == ColumnRole::kPrimary) primary.push_back(column.name);
    if (column.role == ColumnRole::kUnique) unique.push_back(column.name);
  }
  if (!primary.empty()) parts.push_back("PRIMARY KEY (" + Join(primary, ", ") + ")");
  if (!unique.empty()) parts.push_back("UNIQUE KEY one (" + unique[0] + ")");
  trace_.Note(primary.empty() ? "table without a primary key" : "table with a primary key");
  tables_[name] = {std::move(columns)};
  return fmt::format("CREATE TABLE {} ({})", name, Join(parts, ", "));
}

std::string ModelSource::Alter(SourceTable& table) {
  std::vector<SourceColumn>& columns = table.columns;
  const std::size_t index = random_.Below(columns.size());
  const SourceColumn column = columns[index];
  const std::uint64_t kind = random_.Below(5);
  if (kind == 0 && columns.size() < kMostColumns) {
    const SourceColumn added = NewColumn();
    return AddColumn(table, added, random_.Below(columns.size() + 1));
  }
  if (kind <= 2 && column.role >= ColumnRole::kNumber && columns.size() > 1) {
    columns.erase(At(columns, index));
    for (Row& row : table.rows) row.erase(At(row, index));
    trace_.Note("column dropped");
    // The definition may come out the same, and then cannot show whether the statement has run.
    return "DROP COLUMN " + column.name + (kind == 2 ? ", " + AddColumn(table, column, index) : "");
  }
  SourceColumn& other = columns[random_.Below(columns.size())];
  if (kind == 3 && other.name != column.name) {
    std::swap(columns[index].name, other.name);
    trace_.Note("columns trade names");
    return fmt::format("RENAME COLUMN {0} TO {1}, RENAME COLUMN {1} TO {0}", column.name,
                       columns[index].name);
  }
  columns[index].name = NewColumn().name;
  trace_.Note("column renamed");
  return fmt::format("RENAME COLUMN {} TO {}", column.name, columns[index].name);
}

std::string ModelSource::AddColumn(SourceTable& table, const SourceColumn& column,
                                   std::size_t index) {
  table.columns.insert(At(table.columns, index), column);
  for (Row& row : table.rows)
    row.insert(At(row, index), column.role == ColumnRole::kText ? Cell() : kNumberDefault);
  trace_.Note("column added");
  return "ADD COLUMN " + DefinitionSql(column) +
         (index == 0 ? " FIRST" : " AFTER " + table.columns[index - 1].name);
}

SourceColumn ModelSource::NewColumn() {
  return {fmt::format("c{}", ++columns_made_),
          random_.OneIn(3) ? ColumnRole::kText : ColumnRole::kNumber};
}

void ModelSource::AddTransaction() {
  for (std::uint64_t left = random_.OneIn(4) ? random_.Between(2, 8) : 1; left > 0; --left) {
    ChangeRow();
    if (random_.OneIn(500)) AddBulk();
  }
  log_.Commit();
  RecordState();
}

// A change that a key forbids is left out, so a transaction may be empty.
void ModelSource::ChangeRow() {
  const std::string name = PickTable();
  SourceTable& table = tables_[name];
  Row before, after;
  if (random_.Below(table.rows.size() + 3) < 3) {
    for (const SourceColumn& column : table.columns) after.push_back(DrawValue(column));
  } else {
    const auto chosen = At(table.rows, random_.Below(table.rows.size()));
    before = std::move(*chosen);
    table.rows.erase(chosen);
    if (!random_.OneIn(3)) {
      const std::size_t column = random_.Below(before.size());
      after = before;
      after[column] = DrawValue(table.columns[column]);
    }
  }
  const auto collides = [&](const Row& row) { return ShareAKey(table, row, after); };
  if (!after.empty() && std::ranges::any_of(table.rows, collides)) after = before;
  if (!after.empty()) table.rows.push_back(after);
  if (before != after) log_.AddRow(name, table, before, after);
}

// Makes the transaction too large for one batch, with a value that comes and goes.
void ModelSource::AddBulk() {
  const std::string name = PickTable();
  const SourceTable& table = tables_[name];
  const auto text = std::ranges::find(table.columns, ColumnRole::kText, &SourceColumn::role);
  if (table.rows.empty() || text == table.columns.end()) return;
  Row large = table.rows[0];
  large[static_cast<std::size_t>(text - table.columns.begin())].emplace().resize(1 << 20, 'x');
  log_.AddRow(name, table, table.rows[0], large);
  log_.AddRow(name, table, large, table.rows[0]);
  trace_.Note("transaction larger than a batch");
}

Cell ModelSource::DrawValue(const SourceColumn& column) {
  if (column.role != ColumnRole::kPrimary && random_.OneIn(6)) return std::nullopt;
  if (column.role == ColumnRole::kText) return random_.Pick(kTexts);
  return std::to_string(random_.Below(column.role == ColumnRole::kNumber ? 4 : 8));
}

std::string ModelSource::PickTable() {
  return std::next(tables_.begin(), static_cast<std::ptrdiff_t>(random_.Below(tables_.size())))
      ->first;
}

void ModelSource::RecordState() {
  std::string& state = states_.emplace_back();
  for (const auto& [name, table] : tables_) state += TableText(name, NamesOf(table), table.rows);
}

}  // namespace binrelay::test
