#include "apply/history/row_matcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/names.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

constexpr std::size_t kMostBoundTables = 4096;

bool IsAbsentFrom(const RowImage& image, std::size_t column) {
  return image.empty() || image[column].state == Field::State::kAbsent;
}

}  // namespace

RowMatcher::RowMatcher(const std::vector<ColumnCondition>& where, Log log) : log_(std::move(log)) {
  for (const ColumnCondition& condition : where) conditions_.push_back({condition});
}

Result<bool> RowMatcher::Matches(const std::shared_ptr<const TableMap>& table,
                                 const RowImage& before, const RowImage& after) {
  if (conditions_.empty()) return true;
  if (tables_.size() > kMostBoundTables) tables_.clear();
  const auto [entry, is_new] = tables_.try_emplace(table);
  std::optional<Values>& wanted = entry->second;
  if (is_new) wanted = Bind(*table);
  if (!wanted) return false;
  for (const auto& [column, values] : *wanted) {
    if (!IsAbsentFrom(before, column) || !IsAbsentFrom(after, column)) continue;
    const std::string& name = table->columns[column].name;
    Warn(
        fmt::format("--where skips rows of {} that were logged without the column {}, because "
                    "binlog_row_image is not FULL",
                    table->name.ToString(), name.empty() ? fmt::format("@{}", column + 1) : name));
    return false;
  }
  TRY_ASSIGN(const bool matched_before, Meets(*wanted, *table, before, {}));
  return matched_before ? true : Meets(*wanted, *table, after, before);
}

// A column that a minimal image leaves out has the value that it has in `earlier`.
Result<bool> RowMatcher::Meets(const Values& wanted, const TableMap& table, const RowImage& image,
                               const RowImage& earlier) {
  if (image.empty()) return false;
  for (const auto& [column, values] : wanted) {
    const bool is_unchanged = IsAbsentFrom(image, column) && !earlier.empty();
    const Field& field = (is_unchanged ? earlier : image)[column];
    bool is_met = false;
    for (auto value = values.begin(); !is_met && value != values.end(); ++value) {
      TRY_ASSIGN(is_met, value->Equals(field, table.columns[column]));
    }
    if (!is_met) return false;
  }
  return true;
}

std::optional<RowMatcher::Values> RowMatcher::Bind(const TableMap& table) {
  Values wanted;
  bool has_all_columns = true;
  for (Condition& condition : conditions_) {
    const Status bound = Bind(condition.typed, table, wanted);
    has_all_columns = has_all_columns && bound.code() != Status::Code::kNotFound;
    condition.was_applied = condition.was_applied || bound.ok();
    condition.NoteObstacle(bound);
  }
  return has_all_columns ? std::optional(std::move(wanted)) : std::nullopt;
}

Status RowMatcher::Bind(const ColumnCondition& condition, const TableMap& table, Values& wanted) {
  TRY_ASSIGN(const std::size_t number, FindColumn(condition.column, table));
  const ColumnInfo& column = table.columns[number];
  const std::string name = table.name.ToString() + "." + condition.column;
  std::vector<TypedValue>& values = wanted[number];
  Result<TypedValue> value = TypedValue::Parse(condition.value, column);
  const bool has_labels = column.type == ColumnType::kEnum || column.type == ColumnType::kSet;
  if (!value.ok() && has_labels && column.members.empty()) {
    Warn(
        fmt::format("--where skips rows in which the ENUM or SET labels of {} are unknown. Give "
                    "the stored number instead of a label",
                    name));
  }
  TRY(value.status().In("for " + name));
  if (IsString(column.type) && !column.collation && !IsAscii(condition.value)) {
    Warn(fmt::format(
        "--where assumes that {} is UTF-8, because the column's character set is unknown", name));
  }
  values.push_back(*std::move(value));
  return Status::Ok();
}

Result<std::size_t> RowMatcher::FindColumn(const std::string& name, const TableMap& table) {
  const std::vector<ColumnInfo>& columns = table.columns;
  if (const ColumnInfo* const named = schema::FindNamed(columns, name)) {
    return static_cast<std::size_t>(named - columns.data());
  }
  const auto number = name.starts_with('@') ? ParseUnsigned(name.substr(1)) : std::nullopt;
  if (number && *number >= 1 && *number <= columns.size()) return *number - 1;
  if (number || columns.empty() || !columns.front().name.empty()) {
    return Status::NotFound("no table with changes in this range has that column");
  }
  Warn(
      fmt::format("--where {} skips rows of {} for which the column names are unknown. Give the "
                  "column's number instead, such as @1",
                  name, table.name.ToString()));
  return Status::NotFound("no table with changes in this range is known to have that column");
}

void RowMatcher::Merge(const RowMatcher& other) {
  for (std::size_t i = 0; i < conditions_.size(); ++i) {
    Condition& own = conditions_[i];
    own.was_applied = own.was_applied || other.conditions_[i].was_applied;
    own.NoteObstacle(other.conditions_[i].obstacle);
  }
  for (const std::string& warning : other.warnings_) Warn(warning);
}

Status RowMatcher::CheckApplied() const {
  for (const Condition& condition : conditions_) {
    if (condition.was_applied || condition.obstacle.ok()) continue;
    return Status::Invalid(fmt::format("--where {}={}: {}", condition.typed.column,
                                       condition.typed.value, condition.obstacle.message()));
  }
  return Status::Ok();
}

// That a value does not fit says more than that some other table lacks the column.
void RowMatcher::Condition::NoteObstacle(const Status& error) {
  if (obstacle.ok() || error.code() == Status::Code::kInvalid) obstacle = error;
}

void RowMatcher::Warn(const std::string& message) {
  if (warnings_.insert(message).second) log_.Warning(message);
}

}  // namespace binrelay
