// binrelay load.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "tests/e2e/apply/dump_formats.h"
#include "tests/e2e/apply/pairs.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Debian's mydumper cannot read the position of a later series.
TEST(MydumperTest, ADumpWithAViewOnAViewIsLoadedAndFollowed) {
  REQUIRE_SERIES(Series::kMySql80);
  Servers servers{Server(Series::kMySql80), TargetServer()};
  servers.Reset();
  Server& source = servers.source;
  source.Execute(
      "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(20), b BLOB, j JSON, at "
      "TIMESTAMP(3), d DECIMAL(30,10), e ENUM('x','y'), bits BIT(9))");
  source.Execute(
      "INSERT INTO t SELECT n, CONCAT('é''\\\\\\n😀', n), UNHEX(MD5(n)), "
      "JSON_OBJECT('é', n), NOW(3), n / 7, 1 + n % 2, n % 512 FROM (" +
      SelectNumbers(4) + ") numbers");
  RunAll(source.sql(), {"CREATE TABLE `odd name` (a INT, s TEXT CHARACTER SET latin1)",
                        "INSERT INTO `odd name` VALUES (1, 'ü'), (1, 'ü'), (NULL, NULL)",
                        "CREATE USER absent", "GRANT SELECT ON brt.* TO absent",
                        "CREATE DEFINER = absent VIEW z_inner AS SELECT id, s FROM t WHERE id < 50",
                        "CREATE VIEW a_outer AS SELECT s FROM z_inner WHERE id > 10"});
  const TempDir dump;
  CheckedOutput(RunCommand(
      {{"mydumper", "--host=127.0.0.1", fmt::format("--port={}", source.port()), "--user=root",
        "--database=brt", "--compress", "--rows=3000", "--outputdir=" + dump.path()}}));
  RunAll(source.sql(), {"DELETE FROM t WHERE id % 3 = 0", "INSERT INTO `odd name` VALUES (2, '')"});

  CheckedOutput(RunBinrelay(LoadCommand(dump.path(), servers.target)));
  EXPECT_EQ(servers.target.sql().Value("SELECT COUNT(*) FROM brt.a_outer"), "39");
  const auto converges = [&] {
    if (!TargetIsTidb()) return Migration(servers).Converges();
    Migration(servers).WaitUntilApplied();
    return SameValues(source.root(), servers.target.root());  // It keeps latin1 in other bytes.
  };
  EXPECT_TRUE(converges());
  CheckedOutput(RunBinrelay(LoadCommand(dump.path(), servers.target)));
  EXPECT_TRUE(converges()) << "after loading the same dump again";
}

TEST_F(DumpFormatsTest, CsvLoadsAlikeInEverySpelling) {
  for (const char* text : {"\"a\",\"s\"\n1,\"é,\"\"x\"\"\"\n2,\\N\n3,\"\"\n",
                           "\xef\xbb\xbf\"a\",\"s\"\r\n1,\"é,\"\"x\"\"\"\r\n2,\\N\r\n3,\"\"\r\n",
                           "\"a\";\"s\"\n1;\"é,\\\"x\\\"\"\n\"2\";\"\\N\"\n3;\"\"\n",
                           "\"s\"\t\"a\"\n\"é,\"\"x\"\"\"\t1\n\\N\t2\n\"\"\t3\n"}) {
    SCOPED_TRACE(text);
    world().Clear();
    Write("brt.t.000000000.csv", text);
    CheckedOutput(Load());
    EXPECT_EQ(Rows(), "1=é,\"x\"|2=null|3=");
  }
  EXPECT_EQ(Checkpoint(), "binlog.000007:4800");
}

TEST_F(DumpFormatsTest, TheFlagsThatAnErrorSuggestsWork) {
  Write("brt.t.000000000.csv", "1#\"a\\b\"\n2#nil\n");
  EXPECT_THAT(Refusal(), HasSubstr("see --csv-no-header and --csv-separator"));
  CheckedOutput(Load(
      {"--csv-no-header", "--csv-separator", "#", "--csv-null", "nil", "--no-backslash-escapes"}));
  EXPECT_EQ(Rows(), "1=a\\b|2=null");
}

TEST_F(DumpFormatsTest, ReadsZstdAndTheNewMetadata) {
  Write("metadata",
        "# Started dump at: 2024-01-01 00:00:00\n[source]\n# SOURCE_LOG_FILE = "
        "\"binlog.000009\"\n# SOURCE_LOG_POS = 157\n# Finished dump at: 2024-01-01 00:00:01\n");
  Write("brt.t.00000.sql", "INSERT INTO `t` (`s`,`a`) VALUES\n('it''s; \\'so\\'',1),\n(NULL,2);\n");
  CheckedOutput(RunCommand({{"zstd", "--rm", dump() / "brt.t.00000.sql"}}));
  CheckedOutput(Load());
  EXPECT_EQ(Rows(), "1=it's; 'so'|2=null");
  EXPECT_EQ(Checkpoint(), "binlog.000009:157");
}

