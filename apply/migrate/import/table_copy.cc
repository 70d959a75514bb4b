#include "apply/migrate/import/table_copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

bool IsCopied(const TargetColumn& column) {
  return column.generated == TargetColumn::Generated::kNo;
}

bool IsReadAsNumber(const TargetColumn& column) {
  return column.type == "enum" || column.type == "set" || column.is_floating() ||
         column.type == "decimal" || column.is_integer();
}

// A FLOAT prints only six digits, and an ENUM's invalid value prints like a member that is empty.
std::string Selection(const TargetColumn& column) {
  std::string name = QuoteName(column.name);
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
    if (IsCopied(column)) names.push_back(QuoteName(column.name));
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

Status CopyRows(SourceReader& reader, const TableCopy& copy, const std::string& condition,
                ValueTraits traits, BulkWriter& writer, std::atomic<std::uint64_t>& copied_rows) {
  std::vector<std::string> selections;
  std::vector<RowInserter::Source> sources;
  std::vector<Datum::Kind> kinds;
  for (const TargetColumn& column : copy.source.columns) {
    if (!IsCopied(column)) continue;
    selections.push_back(Selection(column));
    sources.push_back({column.name, column.charset()});
    kinds.push_back(IsReadAsNumber(column) ? Datum::Kind::kNumber : Datum::Kind::kText);
  }
  TRY_ASSIGN(RowInserter inserter, RowInserter::Make(copy.target, copy.into, sources, traits));

  std::vector<Datum> values(kinds.size());
  const auto insert = [&](Row& row) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = row[i] ? Datum{kinds[i], *std::move(row[i])} : Datum();
    }
    ++copied_rows;
    TRY(inserter.Add(values));
    return inserter.is_full() ? writer.Commit(inserter.Take()) : Status::Ok();
  };
  TRY(reader.session().ForEachRow(fmt::format("SELECT {} FROM {} WHERE {}", Join(selections, ","),
                                              QuoteName(copy.source.name), condition),
                                  insert));
  TRY(writer.Commit(inserter.Take()));
  return writer.Finish();
}

// Without a key nothing names a part, so such a table moves whole.
Status MoveRows(Target& target, const TableName& from, const TableName& to,
                const std::string& columns) {
  TRY_ASSIGN(const TargetTable table, TargetTable::Describe(target.control(), from));
  std::vector<std::string> key;
  for (const TargetColumn* column : table.Key()) key.push_back(QuoteName(column->name));
  const std::string part =
      QuoteName(from) + (key.empty() ? "" : " ORDER BY " + Join(key, ",") + " LIMIT 10000");

  TRY_ASSIGN(const auto session, target.OpenWriter());
  TRY(session->Execute(
      fmt::format("SET SESSION foreign_key_checks = 0, sql_mode = '{}'", kLenientMode)));
  while (true) {
    for (const std::string& sql : target.dialect().Begin(false)) TRY(session->Execute(sql));
    TRY_ASSIGN(const ResultSet inserted,
               session->Query(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}",
                                          QuoteName(to), columns, part),
                              kEndlessPatience));
    TRY_ASSIGN(const ResultSet deleted, session->Query("DELETE FROM " + part, kEndlessPatience));
    // An earlier session's commit came between the two.
    if (inserted.affected_rows != deleted.affected_rows) return Status::Io("rows moved meanwhile");
    TRY(session->Execute("COMMIT"));
    if (deleted.affected_rows == 0) return Status::Ok();
  }
}

}  // namespace binrelay
