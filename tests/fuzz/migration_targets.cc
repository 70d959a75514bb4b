// Targets for what a migration reads: a dump's files, the state of shards, and routed statements
// with their plans.

#include "apply/dialect/plan/planner.h"
#include "apply/dialect/tidb/alter_table.h"
#include "apply/migrate/import/dump_metadata.h"
#include "apply/migrate/import/dump_rows.h"
#include "apply/sync/ddl/ddl.h"
#include "apply/sync/merge/merge_codec.h"
#include "apply/sync/merge/shard_edits.h"
#include "base/text.h"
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

Result<Ddl> DdlOf(std::string_view sql, Flavor flavor, const schema::Catalogue& catalogue) {
  TRY_ASSIGN(const Statement statement,
             Statement::Parse({.sql = std::string(sql), .database = "d"}, flavor));
  return Ddl{statement, schema::Interpret(statement, catalogue, {{flavor}}), {flavor}};
}

schema::Catalogue SampleCatalogue() {
  schema::Catalogue catalogue;
  for (const char* sql : {"CREATE DATABASE d CHARSET utf8mb4",
                          "CREATE TABLE t (a INT PRIMARY KEY, b TEXT, c INT, KEY (c))"}) {
    catalogue.Apply(DdlOf(sql, Flavor::kMySql, catalogue)->change);
  }
  return catalogue;
}

MergedTable SampleMerge() {
  MergedTable table{.shards = {{{"s", {"d", "t"}}, {}}, {{"s", {"d", "t2"}}, {}}}};
  table.StartFrom(*SampleCatalogue().Find({"d", "t"}));
  return table;
}

void FuzzShards(Bytes input) {
  std::ignore = DecodeSharedView(input);
  const Result<MergedTable> table =
      DecodeMergedTable(input, SampleCatalogue().Find({"d", "t"}).get());
  if (!table.ok()) return;
  Require(Encode(*DecodeMergedTable(Encode(*table), nullptr)) == Encode(*table));
  table->Definition();
  table->ShardsBehind();
}

// The second is of format 1: one version with the column "a int", and no shard.
Inputs ShardSeeds() {
  return {Encode(SampleMerge()), *FromHex("010101016103696e740000000000000001000000")};
}

// Each line is a statement of one shard.
void FuzzRoutes(Bytes input) {
  const Flavor flavor = input.size() % 2 == 0 ? Flavor::kMySql : Flavor::kMariaDb;
  const Rules rules{.routes = {{{{"d", "t*"}}, {"e", "u"}}}};
  schema::Catalogue catalogue = SampleCatalogue();
  MergedTable merged = SampleMerge();
  for (const std::string_view line : Split(input, '\n')) {
    const Result<Ddl> ddl = DdlOf(line, flavor, catalogue);
    if (!ddl.ok() || ddl->statement.kind > StatementKind::kTablespace) continue;
    catalogue.Apply(ddl->change);
    const Result<Ddl> routed = ddl->Routed(rules);
    if (!routed.ok()) continue;
    const PlanRequest request{routed->statement, routed->change, routed->source, true};
    std::ignore = PlanStatement(request, {.version = {Flavor::kMariaDb}}, PlanMySqlAlter);
    std::ignore = PlanStatement(request, {.is_tidb = true, .folds_names = true}, PlanTiDbAlter);
    const std::vector<schema::TableChange>& changes = routed->change.tables;
    if (ddl->statement.kind != StatementKind::kAlterTable || changes.empty() ||
        !changes[0].is_known())
      continue;
    MergedTable altered = merged;
    if (!AlterShard(altered, {"s", {"d", "t"}}, changes[0]).ok()) continue;
    altered.ChangeSince(merged);
    merged = std::move(altered);
  }
}

Inputs RouteSeeds() {
  return {
      "CREATE VIEW v AS WITH c AS (SELECT t.a, d.t.b FROM t JOIN (t2, c)) SELECT * FROM c x",
      "ALTER TABLE t DROP a, CHANGE b a INT, ADD FOREIGN KEY (c) REFERENCES t (c), LOCK = NONE\n"
      "ALTER TABLE t ADD u UUID DEFAULT (uuid()), ADD CHECK (c->'$.a' COLLATE utf8mb4_bin > "
      "_latin1'a')\nRENAME TABLE t TO T",
      "CREATE TABLE t2 (LIKE d.t)"};
}

}  // namespace

std::vector<FuzzTarget> MigrationTargets() {
  return {{"dump_rows", FuzzDumpRows, DumpRowSeeds},
          {"dump_metadata", FuzzDumpMetadata, DumpMetadataSeeds},
          {"shards", FuzzShards, ShardSeeds},
          {"routes", FuzzRoutes, RouteSeeds}};
}

}  // namespace binrelay::test
