#include "apply/dialect/values/generated_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "apply/schema/sql_text.h"
#include "apply/server/source_defaults.h"
#include "base/text.h"

namespace binrelay {
namespace {

// @binrelay_zone holds a score and then a zone. With this score the zone gives the right values.
constexpr std::string_view kZoneIsUnfit = "@binrelay_zone NOT LIKE '2%'";
constexpr const char* kBackToUtc = "SET time_zone = '+00:00'";

bool IsGivenValue(const std::string& literal) { return !literal.empty() && literal[0] != '`'; }

bool IsInstant(const TargetColumn& column, const std::string& literal) {
  return column.type == "timestamp" && literal.starts_with("CONVERT_TZ");
}

std::string AllOf(const std::vector<std::string>& conditions) {
  return conditions.empty() ? "TRUE" : Join(conditions, " AND ");
}

// Those that any place has. MySQL 5.7 takes none past +13:00.
std::string OffsetsInUse() {
  std::string hours = "SELECT 0 AS h";
  for (int hour = 1; hour <= 13; ++hour) hours += fmt::format(" UNION ALL SELECT {}", hour);
  return fmt::format(
      "SELECT CONCAT(s,h,m),2+h FROM (SELECT '+' AS s UNION ALL SELECT '-') s,({}) h,(SELECT ':00' "
      "AS m UNION ALL SELECT ':30' UNION ALL SELECT ':45') m WHERE h<13 OR CONCAT(s,m)='+:00'",
      hours);
}

}  // namespace

GeneratedColumns::GeneratedColumns(const TargetTable& table, std::string source_zone,
                                   const std::optional<TableName>& into)
    : table_(&table),
      zone_(std::move(source_zone)),
      quoted_name_(QuoteName(into.value_or(table.name))),
      is_read_(table.columns.size()) {
  const auto read_inputs = [this](const std::string& expression) {
    for (const std::size_t input : InputsOf(expression, *table_)) is_read_[input] = true;
  };
  for (const std::string& expression : table.index_expressions) {
    if (DependsOnZone(expression)) zoned_indexes_.push_back(expression);
  }
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const TargetColumn& column = table.columns[i];
    if (column.type == "timestamp") is_read_[i] = true;
    if (column.generated == TargetColumn::Generated::kNo) continue;
    const bool is_stored = column.generated == TargetColumn::Generated::kStored;
    const bool is_zoned = (is_stored || column.is_indexed) && DependsOnZone(QuoteName(column.name));
    if (is_zoned && is_stored) zoned_stored_.push_back(i);
    if (is_zoned && !is_stored) zoned_indexes_.push_back(QuoteName(column.name));
    if (is_zoned) read_inputs(column.expression);
    if (!is_zoned && !is_stored) continue;
    checked_.push_back(i);
    is_read_[i] = true;
  }
  for (const std::string& expression : zoned_indexes_) read_inputs(expression);
  for (const UniqueKey& key : table.unique_keys) {
    for (const UniqueKey::Part& part : key.parts) {
      if (part.column) is_read_[*part.column] = true;
    }
  }
}

std::string GeneratedColumns::Recomputation() const {
  std::string assignments;
  for (const std::size_t i : zoned_stored_) {
    assignments += fmt::format(",{}=DEFAULT", QuoteName(table_->columns[i].name));
  }
  return assignments;
}

Status GeneratedColumns::CheckCanCompute(const Change& change) const {
  const auto is_unknown = [&change](std::size_t i) {
    return !change.after.empty() && change.after[i].empty();
  };
  if (!zone_.empty() ||
      (!are_indexed_by_zone() && std::ranges::none_of(zoned_stored_, is_unknown))) {
    return Status::Ok();
  }
  return {
      kSourceZoneUnknown,
      "a generated column or an index depends on the source's time zone, which the target does "
      "not know. If the source's time_zone is SYSTEM, name the actual zone with time_zone under "
      "[[source]], or --time-zone. For a name such as Europe/Berlin, load the target's time "
      "zone tables"};
}

std::string GeneratedColumns::MatchOf(const RowLiterals& row) const {
  const std::vector<std::string> values = SameValues(row);
  std::vector<std::string> key;
  for (const std::size_t i : KeyOf(row)) {
    const TargetColumn& column = table_->columns[i];
    const std::string name = QuoteName(column.name);
    const std::string value = column.type == "bit"
                                  ? fmt::format("CAST(CONV(HEX({}),16,10) AS UNSIGNED)", row[i])
                                  : row[i];
    key.push_back(column.type == "set" ? SameValue(column, name, value)
                                       : fmt::format("{}={}", name, value));
  }
  return key.empty() || values.empty() ? "" : AllOf(key) + " AND " + AllOf(values);
}

SqlStatement GeneratedColumns::Verify(const std::vector<std::string>& matches) const {
  SqlStatement check = Count("(" + Join(matches, ") OR (") + ")", matches.size());
  constexpr std::size_t kLongest = 300;
  if (matches.size() == 1) check.subject += ", row " + matches.front().substr(0, kLongest);
  return check;
}

