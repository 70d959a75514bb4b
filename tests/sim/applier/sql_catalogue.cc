// SHOW, CHECKSUM TABLE and information_schema.

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/checksum.h"
#include "base/text.h"
#include "tests/sim/applier/sql.h"

namespace binrelay::test {
namespace {

constexpr const char* kOnlyCollation = "utf8mb4_general_ci";

ResultSet ShowColumns(const TableName& /*name*/, const ModelTable& table) {
  ResultSet shown{{{"Field"}, {"Type"}, {"Collation"}, {"Null"}, {"Default"}}};
  for (const ModelColumn& column : table.columns) {
    shown.rows.push_back({column.name, column.type,
                          column.type == "longtext" ? Cell(kOnlyCollation) : std::nullopt,
                          column.nullable ? "YES" : "NO", column.initial});
  }
  return shown;
}

ResultSet ShowIndex(const TableName& /*name*/, const ModelTable& table) {
  ResultSet shown{{{"Non_unique"}, {"Seq_in_index"}, {"Column_name"}}};
  for (const ModelKey& key : table.keys) {
    for (std::size_t i = 0; i < key.columns.size(); ++i)
      shown.rows.push_back({"0", std::to_string(i + 1), key.columns[i]});
  }
  return shown;
}

ResultSet ShowCreateTable(const TableName& name, const ModelTable& table) {
  std::vector<std::string> lines;
  lines.reserve(table.columns.size() + table.keys.size());
  for (const ModelColumn& column : table.columns) {
    lines.push_back(fmt::format("`{}` {}{}{}", column.name, column.type,
                                column.nullable ? "" : " NOT NULL",
                                column.initial ? " DEFAULT '" + *column.initial + "'" : ""));
  }
  for (const ModelKey& key : table.keys) {
    lines.push_back(fmt::format(
        "{} (`{}`)", key.name == "PRIMARY" ? "PRIMARY KEY" : "UNIQUE KEY `" + key.name + "`",
        Join(key.columns, "`,`")));
  }
  const std::string sql =
      fmt::format("CREATE TABLE `{}` (\n  {}\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE={}",
                  name.table, Join(lines, ",\n  "), kOnlyCollation);
  return {{{"Table"}, {"Create Table"}}, {{name.table, sql}}};
}

ResultSet ChecksumTable(const TableName& /*name*/, const ModelTable& table) {
  std::uint64_t sum = 0;
  for (const auto& [id, row] : table.rows) sum += Xxh3(EncodeRow(row));
  return {{{"Checksum"}}, {{std::to_string(sum)}}};
}

Result<ResultSet> ShowOfTable(SqlRequest request,
                              ResultSet (*show)(const TableName&, const ModelTable&)) {
  const TableName name = request.in.Table();
  TRY_ASSIGN(const ModelTable* const table, request.database.OpenTable(request.session, name));
  return show(name, *table);
}

ResultSet Collations() {
  return {{{"Id"}, {"Collation"}}, {{"45", kOnlyCollation}, {"46", "utf8mb4_bin"}}};
}

// Every table is a plain one, with no triggers and no foreign keys.
Result<ResultSet> QueryInformationSchema(SqlRequest request) {
  SqlReader& in = request.in;
  while (!in.AtEnd() && !in.Sees("FROM")) in.Next();
  in.Expect("FROM information_schema .");
  if (in.Accept("collation_character_set_applicability")) return Collations();
  if (in.Accept("triggers") || in.Accept("key_column_usage")) {
    while (!in.AtEnd()) in.Next();
    return ResultSet();
  }
  in.Expect("tables WHERE table_schema =");
  TableName name{in.Name()};
  in.Expect("AND table_name =");
  name.table = in.Name();
  if (!request.database.committed().tables.contains(name)) return ResultSet();
  return ResultSet{{{"kind"}, {"engine"}}, {{"BASE TABLE", "InnoDB"}}};
}

Result<ResultSet> Answer(SqlRequest request) {
  SqlReader& in = request.in;
  if (in.Accept("SELECT")) return QueryInformationSchema(request);
  if (in.Accept("SHOW FULL COLUMNS FROM")) return ShowOfTable(request, ShowColumns);
  if (in.Accept("SHOW INDEX FROM")) return ShowOfTable(request, ShowIndex);
  if (in.Accept("SHOW CREATE TABLE")) return ShowOfTable(request, ShowCreateTable);
  if (in.Accept("CHECKSUM TABLE")) return ShowOfTable(request, ChecksumTable);
  if (in.Accept("SHOW COLLATION")) return Collations();
  if (in.Accept("SHOW CREATE DATABASE")) {
    const std::string name = in.Name();
    if (!request.database.committed().databases.contains(name))
      return Status::Server(1049, "Unknown database " + name);
    return ResultSet{
        {{"Database"}, {"Create Database"}},
        {{name, fmt::format("CREATE DATABASE `{}` COLLATE {}", name, kOnlyCollation)}}};
  }
  in.Expect("SHOW SESSION VARIABLES");
  ResultSet shown{{{"Variable_name"}, {"Value"}}};
  for (const auto& [name, value] : request.session.variables) shown.rows.push_back({name, value});
  return shown;
}

}  // namespace

Result<ResultSet> QueryCatalogue(SqlRequest request) {
  Result<ResultSet> reply = Answer(request);
  TRY(request.in.Finish());
  return reply;
}

}  // namespace binrelay::test
