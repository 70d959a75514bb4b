// binrelay load, on folders in the layout of MySQL Shell, for which there is no package.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <filesystem>

#include "tests/e2e/apply/dump_formats.h"

namespace binrelay::harness {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// The table `a.b` has two chunks of TSV, and `p` two partitions of CSV.
class ShellFolder {
 public:
  explicit ShellFolder(const TempDir& folder) : folder_(folder) {
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
      std::filesystem::remove(file);
    }
    WriteStart(true);
    Write("@.sql", "-- MySQLShell dump 2.0.1\n");
    Write("@.users.sql", "CREATE USER IF NOT EXISTS `intruder`@`%`;\n");
    Write("brt.json", R"({"schema": "brt", "includesDdl": true, "tables": ["a.b", "p"],
        "views": ["v"], "basenames": {"a.b": "brt@a%2Eb", "p": "brt@p", "v": "brt@v"}})");
    Write("brt.sql", "CREATE DATABASE /*!32312 IF NOT EXISTS*/ `brt`;\n\nUSE `brt`;\n");
    Write("brt@v.pre.sql", "/*!50001 CREATE VIEW `v` AS SELECT \n 1 AS `id`*/;\n");
    Write("brt@v.sql",
          "/*!50001 DROP VIEW IF EXISTS `v`*/;\n/*!50001 CREATE ALGORITHM=UNDEFINED "
          "DEFINER=`root`@`%` "
          "SQL SECURITY DEFINER VIEW `v` AS select sum(`p`.`id`) AS `id` from `p` */;\n");
    WriteTsvTable();
    WriteCsvTable();
    Write("@.done.json", done_.dump());
  }

  void WriteStart(bool is_consistent) const {
    json start = json::parse(R"({"dumper": "mysqlsh Ver 8.4.0", "origin": "dumpSchemas",
        "schemas": ["brt"], "basenames": {"brt": "brt"}, "tzUtc": true,
        "binlogFile": "binlog.000003", "binlogPosition": 918,
        "gtidExecuted": "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5"})");
    start["consistent"] = is_consistent;
    start["gtidExecutedInconsistent"] = !is_consistent;
    Write("@.json", start.dump());
  }

  void WriteChunk(const std::string& name, const std::string& text) {
    Write(name, text);
    CheckedOutput(RunCommand({{"zstd", "--rm", "--force", folder_ / name}}));
    Write(name + ".zst.idx", "");
    done_["chunkFileBytes"][name + ".zst"] = text.size();
  }

 private:
  void Write(const std::string& file, const std::string& text) const {
    WriteFile(folder_ / file, text);
  }

  void WriteTsvTable() {
    Write("brt@a%2Eb.json", R"({"options": {"schema": "brt", "table": "a.b",
        "columns": ["id", "s", "b", "at"], "decodeColumns": {"b": "FROM_BASE64"},
        "defaultCharacterSet": "utf8mb4", "fieldsTerminatedBy": "\t", "fieldsEnclosedBy": "",
        "fieldsEscapedBy": "\\", "linesTerminatedBy": "\n"}, "extension": "tsv.zst"})");
    Write("brt@a%2Eb.sql",
          "/*!50503 SET character_set_client = utf8mb4 */;\nCREATE TABLE IF NOT EXISTS `a.b` (`id` "
          "int, `s` text CHARACTER SET latin1, `g` int AS (`id` + 1), `b` blob, `at` timestamp "
          "NULL);\n");
    WriteChunk("brt@a%2Eb@0.tsv", "1\t\"è\\t\\\\N\t/wA=\t1970-01-01 00:00:09\n");
    WriteChunk("brt@a%2Eb@@1.tsv", "2\tNULL\tYWJj\\nZA==\t\\N\n3\t\t\\N\t\\N\n");
    done_["tableRows"]["brt"]["a.b"] = 3;
  }

  void WriteCsvTable() {
    Write("brt@p.json", R"({"options": {"schema": "brt", "table": "p", "columns": ["id", "bits"],
        "decodeColumns": {"bits": "UNHEX"}, "fieldsTerminatedBy": ",", "fieldsEnclosedBy": "\"",
        "fieldsEscapedBy": "\\", "linesTerminatedBy": "\r\n"}, "extension": "csv.zst",
        "partitions": ["p0", "p1"], "basenames": {"p0": "brt@p@p0", "p1": "brt@p@p1"}})");
    Write("brt@p.sql",
          "CREATE TABLE IF NOT EXISTS `p` (`id` int, `bits` bit(9))\n"
          "/*!50100 PARTITION BY HASH (`id`) PARTITIONS 2 */;\n");
    WriteChunk("brt@p@p0@@0.csv", "2,\"101\"\r\n4,\"5\"\r\n");
    WriteChunk("brt@p@p1@@0.csv", "");
  }

  const TempDir& folder_;
  json done_;
};

TEST_F(DumpFormatsTest, LoadsAFolderOfMysqlShell) {
  const ShellFolder folder(dump());
  CheckedOutput(Load({"--time-zone", "+05:00"}));
  EXPECT_EQ(
      Value("SELECT GROUP_CONCAT(CONCAT_WS(',', g, s, HEX(b), UNIX_TIMESTAMP(at)) ORDER BY id "
            "SEPARATOR '|') FROM brt.`a.b`"),
      "2,\"è\t\\N,FF00,9|3,NULL,61626364|4,");
  EXPECT_EQ(Value("SELECT SUM(bits + 0) FROM brt.p"), "262");
  EXPECT_EQ(Value("SELECT id FROM brt.v"), "6");
  EXPECT_EQ(Value("SELECT COUNT(*) FROM mysql.user WHERE user = 'intruder'"), "0");
  EXPECT_EQ(Checkpoint(), "binlog.000003:918");
}

TEST_F(DumpFormatsTest, RefusesAFolderOfMysqlShellThatIsNotWhole) {
  ShellFolder folder(dump());
  for (const char* file : {"@.done.json", "brt@a%2Eb@0.tsv.zst", "brt@a%2Eb@@1.tsv.zst",
                           "brt@p@p1@@0.csv.zst", "brt@p.json", "brt@p.sql", "brt@v.sql"}) {
    std::filesystem::rename(dump() / file, dump() / ".away");
    EXPECT_THAT(Refusal(), testing::AllOf(HasSubstr(std::filesystem::path(file).stem()),
                                          HasSubstr("missing")));
    std::filesystem::rename(dump() / ".away", dump() / file);
  }
  Write("brt@other@@0.tsv", "1\n");
  EXPECT_THAT(Refusal(), HasSubstr("brt@other@@0.tsv: the file may hold rows"));
  std::filesystem::remove(dump() / "brt@other@@0.tsv");

  folder.WriteStart(false);
  EXPECT_THAT(Refusal(), HasSubstr("inconsistent"));
  folder.WriteStart(true);
  folder.WriteChunk("brt@p@p0@@0.csv", "2,\"101\"\r\n");
  EXPECT_THAT(Refusal(), HasSubstr("the file has 9 bytes of text, but the dump states 16"));
  EXPECT_TRUE(IsUntouched());
}

}  // namespace
}  // namespace binrelay::harness
