#include "apply/migrate/import/table_copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

// The target may keep a generated column as a plain one, and need not have it at all.
bool IsWritten(const TargetColumn& column, const TargetTable& target) {
  const std::optional<std::size_t> there = target.Find(column.name);
  return (there ? target.columns[*there] : column).generated == TargetColumn::Generated::kNo;
}

// A stored column's value is read so that the target's can be held against it.
bool IsRead(const TargetColumn& column, const TargetTable& target) {
  return IsWritten(column, target) ||
         (column.generated != TargetColumn::Generated::kVirtual && target.Find(column.name));
}

// The reader's session is in UTC, and would compute other values than the source's users see.
Status CheckReadsAlike(const TargetColumn& column, const TargetTable& source) {
  const auto is_timestamp = [&source](std::size_t i) {
    return source.columns[i].type == "timestamp";
  };
  if (column.generated != TargetColumn::Generated::kVirtual ||
      std::ranges::none_of(InputsOf(column.expression, source), is_timestamp)) {
    return Status::Ok();
  }
  return {
      kGeneratedValueDiffers,
      fmt::format("the source's virtual column {} depends on the time zone of whoever reads it; "
                  "make it virtual on the target too",
                  column.name)};
}

bool IsReadAsNumber(const TargetColumn& column) {
  return column.type == "enum" || column.type == "set" || column.is_floating() ||
         column.type == "decimal" || column.is_integer();
}

// A FLOAT prints only six digits, and an ENUM's invalid value prints like a member that is empty.
std::string Selection(const TargetColumn& column, const TableCopy& copy) {
  const auto other = copy.names_in_source.find(column.name);
  std::string name = QuoteName(other == copy.names_in_source.end() ? column.name : other->second);
  if (column.is_floating()) return name + " * 1e0";
  return column.type == "enum" || column.type == "set" ? "CAST(" + name + " AS UNSIGNED)" : name;
}

std::optional<long double> ParseNumber(const std::string& text) {
  long double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string TableCopy::ColumnList() const {
  std::vector<std::string> names;
  for (const TargetColumn& column : source.columns) {
    if (IsWritten(column, target)) names.push_back(QuoteName(column.name));
  }
  return Join(names, ",");
}

Result<std::vector<std::string>> DivideTable(SourceReader& reader, const TargetTable& table,
                                             std::uint64_t estimated_rows) {
  constexpr std::uint64_t kRowsInPart = 100'000;
  const std::uint64_t parts = estimated_rows / kRowsInPart + 1;
  const std::vector<const TargetColumn*> key = table.Key();
  if (parts == 1 || key.empty() || !key[0]->is_integer()) return std::vector<std::string>{"TRUE"};

  const std::string name = QuoteName(key[0]->name);
  TRY_ASSIGN(const ResultSet range,
             reader.session().Query(fmt::format("SELECT MIN({0}) AS low, MAX({0}) AS high FROM {1}",
                                                name, QuoteName(table.name))));
  const long double low = ParseNumber(range.Text(0, "low")).value_or(0);
  const long double width = (ParseNumber(range.Text(0, "high")).value_or(0) - low) / parts;
  std::vector<std::string> conditions;
  std::string from = "TRUE";
  for (std::uint64_t part = 1; part < parts; ++part) {
    const std::string bound = fmt::format("{:.0f}", low + width * part);
    conditions.push_back(fmt::format("{} AND {} < {}", from, name, bound));
    from = fmt::format("{} >= {}", name, bound);
  }
  conditions.push_back(from);
  return conditions;
}

Status ReadAsInserts(SourceReader& reader, const TableCopy& copy, const std::string& condition,
                     Target& target, const InsertSink& sink) {
  std::vector<std::string> selections;
  std::vector<RowInserter::Source> sources;
  std::vector<Datum::Kind> kinds;
  for (const TargetColumn& column : copy.source.columns) {
    if (!IsRead(column, copy.target)) continue;
    TRY(CheckReadsAlike(column, copy.source));
    selections.push_back(Selection(column, copy));
    sources.push_back({column.name, column.charset()});
    kinds.push_back(IsReadAsNumber(column) ? Datum::Kind::kNumber : Datum::Kind::kText);
  }
  if (selections.empty()) selections.emplace_back("1");
  TRY_ASSIGN(RowInserter inserter,
             RowInserter::Make(copy.target, copy.into, sources, target.dialect().value_traits()));
  inserter.HeedGeneratedColumns(target);

  std::vector<Datum> values(kinds.size());
  std::uint64_t rows = 0;
  const auto insert = [&](Row& row) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = row[i] ? Datum{kinds[i], *std::move(row[i])} : Datum();
    }
    ++rows;
    TRY(inserter.Add(values));
    return inserter.is_full() ? sink(inserter.Take(), std::exchange(rows, 0)) : Status::Ok();
  };
  TRY(reader.session().ForEachRow(fmt::format("SELECT {} FROM {} WHERE {}", Join(selections, ","),
                                              QuoteName(copy.source.name), condition),
                                  insert));
  return rows == 0 ? Status::Ok() : sink(inserter.Take(), rows);
}

Status CopyRows(SourceReader& reader, const TableCopy& copy, const std::string& condition,
                BulkWriter& writer, std::atomic<std::uint64_t>& copied_rows) {
  const auto commit = [&](std::vector<SqlStatement> statements, std::uint64_t rows) {
    if (copy.count_rows) statements.push_back(copy.count_rows(static_cast<std::int64_t>(rows)));
    copied_rows += rows;
    return writer.Commit(std::move(statements));
  };
  TRY(ReadAsInserts(reader, copy, condition, writer.target(), commit));
  return writer.Finish();
}

}  // namespace binrelay
