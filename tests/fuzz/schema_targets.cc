// Targets for the model of a schema: statements that follow one another, and stored tables.

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "apply/schema/interpret.h"
#include "apply/schema/names.h"
#include "apply/schema/print.h"
#include "apply/schema/respell.h"
#include "apply/schema/table_codec.h"
#include "apply/schema/table_diff.h"
#include "tests/fuzz/targets.h"
#include "tests/support/ddl/ddl_generator.h"

namespace binrelay::test {
namespace {

constexpr std::array<schema::ServerVersion, 4> kFuzzedServers = {{{Flavor::kMySql, 50720},
                                                                  {Flavor::kMySql, 80402},
                                                                  {Flavor::kMySql, 90600},
                                                                  {Flavor::kMariaDb, 101106}}};

// The two low bits choose the server, and the others the session.
schema::ServerRules ChosenServer(std::uint8_t choice) { return {kFuzzedServers[choice % 4]}; }

Result<Statement> ParseInChosenSession(Bytes sql, std::uint8_t choice) {
  constexpr std::array<std::uint16_t, 4> kCharsets = {45, 8, 13, 63};
  constexpr std::uint64_t kOddModes = sql_mode::kAnsiQuotes | sql_mode::kNoBackslashEscapes;
  return Statement::Parse({.sql = std::string(sql),
                           .database = "ddl_a",
                           .sql_mode = ((choice & 4) != 0 ? kOddModes : 0) |
                                       ((choice & 8) != 0 ? sql_mode::kOracle : 0),
                           .checks_foreign_keys = (choice & 16) == 0,
                           .client_charset = kCharsets[choice >> 6],
                           .connection_collation = kCharsets[choice >> 6],
                           .server_collation = kCharsets[0],
                           .explicit_defaults_for_timestamp = (choice & 32) == 0},
                          ChosenServer(choice).version.flavor);
}

void RequireSoundChange(const schema::TableChange& change, Flavor flavor) {
  if (!change.after) return;
  const schema::Table& table = *change.after;
  const Result<schema::Table> decoded = schema::DecodeTable(schema::EncodeTable(table));
  Require(decoded.ok() && *decoded == table);
  if (!table.has_definition()) return;
  schema::TableBodySql(table, flavor);
  for (const schema::Index& index : table.indexes) {
    for (const schema::KeyPart& part : index.parts) {
      Require(part.column.empty() || schema::FindNamed(table.columns, part.column) != nullptr);
    }
  }
  const auto same = schema::TableDiff::Between(table, table, schema::OriginsByName(table, table));
  Require(same.columns.empty() && same.dropped_columns.empty() && same.added_indexes.empty());
  if (!change.before || !change.before->has_definition()) return;
  Require(change.origins.size() == table.columns.size());
  schema::TableDiff::Between(*change.before, table, change.origins);
}

void FuzzDdl(Bytes input) {
  const std::uint8_t choice = TakeChoice(input);
  schema::Catalogue catalogue;
  catalogue.Apply({.database = schema::DatabaseChange{"ddl_a", "utf8mb4_bin"}});
  for (const Bytes sql : Pieces(input)) {
    const Result<Statement> statement = ParseInChosenSession(sql, choice);
    if (!statement.ok()) continue;
    std::ignore = schema::FoldNames(*statement);
    std::ignore = schema::MapNames(*statement, [](const TableName& name) {
      return TableName{"é`", name.table.empty() ? "" : name.table + "2"};
    });
    const auto change = schema::Interpret(*statement, catalogue, ChosenServer(choice));
    for (const schema::TableChange& table : change.tables) {
      RequireSoundChange(table, statement->flavor);
    }
    catalogue.Apply(change);
  }
}

// Runs generated statements as if the server took them all.
Inputs GenerateDdl(std::uint8_t choice, std::uint64_t seed, schema::Catalogue& catalogue) {
  DdlGenerator generator(seed, {.server = ChosenServer(choice).version, .changes_session = false});
  Inputs statements;
  while (statements.size() < 12) {
    const std::string& sql = statements.emplace_back(generator.Next(catalogue));
    const Statement statement = *ParseInChosenSession(sql, choice);
    catalogue.Apply(schema::Interpret(statement, catalogue, ChosenServer(choice)));
  }
  return statements;
}

Inputs DdlSeeds() {
  Inputs seeds = {
      "\1CREATE VIEW v AS WITH c (x) AS (SELECT T.a FROM T PARTITION (p) JOIN (u U, c)) TABLE c"};
  for (std::uint8_t seed = 0; seed < 32; ++seed) {
    schema::Catalogue catalogue;
    const auto choice = static_cast<std::uint8_t>(seed % 4);
    seeds.push_back(static_cast<char>(choice) + Glue(GenerateDdl(choice, seed, catalogue)));
  }
  return seeds;
}

// What is stored may be damaged, and is then still printed and altered.
void FuzzStoredTable(Bytes input) {
  Result<schema::Table> table = schema::DecodeTable(input);
  if (!table.ok()) return;
  Require(schema::DecodeTable(schema::EncodeTable(*table)).ok());
  schema::TableBodySql(*table, Flavor::kMySql);
  table->name = {"ddl_a", "t"};
  schema::Catalogue catalogue;
  catalogue.Put(std::make_shared<const schema::Table>(*table));
  schema::Interpret(*ParseInChosenSession("ALTER TABLE t ADD z INT, CONVERT TO CHARSET ucs2", 3),
                    catalogue, ChosenServer(3));
}

Inputs StoredTableSeeds() {
  Inputs seeds;
  for (std::uint8_t choice = 0; choice < 4; ++choice) {
    schema::Catalogue catalogue;
    GenerateDdl(choice, choice, catalogue);
    for (const auto& [name, table] : catalogue.tables())
      seeds.push_back(schema::EncodeTable(*table));
  }
  return seeds;
}

}  // namespace

std::vector<FuzzTarget> SchemaTargets() {
  return {{"ddl", FuzzDdl, DdlSeeds}, {"stored_table", FuzzStoredTable, StoredTableSeeds}};
}

}  // namespace binrelay::test
