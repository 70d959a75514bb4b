// Targets for what a migration reads: a dump's files, the state of shards, and routed statements
// with their plans.

#include "apply/dialect/plan/planner.h"
#include "apply/dialect/tidb/alter_table.h"
#include "apply/migrate/dump/dump_metadata.h"
#include "apply/migrate/dump/dump_rows.h"
#include "apply/migrate/dump/load_data.h"
#include "apply/migrate/dump/mysqldump_file.h"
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
  DataFile data{.format =
                    choice % 2 == 0 ? DataFile::Format::kSql : DataFile::Format::kDumplingCsv};
  // The rows then follow the LOAD DATA that describes them.
  if ((choice & 4) != 0 && !ReadLoadDataScript(**file, data).ok()) return;
  const auto rows = ReadRows(**file, data, format, &table);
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
          "\1n,s,j\r\n1,\"a\"\"b\",\"[1e300]\"\r\n\\N,,\\N\r\n",
          "\4LOAD DATA INFILE 'f' INTO TABLE t FIELDS TERMINATED BY ',' LINES TERMINATED BY '|' "
          "(n,@s,j) SET s=UNHEX(@s);1,61,[]|\\N,\\N,\\N|"};
}

// Each section that the first pass finds can be entered.
void FuzzMysqldump(Bytes input) {
  MemoryFileSystem fs(1);
  Require(fs.MakeFolder("/dump").ok());
  fs.Put("/dump/all.sql", input);
  const Result<Dump> dump = ReadMysqldumpFile(fs, "/dump/all.sql");
  if (!dump.ok()) return;
  const DumpFormat format;
  for (const DataFile& data : dump->data) {
    const auto file = InputFile::Open(fs, "/dump/all.sql", InputFile::Detect::kByContent);
    Require(data.section && (*file)->SkipTo(data.section->begin).ok());
    const auto rows = ReadRows(**file, data, format, nullptr);
    std::vector<Datum> row;
    Result<bool> more = true;
    while (more.ok() && *more) more = rows->Next(row);
  }
}

Inputs MysqldumpSeeds() {
  return {
      "-- MySQL dump 10\n-- Host: h    Database: d\n/*!40101 SET NAMES gbk */;\nSET "
      "@@GLOBAL.GTID_PURGED='';\n-- CHANGE MASTER TO MASTER_LOG_FILE='b.000001', "
      "MASTER_LOG_POS=4;\nCREATE TABLE \"t\" (a int);\nINSERT INTO `t` (a) VALUES (1),('\\'');\n"
      "DELIMITER ;;\n/*!50003 CREATE*/ /*!50003 TRIGGER r BEFORE INSERT ON t FOR EACH ROW DO 1 "
      "*/;;\n"
      "DELIMITER ;\nDO SETVAL(s, -1, 0);\n/*!50001 CREATE VIEW v AS SELECT 1 */;\n-- Dump "
      "completed\n"};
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
  std::ignore = DecodeShard(input, *table);
}

// The second is of format 1: one version with the column "a int", and no shard.
Inputs ShardSeeds() {
  return {Encode(SampleMerge()), *FromHex("010101016103696e740000000000000001000000"),
          EncodeWithoutShards(SampleMerge())};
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
          {"mysqldump", FuzzMysqldump, MysqldumpSeeds},
          {"shards", FuzzShards, ShardSeeds},
          {"routes", FuzzRoutes, RouteSeeds}};
}

}  // namespace binrelay::test
