#include "tests/e2e/schema/followed_server.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <map>
#include <utility>

#include "apply/schema/names.h"
#include "apply/schema/print.h"
#include "apply/schema/respell.h"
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
      rules_(schema::ServerRules::Of([this](std::string_view name) {
        return observer_.Value(fmt::format("SELECT @@global.{}", name));
      })),
      binlog_(server_.PathOf(server_.Status().file)),
      binlog_read_(server_.Status().position) {
  observer_.Execute(
      "SET sql_log_bin = 0, sql_mode = 'PIPES_AS_CONCAT', foreign_key_checks = 0, "
      "explicit_defaults_for_timestamp = 1");
  observer_.Execute("CREATE DATABASE printed");
  server_.Execute("SET sql_mode = '', foreign_key_checks = 0");
  Reset();
}

void FollowedServer::Reset() {
  session_.emplace(server_.root());
  for (const auto& [name, collation] : catalogue_.databases()) {
    observer_.Execute("DROP DATABASE IF EXISTS " + QuoteName(name));
  }
  catalogue_ = {};
}

harness::SqlError FollowedServer::Run(const std::string& sql) {
  harness::SqlError error = ErrorOf([&] { session_->Execute(sql); });
  change_ = {};
  ReadBinlog();
  return error;
}

// A server writes a statement to the file before it answers.
void FollowedServer::ReadBinlog() {
  std::ifstream file(binlog_, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(binlog_read_));
  const std::string added(std::istreambuf_iterator<char>(file), {});
  Bytes rest = added;
  while (const std::optional<Event> event = TakeEvent(rest, true)) {
    binlog_read_ += event->size();
    Follow(*event);
  }
}

void FollowedServer::Follow(const Event& event) {
  const bool is_mariadb = rules_.version.is_mariadb();
  if (event.type() == EventType::kTableMap) {
    last_table_map_ = Must(ParseTableMap(event, is_mariadb));
  }
  if (event.type() != EventType::kQuery) return;
  Statement statement =
      Must(Statement::Parse(Must(ParseStatementEvent(event, is_mariadb)), flavor()));
  if (statement.objects.empty()) return;
  if (rules_.lower_case_table_names == 1) statement = Must(schema::FoldNames(statement));
  change_ = schema::Interpret(statement, catalogue_, rules_);
  catalogue_.Apply(change_);
}

std::string FollowedServer::CompareWithInformationSchema(
    const std::vector<std::string>& databases) {
  std::string faults;
  for (std::string database : databases) {
    if (rules_.lower_case_table_names == 1) database = schema::FoldCase(database);
    const std::string shown = observer_.Value(
        "SELECT MAX(REPLACE(DEFAULT_COLLATION_NAME, 'utf8_', 'utf8mb3_')) "
        "FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = " +
        Quoted(database));
    const std::string* const collation = catalogue_.CollationOf(database);
    faults += Difference({database + ": " + shown},
                         {database + ": " + (collation == nullptr ? "NULL" : *collation)});
    std::map<std::string, Facts> tables;
    if (shown != "NULL") tables = ReadFacts(observer_, rules_.version, database, Detail::kModel);
    for (const auto& [name, table] : catalogue_.tables()) {
      if (name.schema == database) tables[name.table];
    }
    for (const auto& [name, facts] : tables) {
      const schema::TablePointer table = catalogue_.Find({database, name});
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
    return ReadFacts(observer_, rules_.version, database, Detail::kAll).at(table.name.table);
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
      schema::InterpretDefinition(Must(Statement::Parse(shown, flavor())), rules_);
  const std::string difference = Difference(FactsOf(table), FactsOf(read));
  return difference.empty() ? "" : "  as shown: " + shown.sql + "\n" + difference;
}

std::optional<std::string> FollowedServer::CompareWithTableMap(const schema::Table& table) {
  const std::string name = QuoteName(table.name);
  last_table_map_.reset();
  if (ErrorOf([&] { server_.Execute("INSERT INTO " + name + " () VALUES ()"); }).number() != 0) {
    return std::nullopt;
  }
  ReadBinlog();
  observer_.Execute("DELETE FROM " + name);
  return schema::MatchesLayout(table, last_table_map_.value())
             ? ""
             : "  the Table_map does not match " + schema::TableBodySql(table, flavor()) + "\n";
}

}  // namespace binrelay::test
