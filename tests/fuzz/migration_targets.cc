// Targets for what a migration reads: a dump's files, the state of shards, and routed statements.

#include "apply/migrate/import/dump_metadata.h"
#include "apply/migrate/import/dump_rows.h"
#include "apply/sync/merge/merged_table.h"
#include "apply/sync/merge/shard_change.h"
#include "apply/sync/route/routed_statement.h"
#include "tests/fuzz/targets.h"
#include "tests/support/memory_file_system.h"

namespace binrelay::test {
namespace {

void FuzzDumpRows(Bytes input) {
  const std::uint8_t choice = TakeChoice(input);
  MemoryFileSystem fs(1);
  Require(fs.MakeFolder("/dump").ok());
  fs.Put("/dump/rows", input);
  const auto file = InputFile::Open(fs, "/dump/rows");
  if (!file.ok()) return;
  const TargetTable table{.columns = {{.name = "n", .type = "double"},
                                      {.name = "s", .type = "text", .collation = "utf8mb4_bin"},
                                      {.name = "j", .type = "json"}}};
  const DumpFormat format{.backslash_escapes = (choice & 2) == 0};
  const auto rows =
      choice % 2 == 0 ? ReadSqlRows(**file, format) : ReadCsvRows(**file, format, table);
  auto inserter =
      RowInserter::Make(table, {"d", "t"}, {{"n", "binary"}, {"s", "binary"}, {"j", "binary"}}, {});
  std::vector<Datum> row;
  for (Result<bool> more = rows->Next(row); more.ok() && *more; more = rows->Next(row)) {
    if (!inserter->Add(row).ok()) return;
    for (const SqlStatement& order : inserter->Take()) RequireOneExpression(order.sql);
  }
}

Inputs DumpRowSeeds() {
  return {'\0' + std::string("/*!40101 SET NAMES binary*/;\nINSERT INTO `t` (n,s,j) "
                             "VALUES\n(-1.5e3,'a\\'b','{\"k\": [1.50]}'),(NULL,x'61',NULL);"),
          "\1n,s,j\r\n1,\"a\"\"b\",\"[1e300]\"\r\n\\N,,\\N\r\n"};
}

void FuzzDumpMetadata(Bytes input) { std::ignore = DumpMetadata::Parse(input); }

Inputs DumpMetadataSeeds() {
  return {"SHOW MASTER STATUS:\n\tLog: b.000001\n\tPos: 4\n\tGTID:0-1-2,\n1-1-3\nFinished dump at",
          "[source]\n# SOURCE_LOG_FILE = \"b.000001\"\nSOURCE_LOG_POS = 4\n# Finished dump at"};
}

void FuzzShards(Bytes input) {
  const Result<MergedTable> table = MergedTable::Decode(input);
  if (table.ok()) Require(MergedTable::Decode(table->Encode())->Encode() == table->Encode());
}

Inputs ShardSeeds() {
  const MergedTable table{
      .versions = {{{{"a", "int"}}}, {{{"b", "int"}}, "change a b int", "s:d.t", {{"a", "b"}}}},
      .shards = {{{"s", {"d", "t"}}, {.version = 1}}}};
  return {table.Encode()};
}

void FuzzRoutes(Bytes input) {
  const auto statement =
      Statement::Parse({.sql = std::string(input), .database = "d"}, Flavor::kMySql);
  if (!statement.ok() || statement->objects.empty()) return;
  const auto routed = RouteStatement(*statement, {.routes = {{{{"d", "t*"}}, {"e", "u"}}}});
  if (routed.ok() && !routed->objects.empty()) ReadShardChange(*routed);
}

Inputs RouteSeeds() {
  return {
      "CREATE VIEW v AS WITH c AS (SELECT t.a, d.t.b FROM t JOIN (t2, c)) SELECT * FROM c x",
      "ALTER TABLE t1 DROP a, CHANGE b c INT, ADD FOREIGN KEY (c) REFERENCES t (c), LOCK = NONE",
      "CREATE TABLE t (LIKE d.t2)"};
}

}  // namespace

std::vector<FuzzTarget> MigrationTargets() {
  return {{"dump_rows", FuzzDumpRows, DumpRowSeeds},
          {"dump_metadata", FuzzDumpMetadata, DumpMetadataSeeds},
          {"shards", FuzzShards, ShardSeeds},
          {"routes", FuzzRoutes, RouteSeeds}};
}

}  // namespace binrelay::test