GeneratedColumns::Bracket GeneratedColumns::InUsualZone() const {
  if (!depend_on_zone() || UsualZone() == "'+00:00'") return {};
  Bracket bracket;
  bracket.before.push_back({"SET time_zone = " + UsualZone()});
  bracket.after.push_back({kBackToUtc});
  return bracket;
}

bool GeneratedColumns::has_fixed_zone() const { return zone_.empty() || IsFixedOffset(zone_); }

std::string GeneratedColumns::FitsUsualZone(const RowLiterals& row) const {
  const Change change{.after = row};
  return AllOf({Fits(change, UsualZone()), IsExact(change, UsualZone())});
}

GeneratedColumns::Bracket GeneratedColumns::InZoneThatFits(const Change& change) const {
  Bracket bracket;
  bracket.before.push_back(
      {.sql = ChooseZone(change), .subject = "table " + table_->name.ToString()});
  // Nothing afterwards can show whether those are right. The table needs a row for the count.
  if (LacksSourceValue(change)) {
    (change.before.empty() ? bracket.after : bracket.before)
        .push_back(Count(fmt::format("{} LIMIT 1", kZoneIsUnfit), 0));
  }
  bracket.before.push_back({"SET time_zone = IFNULL(SUBSTR(@binrelay_zone,2),'+00:00')"});
  if (!change.after.empty() && !SameValues(change.after).empty()) {
    const std::string match = MatchOf(change.after);
    bracket.after.push_back(match.empty() ? Count(KeylessMismatch(change.after), 0)
                                          : Verify({match}));
  }
  bracket.after.push_back({kBackToUtc});
  return bracket;
}

bool GeneratedColumns::DependsOnZone(const std::string& expression) const {
  const auto uses_epoch = [](const std::string& text) {
    return Contains(ToLower(text), "from_unixtime(") || Contains(ToLower(text), "unix_timestamp(");
  };
  return uses_epoch(expression) ||
         std::ranges::any_of(InputsOf(expression, *table_), [&](std::size_t input) {
           const TargetColumn& column = table_->columns[input];
           return column.type == "timestamp" || uses_epoch(column.expression);
         });
}

std::string GeneratedColumns::UsualZone() const { return Quoted(zone_.empty() ? "+00:00" : zone_); }

// Empty if no unique key tells the row from all others.
std::vector<std::size_t> GeneratedColumns::KeyOf(const RowLiterals& row) const {
  for (const UniqueKey& key : table_->unique_keys) {
    std::vector<std::size_t> columns;
    for (const UniqueKey::Part& part : key.parts) {
      if (!part.column || !IsGivenValue(row[*part.column]) || row[*part.column] == "NULL") break;
      if (table_->columns[*part.column].generated == TargetColumn::Generated::kVirtual) break;
      columns.push_back(*part.column);
    }
    if (columns.size() == key.parts.size()) return columns;
  }
  return {};
}

// Where the source has given no value, the right one is that of its own zone.
std::string GeneratedColumns::Fits(const Change& change, const std::string& zone) const {
  std::vector<std::string> conditions;
  const bool is_usual = zone == UsualZone();
  if (change.needs_usual_zone && !is_usual) conditions.emplace_back("binrelay_rank=0");
  for (const RowLiterals* row : {&change.before, &change.after}) {
    if (row->empty()) continue;
    const ExpressionText here{*table_, *row, zone}, usual{*table_, *row, UsualZone()};
    for (const std::string& index : zoned_indexes_) {
      if (!is_usual) conditions.push_back(here.Of(index) + " <=> " + usual.Of(index));
    }
    for (const std::size_t i : zoned_stored_) {
      const TargetColumn& column = table_->columns[i];
      const std::string& given = (*row)[i];
      if (row == &change.before || (given.empty() && is_usual)) continue;
      conditions.push_back(
          SameValue(column, here.Of(column), given.empty() ? usual.Of(column) : given));
    }
  }
  return AllOf(conditions);
}

// When clocks go back, two instants have one local time. Only the first can be written by it, and
// neither can be looked for.
std::string GeneratedColumns::IsExact(const Change& change, const std::string& zone) const {
  if (has_fixed_zone()) return "TRUE";
  std::vector<std::string> conditions;
  for (const RowLiterals* row : {&change.before, &change.after}) {
    if (row->empty()) continue;
    const bool is_sought = row == &change.before;
    const std::vector<std::size_t> key = KeyOf(*row);
    for (std::size_t i = 0; i < row->size(); ++i) {
      if (!IsInstant(table_->columns[i], (*row)[i])) continue;
      if (is_sought && !key.empty() && std::ranges::count(key, i) == 0) continue;
      conditions.push_back(fmt::format(
          "CONVERT_TZ(CONVERT_TZ({0},'+00:00',{1}),{1},'+00:00')=CAST({0} AS DATETIME(6))",
          (*row)[i], zone));
      if (!is_sought) continue;
      conditions.push_back(
          fmt::format("CONVERT_TZ({0}+INTERVAL 1 "
                      "HOUR,'+00:00',{1})>=CONVERT_TZ({0},'+00:00',{1})+INTERVAL 1 HOUR",
                      (*row)[i], zone));
    }
  }
  return AllOf(conditions);
}

