// binrelay load, on folders as Dumpling 8.5 and mydumper 1.0 write them.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/e2e/apply/dump_formats.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kLatin1Table =
    "CREATE TABLE `t` (\n  `a` int,\n  `s` text\n) ENGINE=InnoDB DEFAULT CHARSET=latin1;\n";

std::string ByMydumper(const std::string& sql) {
  return "/*!40101 SET NAMES binary*/;\n/*!40014 SET FOREIGN_KEY_CHECKS=0*/;\n"
         "/*!40103 SET TIME_ZONE='+00:00' */;\n" +
         sql;
}

std::string ByDumpling(const std::string& sql) {
  return "/*!40014 SET FOREIGN_KEY_CHECKS=0*/;\n/*!40101 SET NAMES binary*/;\n" + sql;
}

// As with --source-data.
std::string MydumperMetadata(int rows, char quote = '`') {
  return fmt::format(
      "# Started dump at: 2024-01-01 00:00:00\n[config]\nquote-character = BACKTICK\n\n[source]\n"
      "# executed_gtid_set = \"3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5\"\n"
      "# SOURCE_LOG_FILE = \"binlog.000009\"\n# SOURCE_LOG_POS = 157\n#SOURCE_PORT = \n"
      "executed_gtid_set = \"3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5\"\n"
      "SOURCE_LOG_FILE = \"binlog.000009\"\nSOURCE_LOG_POS = 157\n\n"
      "[{1}brt{1}.{1}t{1}]\nreal_table_name=t\nrows = {0}\n[config]\nmax-statement-size = 561\n"
      "# Finished dump at: 2024-01-01 00:00:01\n",
      rows, quote);
}

TEST_F(DumpFormatsTest, AFileThatMayHoldRowsIsLoadedOrNamed) {
  Write("README.txt", "the nightly dump");
  Write("dump.log", "done");
  Write("brt.t.000000000.CSV", "\"a\",\"s\"\n1,\"x\"\n");
  Write("brt.t.000000000.CSV.md5", "0");
  Write("brt.t.000000001.SQL", "INSERT INTO `t` VALUES (2,'y');\n");
  CheckedOutput(RunCommand({{"gzip", "--keep", "--suffix=.GZ", dump() / "brt.t.000000001.SQL"}}));
  std::filesystem::create_directory(dump() / "more");
  for (const std::string file :
       {"brt.t.000000002.sql.bz2", "brt.t.000000002.csv.lz4", "brt.t.000000002.parquet",
        "brt.t.000000002.xyz", "brt.t.000000002.dat", "brt.t.000000002.sql~", "brt.u-schema.sql.xz",
        "brt.t.000000000.csv", "more/brt.t.000000002.sql"}) {
    Write(file, "rows");
    EXPECT_THAT(Refusal(), HasSubstr(file.substr(0, file.find('/'))));
    std::filesystem::remove(dump() / file);
  }
  EXPECT_TRUE(IsUntouched());

  Write("brt.u-schema.sql", "CREATE TABLE `u` (`a` int);\n");
  Write("brt.u.000000000.parquet", "rows");
  CheckedOutput(Load({"--exclude", "brt.u"}));
  EXPECT_EQ(Rows(), "1=x|2=y");
}

TEST_F(DumpFormatsTest, RowsAreHeldAgainstTheirCountBeforeAnyIsLoaded) {
  Write("metadata", MydumperMetadata(3));
  EXPECT_THAT(Refusal(), HasSubstr("3 rows of brt.t, but its files have 0"));
  Write("brt.t.00000.sql", ByMydumper("INSERT INTO `t` VALUES(1,\"x\")\n,(2,\"y\")\n;\n"));
  EXPECT_THAT(Refusal(), HasSubstr("3 rows of brt.t, but its files have 2"));
  Write("brt.t.00002.sql", ByMydumper("INSERT INTO `t` VALUES(3,\"z\")\n,(4,\"z\")\n;\n"));
  EXPECT_THAT(Refusal(), HasSubstr("left over from another dump"));
  EXPECT_TRUE(IsUntouched());

  Write("brt.t.00002.sql", ByMydumper("INSERT INTO `t` VALUES(3,\"z\")\n;\n"));
  CheckedOutput(Load());
  EXPECT_EQ(Rows(), "1=x|2=y|3=z");
  EXPECT_EQ(Checkpoint(), "binlog.000009:157");
}

