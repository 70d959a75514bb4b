#include "tests/e2e/schema/followed_server.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "apply/schema/names.h"
#include "apply/schema/print.h"
#include "apply/schema/row_layout.h"
#include "apply/schema/sql_text.h"
#include "protocol/rows/charset.h"
#include "tests/e2e/schema/facts.h"
#include "tests/unit/checks.h"

namespace binrelay::test {

using harness::ErrorOf;

FollowedServer::FollowedServer(harness::Series series, bool folds_names)
    : server_(series, {"--loose-binlog-row-metadata=FULL",
                       fmt::format("--lower-case-table-names={:d}", folds_names)}),
      observer_(server_.root()),
      model_(server_) {
  observer_.Execute(
      "SET sql_log_bin = 0, sql_mode = 'PIPES_AS_CONCAT', foreign_key_checks = 0, "
      "explicit_defaults_for_timestamp = 1");
  observer_.Execute("CREATE DATABASE printed");
  server_.Execute("SET sql_mode = '', foreign_key_checks = 0");
  Reset();
}

void FollowedServer::Reset() {
  session_.emplace(server_.root());
  for (const auto& [name, collation] : catalogue().databases()) {
    observer_.Execute("DROP DATABASE IF EXISTS " + QuoteName(name));
  }
  model_.Forget();
}

harness::SqlError FollowedServer::Run(const std::string& sql) {
  harness::SqlError error = ErrorOf([&] { session_->Execute(sql); });
  model_.CatchUp();
  return error;
}

std::string FollowedServer::CompareWithInformationSchema(
    const std::vector<std::string>& databases) {
  std::string faults;
  for (std::string database : databases) {
    if (rules().lower_case_table_names == 1) database = schema::FoldCase(database);
    const std::string shown = observer_.Value(
        "SELECT MAX(REPLACE(DEFAULT_COLLATION_NAME, 'utf8_', 'utf8mb3_')) "
        "FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = " +
        Quoted(database));
    const std::string* const collation = catalogue().CollationOf(database);
    faults += Difference({database + ": " + shown},
                         {database + ": " + (collation == nullptr ? "NULL" : *collation)});
    std::map<std::string, Facts> tables;
    if (shown != "NULL") tables = ReadFacts(observer_, rules().version, database, Detail::kModel);
    for (const auto& [name, table] : catalogue().tables()) {
      if (name.schema == database) tables[name.table];
    }
    for (const auto& [name, facts] : tables) {
      const schema::TablePointer table = catalogue().Find({database, name});
      const std::string difference = Difference(facts, table ? FactsOf(*table) : Facts());
      if (difference.empty()) continue;
      faults += fmt::format(" {}.{}\n{}", database, name,
                            table && !table->is_known ? "  is unknown\n" : difference);
    }
  }
  return faults;
}

std::string FollowedServer::CompareWithPrintedCopy(const schema::Table& table) {
  const std::string copy = QuoteName(TableName{"printed", table.name.table});
  const std::string create = "CREATE TABLE " + copy + " " + schema::TableBodySql(table, flavor());
  const harness::SqlError error = ErrorOf([&] { observer_.Execute(create); });
  // An ALTER can leave a foreign key as no CREATE would take it: with a parent that has lost its
  // key, or with the name of a check.
  constexpr std::array kOfForeignKeys = {1005U, 1215U, 1822U, 1826U, 3734U, 3780U, 6125U};
  if (!table.foreign_keys.empty() && std::ranges::count(kOfForeignKeys, error.number()) > 0)
    return "";
  if (error.number() != 0) return fmt::format("  the copy: {}\n  {}\n", create, error.what());
  const auto facts_in = [&](const std::string& database) {
    return ReadFacts(observer_, rules().version, database, Detail::kAll).at(table.name.table);
  };
  const std::string difference = Difference(facts_in(table.name.schema), facts_in("printed"));
  observer_.Execute("DROP TABLE " + copy);
  return difference.empty() ? "" : "  the copy: " + create + "\n" + difference;
}

std::string FollowedServer::CompareWithShowCreate(const schema::Table& table) {
  const StatementEvent shown{
      .sql = observer_.Query("SHOW CREATE TABLE " + QuoteName(table.name)).at(0).at("Create Table"),
      .database = table.name.schema,
      .client_charset = AnyCollationOf("utf8mb4")};
  const schema::Table read =
      schema::InterpretDefinition(Must(Statement::Parse(shown, flavor())), rules());
  const std::string difference = Difference(FactsOf(table), FactsOf(read));
  return difference.empty() ? "" : "  as shown: " + shown.sql + "\n" + difference;
}

std::optional<std::string> FollowedServer::CompareWithTableMap(const schema::Table& table) {
  const std::string name = QuoteName(table.name);
  if (ErrorOf([&] { server_.Execute("INSERT INTO " + name + " () VALUES ()"); }).number() != 0) {
    return std::nullopt;
  }
  model_.CatchUp();
  observer_.Execute("DELETE FROM " + name);
  return schema::MatchesLayout(table, model_.table_map().value())
             ? ""
             : "  the Table_map does not match " + schema::TableBodySql(table, flavor()) + "\n";
}

}  // namespace binrelay::test
