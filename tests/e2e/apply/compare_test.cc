// binrelay diff and binrelay cutover.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <map>
#include <string>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class CompareTest : public ApplyTest {
 protected:
  static Outcome Compare(const std::string& command, const Arguments& flags = {}) {
    return RunBinrelay(Concat({command, "--source", source().root().Url(), "--target",
                               target().root().Url(), "--name", target().checkpoint()},
                              flags));
  }

  // As an application would, in a new session.
  static std::string InsertNextId(const std::string& table) {
    Client client(target().root());
    client.Execute("INSERT INTO brt." + table + " VALUES (NULL)");
    return client.Value("SELECT LAST_INSERT_ID()");
  }
};

TEST_F(CompareTest, DiffFindsOneChangedRow) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9))",
            "INSERT INTO t SELECT n, 'a' FROM (" + SelectNumbers(5) + ") numbers WHERE n < 50000",
            "CREATE TABLE keyless (a INT)", "INSERT INTO keyless VALUES (1), (1), (2)"});
  Migration migration(world());
  migration.WaitUntilApplied();
  EXPECT_THAT(CheckedOutput(Compare("diff")), HasSubstr("rows: 50003; differences: 0"));

  OnTarget({"UPDATE brt.t SET s = 'A' WHERE id = 43210"});
  const Outcome changed = Compare("diff");
  EXPECT_EQ(changed.status, 1);
  EXPECT_THAT(changed.out,
              AllOf(HasSubstr("brt.t: `id`=43210: s is 'a' on the source and 'A' on the target"),
                    HasSubstr("differences: 1\n")));

  OnTarget({"DELETE FROM brt.keyless WHERE a = 1 LIMIT 1"});
  EXPECT_THAT(Compare("diff", {"--exclude", "brt.t"}).out,
              AllOf(HasSubstr("brt.keyless: 2 on the source and 1 on the target: a='1'"),
                    HasSubstr("differences: 1\n")));
}

TEST_F(CompareTest, DiffSaysWhenNoApplierCouldBeWaitedFor) {
  OnSource({"CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)"});
  OnTarget({"CREATE DATABASE brt", "CREATE TABLE brt.t (a INT)"});
  EXPECT_THAT(Compare("diff").out,
              AllOf(HasSubstr("the applier has not applied yet"), HasSubstr("differences: 1\n")));
}

TEST_F(CompareTest, DiffFindsNothingInAnyCaseNorInRowsInFlight) {
  REQUIRE_SERIES(Series::kMySql84);
  SKIP_ON_TIDB("it refuses some of the cases");
  RunCases(source());
  PrepareSysbench(source());
  Migration migration(world());
  migration.WaitUntilApplied();
  Process writer(SysbenchCommand(source(), 0));
  const BinlogStatus before = source().Status();
  migration.WaitForStatus("sees writes",
                          [&](const RelayStatus& status) { return status.stored != before; });
  const Outcome outcome = Compare("diff");
  EXPECT_THAT(outcome.out, HasSubstr("differences: 0")) << outcome.err;
  EXPECT_TRUE(writer.IsRunning());
  writer.Signal(SIGKILL);
  writer.Wait();
}

TEST_F(CompareTest, CutoverWaitsAndRaisesCounters) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT)", "INSERT INTO t VALUES (5)",
            "BEGIN", "INSERT INTO t VALUES (90)", "ROLLBACK"});
  const Outcome early = Compare("cutover", {"--patience", "100ms"});
  EXPECT_EQ(early.status, 1);
  EXPECT_THAT(early.err, HasSubstr("is missing or not ready"));

  Migration migration(world());
  const std::string said = CheckedOutput(Compare("cutover"));
  const std::string next = InsertNextId("t");
  EXPECT_THAT(said, HasSubstr("the next id of brt.t is " + next + "\n"));
  EXPECT_GE(std::stoi(next), 91);
}

TEST_F(CompareTest, CutoverSaysTheIdThatComesInAnyKindOfTable) {
  const std::map<std::string, std::string> tables = {
      {"tiny", "id TINYINT PRIMARY KEY AUTO_INCREMENT"},
      {"small", "id SMALLINT PRIMARY KEY AUTO_INCREMENT"},
      {"unclustered", "id TINYINT AUTO_INCREMENT, KEY (id)"},
      {"big", "id BIGINT UNSIGNED AUTO_INCREMENT, KEY (id)"}};
  for (const auto& [name, columns] : tables) {
    OnSource({fmt::format("CREATE TABLE {} ({})", name, columns),
              fmt::format("INSERT INTO {} VALUES (5), (6), (7)", name)});
  }
  OnSource({"CREATE TABLE unused (id INT PRIMARY KEY AUTO_INCREMENT)",
            "CREATE TABLE spent (id TINYINT PRIMARY KEY AUTO_INCREMENT)",
            "INSERT INTO spent VALUES (127)"});
  Migration migration(world());
  const std::string said = CheckedOutput(Compare("cutover"));
  for (const std::string name : {"tiny", "small", "unclustered", "big", "unused"}) {
    EXPECT_THAT(said, HasSubstr(fmt::format("id of brt.{} is {}\n", name, InsertNextId(name))));
  }
  EXPECT_EQ(target().sql().Value("SELECT MAX(id) FROM brt.small"), "8");
  EXPECT_EQ(target().sql().Value("SELECT COUNT(*) FROM brt.unclustered"), "4");
  EXPECT_THAT(said, HasSubstr("brt.spent has no id left"));
}

TEST_F(CompareTest, CutoverCountsInTheTargetsSteps) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT)", "INSERT INTO t VALUES (5)"});
  Migration migration(world());
  migration.WaitUntilApplied();
  OnTarget({"SET GLOBAL auto_increment_increment = 10", "SET GLOBAL auto_increment_offset = 3"});
  const Outcome outcome = Compare("cutover");
  const std::string next = InsertNextId("t");
  OnTarget({"SET GLOBAL auto_increment_increment = 1", "SET GLOBAL auto_increment_offset = 1"});
  EXPECT_THAT(next, testing::EndsWith("3"));
  EXPECT_THAT(outcome.out, HasSubstr("the next id of brt.t is " + next + "\n"));
}

}  // namespace
}  // namespace binrelay::harness
