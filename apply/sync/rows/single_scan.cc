#include "apply/sync/rows/single_scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "apply/dialect/values/literals.h"
#include "apply/schema/sql_text.h"
#include "apply/sync/reasons.h"
#include "apply/sync/rows/scan_values.h"
#include "base/checksum.h"
#include "base/text.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

// A larger row is not copied several times over, since few of them would share a scan.
constexpr std::size_t kLargestScannedRow = std::size_t{32} << 10;
// Each row of the table may be tested against that many conditions.
constexpr std::size_t kMostValuesWithOneHash = 32;

// The net effect of a chain of changes to one row.
struct NetChange {
  const ScannedChange* first;
  const ScannedChange* last;
};

// A change of a row that an earlier one has left goes on with that row. The result is sorted by
// hash, with the changes of equal rows side by side.
std::vector<NetChange> NetChangesOf(std::span<const Write* const> writes) {
  std::vector<NetChange> changes;
  std::unordered_map<std::string_view, std::vector<std::size_t>> ending_in;
  for (const Write* write : writes) {
    const ScannedChange& change = *write->scanned;
    std::size_t index = changes.size();
    const auto chains = ending_in.find(change.before);
    if (chains == ending_in.end() || chains->second.empty()) {
      changes.push_back({&change, &change});
    } else {
      index = chains->second.back();
      chains->second.pop_back();
      changes[index].last = &change;
    }
    if (!change.after.empty()) ending_in[change.after].push_back(index);
  }
  std::ranges::sort(changes, {}, [](const NetChange& change) {
    return std::tie(change.first->hash, change.first->before);
  });
  return changes;
}

// Changes are numbered from 1. `copies` has, for the first change of each value, how many changes
// that value has, and 0 for the others.
struct ScanLookup {
  std::string first_change;  // SQL for the first change of the row's value. NULL if it has none.
  std::vector<std::size_t> copies;
};

// INTERVAL() is a binary search, and ELT() evaluates only the argument that it picks.
std::optional<ScanLookup> LookupFor(const std::vector<NetChange>& changes,
                                    const std::string& hash_sql) {
  std::vector<std::size_t> copies(changes.size());
  std::string hashes, cases;
  std::size_t first = 0, values_with_hash = 0;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const ScannedChange& change = *changes[i].first;
    if (i == 0 || change.hash != changes[first].first->hash) {
      hashes += fmt::format(",{}", change.hash);
      cases += i == 0 ? ",CASE" : " END,CASE";
      values_with_hash = 0;
    }
    if (values_with_hash == 0 || change.before != changes[first].first->before) {
      if (++values_with_hash > kMostValuesWithOneHash) return std::nullopt;
      first = i;
      cases += fmt::format(" WHEN {} THEN {}", change.before, i + 1);
    }
    ++copies[first];
  }
  return ScanLookup{
      fmt::format("CAST(ELT(INTERVAL({}+0e0{}){} END) AS SIGNED)", hash_sql, hashes, cases),
      std::move(copies)};
}

// True for a row of whose value a copy is still wanted. It then counts that copy off in
// @binrelay_left, which has `digits` for each change, and leaves its number in @binrelay_change.
std::string TakeRowSql(const std::string& first_change, std::size_t digits) {
  return fmt::format(
      "IF((@binrelay_first:={0})>0,IF((@binrelay_change:=@binrelay_first-1+CAST(SUBSTRING("
      "@binrelay_left,{1},{2}) AS SIGNED))>=@binrelay_first,LENGTH(@binrelay_left:=INSERT("
      "@binrelay_left,{1},{2},CAST(LPAD(@binrelay_change-@binrelay_first,{2},'0') AS "
      "BINARY))),0),0)",
      first_change, fmt::format("(@binrelay_first-1)*{}+1", digits), digits);
}

// The number of the change for the row that is being written. The sum would show a server that
// picks all its rows before it writes the first.
constexpr std::string_view kPresentChange =
    "@binrelay_change+0*(@binrelay_sum:=@binrelay_sum+CRC32(@binrelay_change))";

std::uint64_t SumOverChanges(std::size_t count) {
  std::uint64_t sum = 0;
  for (std::size_t number = 1; number <= count; ++number) sum += Crc32(std::to_string(number));
  return sum;
}

bool IsScannable(const RowImage& image, const std::vector<BoundColumn>& columns) {
  std::size_t bytes = 0;
  for (const BoundColumn& column : columns) {
    const Field& field = image[column.field];
    if (field.state != Field::State::kValue && field.state != Field::State::kNull) return false;
    bytes += field.bytes.size();
  }
  return bytes <= kLargestScannedRow;
}

}  // namespace

bool SingleScan::Suits(const TargetTable& table, const std::vector<BoundColumn>& columns) {
  const auto is_indexed = [](const BoundColumn& column) { return column.target->is_indexed; };
  const auto is_generated = [](const TargetColumn& column) {
    return column.generated != TargetColumn::Generated::kNo;
  };
  return !columns.empty() && std::ranges::none_of(columns, is_indexed) &&
         std::ranges::none_of(table.columns, is_generated) && table.index_expressions.empty();
}

SingleScan::SingleScan(const TableName& table, const std::vector<BoundColumn>& columns,
                       std::size_t statement_bytes)
    : table_(table), columns_(columns), statement_bytes_(statement_bytes) {
  hash_sql_ = "CRC32(CONCAT_WS(',',''";
  for (const BoundColumn& column : columns_) {
    const std::string term = HashTermSql(column);
    if (term.empty()) continue;
    hashed_.push_back(&column);
    hash_sql_ += "," + term;
  }
  hash_sql_ += "))";
}

