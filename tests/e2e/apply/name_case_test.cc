// lower_case_table_names = 1 on either side.

#include <gmock/gmock.h>

#include "tests/e2e/apply/pairs.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// MySQL 8 takes the setting only when its data folder is made.
struct FoldingServers {
  Server folding_source{Series::kMariaDb, {"--lower-case-table-names=1"}};
  TargetServer folding_target{Series::kMariaDb, {"--lower-case-table-names=1"}};
  Server source{Series::kMariaDb};
  TargetServer target{Series::kMariaDb};
};

class NameCaseTest : public SharedTest<FoldingServers> {
 protected:
  void SetUp() override {
    SKIP_ON_TIDB("it names its target");
    REQUIRE_SERIES(Series::kMariaDb);
    for (Server* source : {&world().folding_source, &world().source}) ResetSource(*source);
    for (TargetServer* target : {&world().folding_target, &world().target}) target->Clear();
  }

  static Migration ToFoldingTarget(const MigrationOptions& options = {}) {
    return {world().source, world().folding_target, options};
  }
};

TEST_F(NameCaseTest, AFoldingSourcesStatementsFindTheirTablesAndRules) {
  Server& source = world().folding_source;
  RunAll(source.sql(),
         {"CREATE TABLE BRT.Orders (id INT PRIMARY KEY)", "INSERT INTO ORDERS VALUES (1)",
          "TRUNCATE Brt.Orders", "INSERT INTO orders VALUES (2)", "ALTER TABLE ORDERS ADD n INT",
          "CREATE TABLE Kept (id INT PRIMARY KEY, o INT REFERENCES Orders (id))",
          "INSERT INTO kept VALUES (1, 2)", "CREATE TABLE `Été` LIKE KEPT",
          "RENAME TABLE `ÉTÉ` TO Summer",
          "CREATE VIEW V AS SELECT O.id, Kept.o FROM Orders o JOIN KEPT"});
  Migration migration(
      source, world().target,
      {.flags = {"--include", "Brt.*"},
       .source_toml = "[[filter]]\nmatch = 'brt.kept'\nignore = ['truncate table']\n"});
  EXPECT_TRUE(migration.Converges());

  source.Execute("TRUNCATE BRT.KEPT");
  EXPECT_EQ(migration.WaitUntilApplied().skipped["filtered"], 1U);
  EXPECT_EQ(world().target.sql().Value("SELECT COUNT(*) FROM brt.kept"), "1");
}

TEST_F(NameCaseTest, AFoldingSourcesPatternsIgnoreCaseInASnapshotAndADiff) {
  Server& source = world().folding_source;
  RunAll(source.sql(),
         {"CREATE TABLE Orders (id INT PRIMARY KEY)", "INSERT INTO orders VALUES (1)"});
  const std::string url = source.root().Url();
  Migration migration(source, world().target,
                      {.flags = {"--include", "BRT.Orders", "--snapshot"}, .source_url = url});
  EXPECT_TRUE(migration.Converges());
  world().target.Execute("DELETE FROM brt.orders");
  EXPECT_THAT(RunBinrelay({"diff", "--source", url, "--target", world().target.root().Url(),
                           "--include", "BRT.Orders"})
                  .out,
              HasSubstr("differences: 1"));
}

TEST_F(NameCaseTest, TwoTablesAreNeverPouredIntoOne) {
  const std::string routes = "[[route]]\nfrom = 'brt.*'\nto = 'brt_all.*'\n";
  const std::string url = world().source.root().Url();
  for (const MigrationOptions& options : std::vector<MigrationOptions>{
           {}, {.flags = {"--snapshot"}, .source_url = url}, {.source_toml = routes}}) {
    SetUp();
    RunAll(world().source.sql(),
           {"CREATE TABLE Orders (id INT)", "INSERT INTO Orders VALUES (1)",
            "CREATE TABLE IF NOT EXISTS orders (id INT)", "INSERT INTO orders VALUES (2)"});
    EXPECT_THAT(ToFoldingTarget(options).WaitUntilStopped(),
                AllOf(HasSubstr("ignores the case of names"), HasSubstr(".Orders")));
  }
  EXPECT_THAT(
      RunBinrelay({"check", "--source", url, "--target", world().folding_target.root().Url()}).out,
      HasSubstr("the target ignores the case of names"));
}

TEST_F(NameCaseTest, NorAreTwoFromBeforeTheHistory) {
  RunAll(world().folding_target.sql(), {"CREATE DATABASE brt", "CREATE TABLE brt.orders (id INT)"});
  RunAll(world().source.sql(), {"CREATE TABLE Orders (id INT)", "CREATE TABLE orders (id INT)",
                                "RESET MASTER", "INSERT INTO Orders VALUES (1)"});
  Migration migration = ToFoldingTarget();
  migration.WaitUntilApplied();
  migration.Kill();
  migration.Start();
  world().source.Execute("INSERT INTO orders VALUES (2)");
  EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("ignores the case of names"));
}

TEST_F(NameCaseTest, ATableFromBeforeTheHistoryIsNotDroppedForALookalike) {
  RunAll(world().folding_target.sql(), {"CREATE DATABASE brt", "CREATE TABLE brt.orders (id INT)"});
  RunAll(world().source.sql(),
         {"CREATE TABLE orders (id INT)", "RESET MASTER", "DROP TABLE IF EXISTS Orders"});
  Migration migration = ToFoldingTarget();
  EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("already had a table orders when"));
  migration.Decide({"skip"});
  EXPECT_TRUE(migration.Converges());
}

TEST_F(NameCaseTest, AFoldingTargetLosesNothingToALookalike) {
  RunAll(world().source.sql(), {"CREATE TABLE Orders (id INT)", "INSERT INTO Orders VALUES (1)",
                                "DROP TABLE IF EXISTS orders", "DROP DATABASE IF EXISTS BRT",
                                "RENAME TABLE Orders TO orders", "INSERT INTO orders VALUES (2)"});
  EXPECT_TRUE(ToFoldingTarget().Converges());
}

}  // namespace
}  // namespace binrelay::harness
