// Servers that others run: a source that pt-table-checksum visits, and a target without GET_LOCK.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/apply/rig.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

class ManagedServersTest : public ApplyTest {};

// A rule of the server's rewriter plugin turns the applier's GET_LOCK into a call that it refuses.
void RefuseGetLock(Client& server) {
  server.Execute("CREATE DATABASE query_rewrite");
  server.Execute(
      "CREATE TABLE query_rewrite.rewrite_rules (id INT PRIMARY KEY, pattern VARCHAR(500) NOT "
      "NULL, pattern_database VARCHAR(20), replacement VARCHAR(500) NOT NULL, enabled "
      "ENUM('YES', 'NO') NOT NULL, message VARCHAR(1000), pattern_digest VARCHAR(64), "
      "normalized_pattern VARCHAR(100)) COLLATE utf8mb4_bin");
  server.Execute(
      "INSERT INTO query_rewrite.rewrite_rules (id, pattern, replacement, enabled) VALUES (1, "
      "'SELECT GET_LOCK(?, ?) AS got', 'SELECT prohibited', 'YES')");
  RunAll(server,
         {"INSTALL PLUGIN rewriter SONAME 'rewriter.so'",
          "CREATE FUNCTION load_rewrite_rules RETURNS STRING SONAME 'rewriter.so'",
          "DO load_rewrite_rules()", "REVOKE SKIP_QUERY_REWRITE ON *.* FROM CURRENT_USER()"});
}

TEST_F(ManagedServersTest, TheAdviceAboutPtTableChecksumWorks) {
  SKIP_ON_TIDB("the target makes no difference");
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)"});
  CheckedOutput(RunCommand(
      {{"pt-table-checksum", "--no-version-check", "--recursion-method=none", "--databases=brt",
        "--replicate=brt_sums.results", fmt::format("h=127.0.0.1,P={},u=root", source().port())}}));
  OnSource({"INSERT INTO t VALUES (3)"});
  {
    Migration migration(world());
    EXPECT_THAT(migration.WaitUntilStopped(),
                testing::AllOf(HasSubstr("--exclude brt_sums.results"),
                               testing::Not(HasSubstr("binlog_format"))));
  }
  Migration(world(), {.flags = {"--exclude", "brt_sums.results"}}).WaitUntilApplied();
  EXPECT_EQ(target().sql().Value("SELECT COUNT(*) FROM brt.t"), "3");
}

TEST_F(ManagedServersTest, WithoutGetLockASecondApplierWaitsForTheLease) {
  SKIP_ON_TIDB("it needs a plugin");
  REQUIRE_SERIES(Series::kMySql84);
  TargetServer strict(Series::kMySql84);
  RefuseGetLock(strict.sql());
  OnSource({"CREATE TABLE log (n INT)", "INSERT INTO log VALUES (1)"});
  Migration first(source(), strict);
  first.WaitUntilApplied();
  EXPECT_EQ(strict.sql().Value("SELECT ddl_until > UNIX_TIMESTAMP() FROM binrelay.lease"), "1");

  Migration second(source(), strict);
  second.WaitForStatus("has met the first", [](const RelayStatus& status) {
    return status.applier.error.find("a second applier") != std::string::npos;
  });
  first.Kill();
  OnSource({"INSERT INTO log VALUES (2)"});
  second.WaitUntilApplied();
  EXPECT_EQ(strict.sql().Value("SELECT GROUP_CONCAT(n ORDER BY n) FROM brt.log"), "1,2");
}

}  // namespace
}  // namespace binrelay::harness