TEST_F(DumpFormatsTest, AGapIsAnErrorOnlyWhereDumplingLeavesNone) {
  Write("brt.t.0000000000000.sql", "INSERT INTO `t` VALUES (1,'x');\n");
  Write("brt.t.0000000020001.sql", "INSERT INTO `t` VALUES (3,'z');\n");
  EXPECT_THAT(Refusal(), HasSubstr("0000000020000, is missing"));
  Write("brt.t.0000000020000.sql", "INSERT INTO `t` VALUES (2,'y');\n");
  CheckedOutput(Load());
  EXPECT_EQ(Rows(), "1=x|2=y|3=z");
}

// The second value is one that an application wrote as UTF-8 into a latin1 column.
TEST_F(DumpFormatsTest, DumplingWritesUtf8AndMydumperEachColumnsOwnBytes) {
  const std::string hex =
      "SELECT GROUP_CONCAT(HEX(CONVERT(s USING utf8mb4)) ORDER BY a) FROM brt.t";
  Write("brt.t-schema.sql", ByDumpling(kLatin1Table));
  Write("brt.t.000000000.sql", ByDumpling("INSERT INTO `t` VALUES\n(1,'è'),\n(2,'Ã¨');\n"));
  CheckedOutput(Load());
  EXPECT_EQ(Value(hex), "C3A8,C383C2A8");

  world().Clear();
  std::filesystem::remove(dump() / "brt.t.000000000.sql");
  Write("brt.t-schema.sql", ByMydumper(kLatin1Table));
  Write("brt.t.sql",
        ByMydumper("INSERT INTO `t` VALUES\n(1,_binary \"\xe8\"),\n(2,\"\xc3\xa8\");\n"));
  CheckedOutput(Load());
  EXPECT_EQ(Value(hex), "C3A8,C383C2A8");
}

TEST_F(DumpFormatsTest, ReadsMydumpersDefinitionsInTheirCharsetAndWithAnsiQuotes) {
  Write("metadata", MydumperMetadata(1, '"'));
  Write("brt-schema-create.sql", ByMydumper("CREATE DATABASE /*!32312 IF NOT EXISTS*/ \"brt\";\n"));
  Write("brt.t-schema.sql",
        ByMydumper(
            "CREATE TABLE \"t\" (\n  \"a\" int,\n  \"s\" enum('pay\xe9','d\xfb'),\n"
            "  \"ann\xe9\x65\" varchar(9) DEFAULT '\"\xe9t\xe9\"'\n) DEFAULT CHARSET=latin1;\n"));
  Write("brt.v-schema.sql", ByMydumper("CREATE TABLE \"v\"(\n\"s\" int\n) ENGINE=MEMORY;\n"));
  Write("brt.v-schema-view.sql",
        ByMydumper("DROP TABLE IF EXISTS \"v\";\nCREATE ALGORITHM=UNDEFINED DEFINER=\"root\"@\"%\" "
                   "SQL SECURITY DEFINER VIEW \"v\" AS select \"t\".\"s\" AS \"s\" from \"t\";\n"));
  Write("brt.t.00000.sql", ByMydumper("INSERT INTO \"t\" (\"a\",\"s\") VALUES(1,'d\xfb')\n;\n"));
  CheckedOutput(Load());
  EXPECT_EQ(Value("SELECT CONCAT(s, `année`) FROM brt.t"), "dû\"été\"");
  EXPECT_EQ(Value("SELECT s FROM brt.v"), "dû");
}