// The usual zone, then its offsets at the row's instants, then all others.
std::string GeneratedColumns::Candidates(const Change& change) const {
  std::vector<std::string> selects = {
      fmt::format("SELECT {} AS binrelay_zone,0 AS binrelay_rank", UsualZone())};
  const RowLiterals& row = change.after.empty() ? change.before : change.after;
  for (std::size_t i = 0; i < row.size() && !has_fixed_zone(); ++i) {
    if (!IsInstant(table_->columns[i], row[i])) continue;
    selects.push_back(fmt::format(
        "SELECT "
        "REPLACE(CONCAT('+',TIME_FORMAT(TIMEDIFF(CONVERT_TZ({0},'+00:00',{1}),{0}),'%H:%i')),"
        "'+-','-'),1",
        row[i], UsualZone()));
  }
  selects.push_back(OffsetsInUse());
  return Join(selects, " UNION ALL ");
}

// If no zone fits, an index is safest in the usual one, and a guard then fails the transaction.
std::string GeneratedColumns::ChooseZone(const Change& change) const {
  std::vector<std::string> read;
  for (std::size_t i = 0; i < is_read_.size(); ++i) {
    if (is_read_[i]) read.push_back(QuoteName(table_->columns[i].name));
  }
  const std::string row =
      change.where.empty() || read.empty()
          ? ""
          : fmt::format(",(SELECT {} FROM {}{}) r", Join(read, ","), quoted_name_, change.where);
  const std::string score = fmt::format("IF({},IF({},2,{:d}),0)", IsExact(change, "binrelay_zone"),
                                        Fits(change, "binrelay_zone"),
                                        !are_indexed_by_zone() && !change.needs_usual_zone);
  return fmt::format(
      "SET @binrelay_zone = (SELECT CONCAT({0},binrelay_zone) FROM ({1}) z{2} ORDER BY {0} "
      "DESC,binrelay_rank LIMIT 1)",
      score, Candidates(change), row);
}

bool GeneratedColumns::LacksSourceValue(const Change& change) const {
  return are_indexed_by_zone() || change.needs_usual_zone ||
         std::ranges::any_of(zoned_stored_, [&change](std::size_t i) {
           return !change.after.empty() && !IsGivenValue(change.after[i]);
         });
}

std::vector<std::string> GeneratedColumns::SameValues(const RowLiterals& row) const {
  std::vector<std::string> conditions;
  for (const std::size_t i : checked_) {
    const TargetColumn& column = table_->columns[i];
    if (IsGivenValue(row[i]))
      conditions.push_back(SameValue(column, QuoteName(column.name), row[i]));
  }
  return conditions;
}

// Without a key this reads the whole table, so it does that only if the choice of zone left doubt.
std::string GeneratedColumns::KeylessMismatch(const RowLiterals& row) const {
  std::vector<std::string> conditions = {std::string(kZoneIsUnfit)};
  for (std::size_t i = 0; i < row.size(); ++i) {
    const TargetColumn& column = table_->columns[i];
    if (!is_read_[i] || !column.expression.empty() || !IsGivenValue(row[i])) continue;
    conditions.push_back(SameValue(column, QuoteName(column.name), row[i]));
  }
  return fmt::format("{} AND ({}) IS NOT TRUE LIMIT 1", AllOf(conditions), AllOf(SameValues(row)));
}

// A pipeline sees only how many rows a statement has found, so this is an UPDATE that changes none.
SqlStatement GeneratedColumns::Count(const std::string& condition, std::uint64_t expected) const {
  std::string assignment = QuoteName(table_->columns.front().name) + "=DEFAULT";
  std::vector<std::string> names;
  for (const TargetColumn& column : table_->columns) {
    if (column.expression.empty()) assignment = fmt::format("{0}={0}", QuoteName(column.name));
  }
  names.reserve(checked_.size());
  for (const std::size_t i : checked_) names.push_back(table_->columns[i].name);
  const std::string what = names.empty() ? "an index on an expression"
                                         : "a generated column (" + Join(names, ", ") + ")";
  return {
      .sql = fmt::format("UPDATE {} SET {} WHERE {}", quoted_name_, assignment, condition),
      .expected_rows = expected,
      .if_unexpected = {kGeneratedValueDiffers,
                        fmt::format(
                            "the target does not compute {} as the source did. If the column is "
                            "stored, make it a plain column on the target, so that it takes the "
                            "source's values. If it is virtual, drop its index on the target",
                            what)},
      .subject = "table " + table_->name.ToString()};
}

}  // namespace binrelay
