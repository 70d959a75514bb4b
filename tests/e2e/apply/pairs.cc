#include "tests/e2e/apply/pairs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay::harness {
namespace {

struct TypedColumn {
  std::string name;
  std::string type;
};

std::string Selection(const TypedColumn& column) {
  const std::string name = QuoteName(column.name);
  if (column.type == "float" || column.type == "double") return name + " + 0e0";
  return schema::IsAmong(column.type, "bit tinyint smallint mediumint int bigint decimal")
             ? name + " + 0"
             : name;
}

// Not every server prints 1.0 with its fraction.
void DropZeroFractions(nlohmann::json& value) {
  if (value.is_number_float() && std::abs(value.get<double>()) < 1e15 &&
      value.get<double>() == std::trunc(value.get<double>())) {
    value = value.get<std::int64_t>();
  }
  if (!value.is_structured()) return;
  for (nlohmann::json& element : value) DropZeroFractions(element);
}

std::string Canonical(const TypedColumn& column, std::string_view text) {
  if (column.type == "float" || column.type == "double") {
    const double number = std::strtod(std::string(text).c_str(), nullptr);
    return fmt::format("{}", number == 0 && TargetIsTidb() ? 0.0 : number);  // It has no -0.
  }
  if (column.type != "json") return Printable(text);
  auto document = nlohmann::json::parse(text, nullptr, false);
  DropZeroFractions(document);
  return document.is_discarded() ? "not JSON: " + std::string(text) : document.dump();
}

std::vector<std::string> RowsOf(Client& client, const TableName& table,
                                const std::vector<TypedColumn>& columns) {
  std::vector<std::string> list(columns.size());
  std::ranges::transform(columns, list.begin(), Selection);
  std::vector<std::string> rows;
  client.ForEachRow(fmt::format("SELECT {} FROM {}", Join(list, ", "), QuoteName(table)),
                    [&](const Client::Cells& cells) {
                      std::string& row = rows.emplace_back();
                      for (std::size_t i = 0; i < cells.size(); ++i) {
                        row += fmt::format(
                            "{}={} ", columns[i].name,
                            cells[i] ? "'" + Canonical(columns[i], *cells[i]) + "'" : "NULL");
                      }
                    });
  std::ranges::sort(rows);
  return rows;
}

std::map<std::string, std::vector<TypedColumn>> ColumnsIn(Client& client,
                                                          const std::string& database,
                                                          bool with_views) {
  client.Execute("SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = ''");
  std::map<std::string, std::vector<TypedColumn>> tables;
  client.ForEachRow(
      "SELECT table_name, column_name, data_type FROM information_schema.columns WHERE "
      "table_schema = " +
          Quoted(database) + " ORDER BY ordinal_position",
      [&](const Client::Cells& cells) {
        tables[std::string(*cells[0])].push_back({std::string(*cells[1]), std::string(*cells[2])});
      });
  if (with_views) return tables;
  client.ForEachRow(
      "SELECT table_name FROM information_schema.tables WHERE table_type = 'VIEW' AND table_schema "
      "= " +
          Quoted(database),
      [&](const Client::Cells& cells) { tables.erase(std::string(*cells[0])); });
  return tables;
}

std::string Outline(const std::map<std::string, std::vector<TypedColumn>>& tables) {
  std::vector<std::string> lines;
  for (const auto& [table, columns] : tables) {
    std::string& line = lines.emplace_back(schema::FoldCase(table) + ":");
    for (const TypedColumn& column : columns) line += " " + schema::FoldCase(column.name);
  }
  std::ranges::sort(lines);
  return Join(lines, "\n");
}

testing::AssertionResult CompareValues(const Endpoint& source, const Endpoint& target,
                                       const std::string& database, bool with_views) {
  Client wanted(source);
  Client found(target);
  const auto tables = ColumnsIn(wanted, database, with_views);
  if (tables.empty() && with_views)
    return testing::AssertionFailure() << "the source has no tables in " << database;
  if (const std::string outline = Outline(ColumnsIn(found, database, with_views));
      outline != Outline(tables)) {
    return testing::AssertionFailure() << "the source has\n"
                                       << Outline(tables) << "\nand the target\n"
                                       << outline;
  }
  for (const auto& [table, columns] : tables) {
    const std::vector<std::string> on_source = RowsOf(wanted, {database, table}, columns);
    const std::vector<std::string> on_target = RowsOf(found, {database, table}, columns);
    const auto [left, right] = std::ranges::mismatch(on_source, on_target);
    if (left == on_source.end() && right == on_target.end()) continue;
    return testing::AssertionFailure()
           << table << ": the source has " << (left == on_source.end() ? "no more rows" : *left)
           << "\nand the target " << (right == on_target.end() ? "no more rows" : *right);
  }
  return testing::AssertionSuccess();
}

}  // namespace

testing::AssertionResult SameValues(const Endpoint& source, const Endpoint& target,
                                    const std::string& database) {
  return CompareValues(source, target, database, true);
}

testing::AssertionResult SameTables(const Endpoint& source, const Endpoint& target,
                                    const std::string& database) {
  return CompareValues(source, target, database, false);
}

void PairTest::Use(Series from, Series to) {
  migration_.reset();
  source_ = &world().sources.try_emplace(from, from).first->second;
  target_ = &world().targets.try_emplace(to, to).first->second;
  target_->Clear();
  ResetSource(*source_);
  source_->Execute("SET NAMES utf8mb4");
}

Migration& PairTest::migration(const Arguments& flags) {
  if (!migration_)
    migration_.emplace(source(), target(),
                       MigrationOptions{.flags = flags, .source_url = source().root().Url()});
  return *migration_;
}

testing::AssertionResult PairTest::Converges(const std::string& database) {
  migration().WaitUntilApplied();
  return SameValues(source().root(), target().root(), database);
}

std::string PairTest::DefinitionOnTarget(const std::string& table) {
  return target().sql().Query("SHOW CREATE TABLE brt." + table).at(0).at("Create Table");
}

}  // namespace binrelay::harness
