#include "apply/history/change_filter.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/history/statement_scope.h"
#include "base/text.h"

namespace binrelay {
namespace {

// Puts the flag's name before an error.
template <class T>
Result<T> ParseFlag(std::string_view flag, std::string_view text) {
  Result<T> value = T::Parse(text);
  TRY(value.status().In(flag));
  return value;
}

template <class T>
Status ParseInto(std::string_view flag, const std::optional<std::string>& text,
                 std::optional<T>& value) {
  if (!text) return Status::Ok();
  TRY_ASSIGN(value, ParseFlag<T>(flag, *text));
  return Status::Ok();
}

template <class T>
Status ParseInto(std::string_view flag, const std::vector<std::string>& texts,
                 std::vector<T>& values) {
  for (const std::string& text : texts) {
    TRY_ASSIGN(T value, ParseFlag<T>(flag, text));
    values.push_back(std::move(value));
  }
  return Status::Ok();
}

Status ParseOps(const std::vector<std::string>& ops, ChangeFilter& filter) {
  filter.takes_ddl = ops.empty() && filter.where.empty();
  if (!ops.empty()) filter.row_ops.clear();
  for (const std::string& op : ops) {
    const auto* const name = std::ranges::find(kRowOpNames, ToLower(op));
    if (name != kRowOpNames.end()) {
      filter.row_ops.insert(static_cast<RowOp>(name - kRowOpNames.begin()));
    } else if (EqualsIgnoreCase(op, "ddl")) {
      filter.takes_ddl = true;
    } else {
      return Status::Invalid(fmt::format("--op: '{}' is not insert, update, delete or ddl", op));
    }
  }
  return Status::Ok();
}

}  // namespace

Result<GtidChoice> GtidChoice::Parse(std::string_view text) {
  GtidChoice choice;
  for (const std::string_view item : Split(text, ',')) {
    const std::optional<Gtid> gtid = Gtid::Parse(Trim(item));
    if (gtid && gtid->origin.flavor == Flavor::kMariaDb) choice.mariadb_.push_back(*gtid);
  }
  if (choice.mariadb_.size() == Split(text, ',').size()) return choice;
  TRY_ASSIGN(choice.mysql_, GtidSet::Parse(text));
  if (choice.mysql_.empty() || !choice.mysql_.Latest().empty()) {
    return Status::Invalid(
        fmt::format("'{}' is not a GTID set such as UUID:7-9 or 0-1-7,0-1-9", text));
  }
  return choice;
}

bool GtidChoice::Has(const Gtid& gtid) const {
  return mysql_.Contains(gtid) || std::ranges::count(mariadb_, gtid) > 0;
}

bool GtidChoice::IsIn(const GtidSet& run, const GtidSet& before) const {
  return mysql_.Minus(before).Intersects(run) ||
         std::ranges::any_of(mariadb_, [&](const Gtid& gtid) {
           return run.Contains(gtid) && !before.Contains(gtid);
         });
}

Result<ColumnCondition> ColumnCondition::Parse(std::string_view text) {
  const std::size_t name_end = text.starts_with('`') ? text.find('`', 1) : 0;
  const std::size_t equals = text.find('=', name_end);
  std::string_view column = Trim(text.substr(0, equals));
  if (equals == std::string_view::npos || column.empty() ||
      Contains("<>!", column.substr(column.size() - 1))) {
    return Status::Invalid(fmt::format("'{}' is not COLUMN=VALUE, such as id=42", text));
  }
  std::string_view value = text.substr(equals + 1);
  if (IsSpace(text[equals - 1])) value = Trim(value);  // As in "id = 42".
  if (name_end > 0) column = text.substr(1, name_end - 1);
  return ColumnCondition{std::string(column), std::string(value)};
}

Result<ChangeFilter> ChangeFilter::Parse(const FilterArguments& arguments) {
  ChangeFilter filter;
  TRY(ParseInto("--since", arguments.since, filter.since));
  TRY(ParseInto("--until", arguments.until, filter.until));
  TRY(ParseInto("--gtid", arguments.gtids, filter.gtids));
  TRY(ParseInto("--include", arguments.include, filter.include));
  TRY(ParseInto("--exclude", arguments.exclude, filter.exclude));
  TRY(ParseInto("--where", arguments.where, filter.where));
  TRY(ParseOps(arguments.ops, filter));
  return filter;
}

bool ChangeFilter::IsSelective() const {
  return gtids || !include.empty() || !exclude.empty() || !where.empty() || !takes_ddl ||
         row_ops.size() < kRowOpNames.size();
}

bool ChangeFilter::TakesGtid(const std::optional<Gtid>& gtid) const {
  return !gtids || (gtid && gtids->Has(*gtid));
}

bool ChangeFilter::TakesTable(const TableName& name) const {
  const auto covers = [&name](const TablePattern& pattern) { return pattern.Matches(name); };
  const auto admits = [&](const TablePattern& pattern) {
    return name.table.empty() ? pattern.MatchesSchema(name.schema) : covers(pattern);
  };
  return (include.empty() || std::ranges::any_of(include, admits)) &&
         std::ranges::none_of(exclude, covers);
}

bool ChangeFilter::TakesRows(const TableName& table, RowOp op) const {
  return row_ops.contains(op) && TakesTable(table);
}

bool ChangeFilter::TakesStatement(const Statement& statement) const {
  const auto takes_op = [this](RowOp op) { return row_ops.contains(op); };
  const bool takes_kind = statement.kind == StatementKind::kRows
                              ? std::ranges::any_of(RowOpsOf(statement), takes_op)
                              : takes_ddl && statement.kind != StatementKind::kAccount;
  if (!takes_kind) return false;

  // Of the statements about a database, only DROP DATABASE is about each of its tables.
  const auto takes = [&](const TableName& name) {
    const auto covers = [&name](const TablePattern& pattern) { return pattern.Matches(name); };
    return TakesTable(name) && (include.empty() || std::ranges::any_of(include, covers) ||
                                statement.kind == StatementKind::kDropDatabase);
  };
  const std::vector<TableName> scope = ScopeOf(statement);
  return scope.empty() || std::ranges::any_of(scope, takes);
}

}  // namespace binrelay