TEST_F(DumpFormatsTest, ReadsMydumpersCsvAsItsLoadDataSays) {
  Write("metadata", MydumperMetadata(4));
  Write("brt.t-schema.sql", ByMydumper(kLatin1Table));
  Write(
      "brt.t.00000.sql",
      ByMydumper("LOAD DATA LOCAL INFILE 'brt.t.00000.dat' INTO TABLE `t` FIELDS TERMINATED BY ',' "
                 "ENCLOSED BY '\"' ESCAPED BY '\\\\' LINES STARTING BY '' TERMINATED BY '\\n' "
                 "IGNORE 1 LINES (`s`,`a`);\n"));
  EXPECT_THAT(Refusal(), HasSubstr("LOAD DATA names is missing"));
  Write("brt.t.00000.dat", "\"s\",\"a\"\n\"\xe8\\,\\\"\",1\n\\N,2\n");
  Write(
      "brt.t.00001.sql",
      ByMydumper("LOAD DATA LOCAL INFILE 'brt.t.00001.dat' INTO TABLE `t` FIELDS TERMINATED BY "
                 "'\\t' ENCLOSED BY '' ESCAPED BY '\\\\' LINES STARTING BY '' TERMINATED BY '\\n' "
                 "(`a`,@s)SET `s`=UNHEX(@s);\n"));
  Write("brt.t.00001.dat", "3\tE9\n4\t\n");
  CheckedOutput(Load());
  EXPECT_EQ(Rows(), "1=è,\"|2=null|3=é|4=");
}

TEST_F(DumpFormatsTest, RowsMayHaveNoValuesOrBeBlankLines) {
  for (const char* table : {"g", "h"}) {
    Write(fmt::format("brt.{}-schema.sql", table),
          fmt::format("CREATE TABLE `{}` (`n` int AS (7) STORED);\n", table));
  }
  Write("brt.g.000000000.sql", "INSERT INTO `g` VALUES\n(),\n();\n");
  Write("brt.h.000000000.csv", "\r\n\r\n\r\n");
  Write("brt.one-schema.sql", "CREATE TABLE `one` (`s` text);\n");
  Write("brt.one.000000000.csv", "\"s\"\r\n\r\n\"x\"\r\n\r\n");
  CheckedOutput(Load({"--csv-null", ""}));
  EXPECT_EQ(Value("SELECT SUM(n) FROM brt.g"), "14");
  EXPECT_EQ(Value("SELECT SUM(n) FROM brt.h"), "21");
  EXPECT_EQ(Value("SELECT CONCAT(COUNT(*), ' ', COUNT(s)) FROM brt.one"), "3 1");
}

TEST_F(DumpFormatsTest, NeitherAnEmptyFileNorAnOmittedColumnPassesInSilence) {
  Write("brt.t.000000000.csv", "");
  EXPECT_THAT(Refusal(), HasSubstr("brt.t.000000000.csv: the file is empty"));
  Write("brt.t.000000000.csv", "\"a\"\n1\n");
  EXPECT_THAT(Load().err, HasSubstr("no values for brt.t.s"));
  EXPECT_EQ(Rows(), "1=null");
}

TEST_F(DumpFormatsTest, ACsvNeedsNoLastLineBreakButAllOfItsLastRow) {
  for (const char* rest : {"2", "2,", "2,\"y", "2,\\"}) {
    Write("brt.t.000000000.csv", std::string("\"a\",\"s\"\n1,\"x\"\n") + rest);
    EXPECT_THAT(Refusal(), AllOf(HasSubstr("line 3"), HasSubstr("truncated"))) << rest;
  }
  Write("brt.t.000000000.csv", "\"a\",\"s\"\n1,\"x\"\n2,\"y\"");
  Write("brt.t.000000001.csv", "s,a\nz,3");
  const Outcome outcome = Load();
  CheckedOutput(outcome);
  EXPECT_THAT(outcome.err, HasSubstr("brt.t.000000001.csv has no line break at its end"));
  EXPECT_EQ(Rows(), "1=x|2=y|3=z");
}

}  // namespace
}  // namespace binrelay::harness