Status SingleScan::Prepare(const RowChange& change, Write& write) const {
  if (!IsScannable(change.before, columns_)) return Status::Ok();
  ScannedChange scanned;
  ColumnMask changed = 0;
  if (change.op == RowOp::kUpdate) {
    RowImage after = change.after;
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (after[i].state == Field::State::kAbsent) after[i] = change.before[i];
    }
    if (!IsScannable(after, columns_)) return Status::Ok();
    scanned.values.reserve(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::size_t field = columns_[i].field;
      TRY_ASSIGN(scanned.values.emplace_back(), AsStringLiteral(columns_[i], after[field]));
      if (after[field] == change.before[field]) continue;
      if (scanned.values.back().empty()) return Status::Ok();
      changed |= MaskOf(i);
    }
    if (changed == 0) return Status::Ok();
    TRY_ASSIGN(scanned.after, ConditionFor(after));
  }
  TRY_ASSIGN(scanned.before, ConditionFor(change.before));
  TRY_ASSIGN(scanned.hash, HashOf(change.before));
  write.form =
      change.op == RowOp::kUpdate ? Write::Form::kScannedUpdate : Write::Form::kScannedDelete;
  write.changed = changed;
  write.scanned = std::make_shared<const ScannedChange>(std::move(scanned));
  return Status::Ok();
}

std::size_t SingleScan::CountThatFit(std::span<const Write* const> writes) const {
  constexpr std::size_t kBytesAroundChange = 48;
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < writes.size(); ++count) {
    const ScannedChange& change = *writes[count]->scanned;
    bytes += change.before.size() + kBytesAroundChange;
    for (const std::string& value : change.values) bytes += value.size() + 1;
    if (bytes > statement_bytes_) break;
  }
  return std::max<std::size_t>(count, 1);
}

bool SingleScan::AppendStatements(std::span<const Write* const> writes,
                                  std::vector<SqlStatement>& out) const {
  const std::vector<NetChange> changes = NetChangesOf(writes);
  const std::optional<ScanLookup> lookup = LookupFor(changes, hash_sql_);
  if (!lookup) return false;

  std::string sql = "DELETE FROM " + QuoteName(table_);
  std::uint64_t assigned_columns = 0;
  if (writes.front()->form == Write::Form::kScannedUpdate) {
    ColumnMask changed = 0;
    for (const Write* write : writes) changed |= write->changed;
    std::vector<const ScannedChange*> results;
    results.reserve(changes.size());
    for (const NetChange& change : changes) results.push_back(change.last);
    const std::optional<std::string> assignments = Assignments(results, changed, assigned_columns);
    if (!assignments) return false;
    sql = fmt::format("UPDATE {} SET {}", QuoteName(table_), *assignments);
  }

  const std::size_t digits = std::to_string(std::ranges::max(lookup->copies)).size();
  std::string wanted;
  for (const std::size_t copies : lookup->copies) wanted += fmt::format("{:0{}}", copies, digits);
  sql +=
      fmt::format(" WHERE {} LIMIT {}", TakeRowSql(lookup->first_change, digits), changes.size());

  const std::string subject = table_.ToString();
  out.push_back({.sql = fmt::format("SET @binrelay_left=_binary'{}',@binrelay_first=0,"
                                    "@binrelay_change=0,@binrelay_sum=0",
                                    wanted),
                 .subject = subject});
  out.push_back(
      {std::move(sql), changes.size(), Status(kRowMissing, "the target has no such row"), subject});
  out.push_back({fmt::format("SELECT 1 INTO @binrelay_first FROM DUAL WHERE @binrelay_sum={} AND "
                             "@binrelay_left=CAST(REPEAT('0',{}) AS BINARY)",
                             assigned_columns * SumOverChanges(changes.size()), wanted.size()),
                 1, Status(kRowMissing, "the target did not change each row exactly once"),
                 subject});
  return true;
}

// Zero equals minus zero, and only an angle tells them apart.
Result<std::string> SingleScan::ConditionFor(const RowImage& image) const {
  std::string condition;
  for (const BoundColumn& column : columns_) {
    const Field& field = image[column.field];
    TRY(AppendExactMatch(column, field, condition += condition.empty() ? "" : " AND "));
    if (!column.target->is_floating() || field.state != Field::State::kValue) continue;
    if (const double value = FloatingValue(field.bytes); value == 0) {
      condition +=
          fmt::format(" AND ATAN2({},-1){}0", column.quoted_name, std::signbit(value) ? '<' : '>');
    }
  }
  return condition;
}

Result<std::uint32_t> SingleScan::HashOf(const RowImage& image) const {
  std::string text;
  for (const BoundColumn* column : hashed_) {
    const Field& field = image[column->field];
    if (field.state == Field::State::kValue) TRY(AppendHashTerm(*column, field, text += ','));
  }
  return Crc32(text);
}

// `count` is raised for each column that gets new values. One that is set to itself does not update
// itself.
std::optional<std::string> SingleScan::Assignments(std::span<const ScannedChange* const> results,
                                                   ColumnMask changed, std::uint64_t& count) const {
  std::vector<std::string> assignments;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const BoundColumn& column = columns_[i];
    if ((changed & MaskOf(i)) == 0) {
      if (column.target->updates_itself)
        assignments.push_back(fmt::format("{0}={0}", column.quoted_name));
      continue;
    }
    std::string choice = fmt::format("ELT({}", kPresentChange);
    for (const ScannedChange* result : results) {
      if (result->values[i].empty()) return std::nullopt;
      choice.append(",").append(result->values[i]);
    }
    assignments.push_back(column.quoted_name + "=" + FromString(column, choice + ")"));
    ++count;
  }
  return Join(assignments, ",");
}

}  // namespace binrelay
