#include "apply/migrate/import/table_copy.h"

#include <fmt/core.h>

#include <algorithm>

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
  return {kGeneratedValueDiffers,
          fmt::format("the source's virtual column {} depends on the time zone of the session that "
                      "reads it. Make the column virtual on the target too",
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

}  // namespace

std::string TableCopy::ColumnList() const {
  std::vector<std::string> names;
  for (const TargetColumn& column : source.columns) {
    if (IsWritten(column, target)) names.push_back(QuoteName(column.name));
  }
  return Join(names, ",");
}

Status ReadAsInserts(SourceReader& reader, const TableCopy& copy, const std::string& condition,
                     Target& target, const InsertSink& sink, ExtraColumns* extra) {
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
  if (extra)
    selections.insert(selections.end(), extra->selections.begin(), extra->selections.end());
  if (selections.empty()) selections.emplace_back("1");
  TRY_ASSIGN(RowInserter inserter,
             RowInserter::Make(copy.target, copy.into, sources, target.dialect().value_traits()));
  inserter.HeedGeneratedColumns(target);
  if (copy.prefers_file) inserter.PreferFile(target);

  std::vector<Datum> values(kinds.size());
  std::uint64_t rows = 0;
  const auto insert = [&](Row& row) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = row[i] ? Datum{kinds[i], *std::move(row[i])} : Datum();
    }
    if (extra) extra->last.assign(row.end() - std::ssize(extra->selections), row.end());
    ++rows;
    TRY(inserter.Add(values));
    return inserter.is_full() ? sink(inserter.Take(), std::exchange(rows, 0)) : Status::Ok();
  };
  TRY(reader.session().ForEachRow(fmt::format("SELECT {} FROM {} WHERE {}", Join(selections, ","),
                                              QuoteName(copy.source.name), condition),
                                  insert));
  return rows == 0 ? Status::Ok() : sink(inserter.Take(), rows);
}

}  // namespace binrelay
