// Global variables that would cut results short or change them, on both sides.

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/apply/small_dump.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

// Sessions that are open already, such as the test's, keep their own values.
void SetHostileGlobals(Server& server) {
  std::vector<std::string> settings = {
      "sql_select_limit = 1",
      "max_join_size = 2",
      "sql_safe_updates = ON",
      "sql_auto_is_null = ON",
      "sql_quote_show_create = OFF",
      "sql_buffer_result = ON",
      "group_concat_max_len = 4",
      "max_sort_length = 64",
      "autocommit = OFF",
      "completion_type = 'RELEASE'",
      "time_zone = '-03:00'",
      "lc_messages = 'de_DE'",
      "sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'"};
  if (server.series() == Series::kMariaDb) {
    settings.insert(settings.end(),
                    {"tx_isolation = 'READ-UNCOMMITTED'", "tx_read_only = ON",
                     "system_versioning_asof = '2001-01-01 00:00:00'",
                     "old_mode = 'ZERO_DATE_TIME_CAST'", "idle_transaction_timeout = 1"});
  } else {
    settings.insert(settings.end(), {"transaction_isolation = 'READ-UNCOMMITTED'",
                                     "transaction_read_only = ON", "max_execution_time = 1"});
  }
  for (const std::string& setting : settings) server.Execute("SET GLOBAL " + setting);
}

class PinnedSessionsTest : public SeriesTest {};

TEST_P(PinnedSessionsTest, EveryCommandSeesEveryRow) {
  SKIP_ON_TIDB("it sets global variables");
  Servers servers{Server(GetParam()), TargetServer(GetParam())};
  servers.Reset();
  Client& source = servers.source.sql();
  Client& target = servers.target.sql();
  RunAll(source,
         {"CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, `a b` CHAR(9), at TIMESTAMP NULL)",
          "INSERT INTO t SELECT n + 1, 'a\\\\b', '2024-03-02 01:00' FROM (" + SelectNumbers(3) +
              ") numbers",
          "CREATE TABLE bare (a INT)", "INSERT INTO bare VALUES (1), (1), (2)", "CREATE USER plain",
          "GRANT SELECT, RELOAD, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO plain"});
  RunAll(target, {"CREATE USER plain", "GRANT ALL ON brt.* TO plain",
                  "GRANT ALL ON binrelay.* TO plain", "GRANT ALL ON loaded.* TO plain"});
  SetHostileGlobals(servers.source);
  SetHostileGlobals(servers.target.server());
  const std::string from = Endpoint{servers.source.port(), "plain", ""}.Url();
  const std::string to = Endpoint{servers.target.root().port, "plain", ""}.Url();
  const auto run = [&](const std::string& command) {
    return RunBinrelay(
        {command, "--source", from, "--target", to, "--name", servers.target.checkpoint()});
  };

  Migration migration(servers, {.flags = {"--snapshot"}, .target_url = to, .source_url = from});
  migration.WaitUntilApplied();
  RunAll(source,
         {"DELETE FROM bare WHERE a = 2", "ALTER TABLE t ADD n INT", "UPDATE t SET n = id"});
  migration.WaitUntilApplied();
  const std::string summary =
      "SELECT CONCAT_WS(' ', COUNT(*), SUM(n), MAX(`a b`), MAX(at), (SELECT SUM(a) FROM brt.bare)) "
      "FROM brt.t";
  EXPECT_EQ(target.Value(summary), "1000 500500 a\\b 2024-03-02 01:00:00 2");
  EXPECT_THAT(CheckedOutput(run("diff")), HasSubstr("tables: 2; rows: 1002; differences: 0"));
  EXPECT_THAT(CheckedOutput(run("cutover")), HasSubstr("the next id of brt.t is"));
  EXPECT_THAT(run("check").out, HasSubstr("sync_binlog is 0"));
  target.Execute("DELETE FROM brt.t WHERE id IN (500, 900)");
  EXPECT_THAT(run("diff").out, HasSubstr("differences: 2"));

  const SmallDump dump("loaded", "t", "a INT, b INT", "INSERT INTO t VALUES (1,2),(3,4);\n");
  CheckedOutput(RunBinrelay({"load", "--dump", dump.path(), "--target", to, "--name", "dump"}));
  EXPECT_EQ(target.Value("SELECT SUM(a + b) FROM loaded.t"), "10");
}

INSTANTIATE_TEST_SUITE_P(, PinnedSessionsTest,
                         testing::Values(Series::kMySql57, Series::kMySql84, Series::kMariaDb),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace binrelay::harness