TEST_F(DumpFormatsTest, ResumesAfterAKillAndATruncatedFileWithoutDuplicates) {
  constexpr int kRows = 90'000;  // A third of them is more than two commits.
  std::string text = "INSERT INTO `t` VALUES\n";
  for (int a = 0; a < kRows; ++a)
    text += fmt::format("({},'{:100}'){}\n", a, a, a + 1 < kRows ? ',' : ';');
  Write("brt.t.000000000.sql", text.substr(0, text.size() / 3));
  EXPECT_THAT(Refusal(), AllOf(HasSubstr("brt.t.000000000.sql"), HasSubstr("truncated")));
  const std::string first_part = Value("SELECT COUNT(*) FROM brt.t");
  EXPECT_NE(first_part, "0");

  Write("brt.t.000000000.sql", text);
  Process load({Concat({RelayProgram()}, Command())});
  WaitUntil("more rows come", [&] { return Value("SELECT COUNT(*) FROM brt.t") != first_part; });
  load.Signal(SIGKILL);
  load.Wait();
  CheckedOutput(Load());
  EXPECT_EQ(Value("SELECT CONCAT(COUNT(*), ' ', COUNT(DISTINCT a)) FROM brt.t"), "90000 90000");
}

TEST_F(DumpFormatsTest, NamesWhatIsWrong) {
  Write("brt.t.000000000.sql", "INSERT INTO `t` VALUES (1,'x');\n");
  std::filesystem::remove(dump() / "metadata");
  EXPECT_THAT(Refusal(), AllOf(HasSubstr("metadata"), HasSubstr("unfinished")));

  Write("metadata", "Started dump at: 2024-01-01\nFinished dump at: 2024-01-01\n");
  EXPECT_THAT(Refusal(), AllOf(HasSubstr("no binlog position"), HasSubstr("--start")));
  CheckedOutput(Load({"--start", "binlog.000001:4"}));
  EXPECT_EQ(Rows(), "1=x");

  Write("metadata", kMetadata);
  EXPECT_THAT(Refusal(), HasSubstr("does not come from this dump"));
  world().Execute("DROP DATABASE binrelay");
  EXPECT_THAT(Refusal(), AllOf(HasSubstr("brt.t.000000000.sql"), HasSubstr("did not load")));
  EXPECT_EQ(Rows(), "1=x");
}

TEST_F(DumpFormatsTest, RefusesRoutesThatCannotBeMeant) {
  const TempDir folder;
  for (const auto& [routes, error] :
       {std::pair("[[route]]\nfrom = 'a.*'\nto = 'mysql.*'", "to the system database mysql"),
        std::pair("[[route]]\nfrom = 'a.*'\nto = 'b.*'\n[[route]]\nfrom = 'a.*'\nto = 'c.*'",
                  "two routes have the same from pattern, a.*"),
        std::pair("[[route]]\nfrom = 'a.*'", "needs both")}) {
    WriteFile(folder / "toml", routes);
    const Outcome outcome = Load({"--config", folder / "toml"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(error));
  }
}

TEST_F(DumpFormatsTest, ShardsGoThroughTheRoutesAndFilters) {
  for (const char* table : {"t", "t2", "unwanted"}) {
    Write(fmt::format("brt.{}-schema.sql", table),
          fmt::format("CREATE TABLE `{}` (a int, s text);\n", table));
    Write(fmt::format("brt.{}.000000000.sql", table),
          fmt::format("INSERT INTO `{0}` VALUES ({1},'{0}');\n", table, std::strlen(table)));
  }
  const TempDir folder;
  WriteFile(folder / "toml",
            "[[route]]\nfrom = 'brt.t*'\nto = 'brt.t'\n[[filter]]\nmatch = 'nowhere.*'\nignore = "
            "['delete']\n");
  const Outcome outcome = Load({"--config", folder / "toml", "--exclude", "brt.un*"});
  CheckedOutput(outcome);
  EXPECT_THAT(outcome.err, HasSubstr("the filter for nowhere.* matches nothing"));
  EXPECT_EQ(Rows(), "1=t|2=t2");
  EXPECT_EQ(Value("SHOW TABLES FROM brt"), "t");
}

}  // namespace
}  // namespace binrelay::harness
