// binrelay diff on tables without a key.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/apply/finish_rig.h"
#include "tests/e2e/apply/status_counter.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

class KeylessDiffTest : public FinishRig {
 protected:
  // The same on both servers, without an applier.
  void Fill(const std::string& columns, const std::string& values) {
    target().Execute("CREATE DATABASE brt");
    for (Client* const server : {&source().sql(), &target().sql()}) {
      RunAll(*server, {fmt::format("CREATE TABLE brt.t ({})", columns),
                       fmt::format("INSERT INTO brt.t SELECT {} FROM ({}) numbers", values,
                                   SelectNumbers(4))});
    }
  }

  Outcome DiffWithFix() { return Run({"diff", "--fix", dir_ / "fix.sql"}); }
  void RunFix() {
    CheckedOutput(RunMysql(Series::kMySql84, target().root(), ReadFile(dir_ / "fix.sql")));
  }

  std::uint64_t RowsScanned() { return StatusCounter(target().sql(), "Handler_read_rnd_next"); }

  TempDir dir_;
};

// 4,000 rows differ. With a scan for every 500 of them, diff read each row 18 times.
TEST_F(KeylessDiffTest, ManyDifferencesNeedNoMoreScansThanFew) {
  USE_SERVERS(Series::kMySql84, Series::kMySql84);
  Fill("a INT, s VARCHAR(9)", "n, 'a'");
  target().Execute("UPDATE brt.t SET s = 'A' WHERE a % 5 = 0");
  const std::uint64_t at_start = RowsScanned();
  EXPECT_THAT(DiffWithFix().out,
              AllOf(HasSubstr("brt.t: 1 on the source and 0 on the target: a='9995', s='a'\n"),
                    HasSubstr("brt.t: 0 on the source and 1 on the target: a='9995', s='A'\n"),
                    EndsWith("differences: 4000\n")));
  const std::uint64_t after_diff = RowsScanned();
  EXPECT_LT(after_diff - at_start, 70'000U);
  RunFix();
  EXPECT_LT(RowsScanned() - after_diff, 15'000U);
  EXPECT_TRUE(SameValues(source().root(), target().root()));
}

// Rows that differ only in their documents fall into one condition, and the suspects into several.
TEST_F(KeylessDiffTest, MoreDifferencesThanFitInAStatement) {
  USE_SERVERS(Series::kMySql84, Series::kMySql84);
  Fill("a INT, j JSON", "n DIV 2, JSON_ARRAY(n % 2)");
  ExecuteOnTarget({"DELETE FROM brt.t WHERE j = JSON_ARRAY(0)",
                   "INSERT INTO brt.t SELECT * FROM brt.t WHERE a < 10",
                   "SET GLOBAL max_allowed_packet = 65536"});
  EXPECT_THAT(DiffWithFix().out,
              AllOf(HasSubstr("1 on the source and 2 on the target: a='9', j='[1]'\n"),
                    EndsWith("differences: 5010\n")));
  // The inserts are made for a server's usual limit.
  target().Execute("SET GLOBAL max_allowed_packet = DEFAULT");
  for (int run = 0; run < 2; ++run) RunFix();
  EXPECT_TRUE(SameValues(source().root(), target().root()));
}

TEST_F(KeylessDiffTest, RowsOnTheirWayAreNoDifferences) {
  USE_SERVERS(Series::kMySql84, Series::kMySql84);
  OnSource({"CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1), (1), (2)"});
  migration({"--delay", "3s"}).WaitUntilApplied();
  OnSource({"UPDATE t SET a = a + 1"});
  EXPECT_EQ(CheckedOutput(Run({"diff"})), "tables: 1; rows: 3; differences: 0\n");
}

}  // namespace
}  // namespace binrelay::harness
