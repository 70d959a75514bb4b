// binrelay diff and binrelay cutover.

#include <gmock/gmock.h>

#include <csignal>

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
              AllOf(HasSubstr("may only be on their way"), HasSubstr("differences: 1\n")));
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
  EXPECT_THAT(CheckedOutput(Compare("cutover")), HasSubstr("the next id of brt.t is 91"));
  OnTarget({"INSERT INTO brt.t VALUES (NULL)"});
  EXPECT_GE(std::stoi(target().sql().Value("SELECT MAX(id) FROM brt.t")), 91);
}

}  // namespace
}  // namespace binrelay::harness
