// The source's global settings and init_connect must not reach the relay's own connections.

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tests/e2e/resume/checks.h"
#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

class SourceSettingsTest : public SeriesTest {
 protected:
  // These hold for later sessions, and so not for primary.sql().
  static void MakeHostile(Server& primary, int select_limit) {
    std::string init_connect =
        "SET character_set_results = utf16, character_set_connection = utf16, autocommit = 0";
    std::vector<std::string> globals = {"sql_select_limit = " + std::to_string(select_limit),
                                        "max_join_size = 1",
                                        "autocommit = 0",
                                        "wait_timeout = 1",
                                        "net_write_timeout = 1",
                                        "lc_messages = 'de_DE'"};
    if (primary.series() == Series::kMariaDb) {
      init_connect += ", skip_replication = 1";
      globals.insert(globals.end(),
                     {"max_statement_time = 1", "sql_mode = 'ORACLE,EMPTY_STRING_IS_NULL'"});
    } else {
      globals.insert(globals.end(),
                     {"max_execution_time = 1", "sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'"});
    }
    globals.push_back("init_connect = '" + init_connect + "'");
    for (const std::string& setting : globals) primary.Execute("SET GLOBAL " + setting);
  }

  // The relay's answer comes from what it has last read of the source's variables.
  static void WaitUntilItReports(const Relay& relay, const std::string& select_limit) {
    WaitUntil("the relay has read the variables", [&] {
      return Client(relay.endpoint()).Value("SELECT @@GLOBAL.sql_select_limit") == select_limit;
    });
  }
};

TEST_P(SourceSettingsTest, FollowingWatchingChainingAndRepairIgnoreThem) {
  Server primary(GetParam());
  const std::string table = CreateTable(primary, "t");
  if (GetParam() == Series::kMariaDb) primary.Execute("SET skip_replication = 1");
  InsertRows(primary, table, 3);
  if (GetParam() == Series::kMariaDb) primary.Execute("SET skip_replication = 0");
  const std::string closed = primary.Rotate();
  MakeHostile(primary, 0);

  Relay relay(RelayOptions{.source = primary.endpoint().Url(), .flags = {"--log-level", "debug"}});
  relay.WaitUntilCaughtUp(primary);
  WaitUntilItReports(relay, "0");
  // Two looks of the second connection, with more than wait_timeout between them.
  for (const std::string limit : {"2", "1"}) {
    primary.Execute("SET GLOBAL sql_select_limit = " + limit);
    WaitUntilItReports(relay, limit);
  }
  EXPECT_THAT(relay.Log(), testing::Not(testing::HasSubstr("cannot look at the source")));

  InsertRows(primary, table, 2);
  const BinlogStatus end = relay.WaitUntilCaughtUp(primary).stored;
  relay.Stop();
  std::filesystem::resize_file(relay.SegmentPath(1), 300);
  EXPECT_THAT(CheckedOutput(relay.Run("repair", {"--source", primary.endpoint().Url()})),
              testing::HasSubstr("fetched " + closed + " again"));
  const TempDir exported;
  CheckedOutput(relay.Run("export", {"--out", exported.path()}));
  EXPECT_TRUE(SameFile(primary.PathOf(closed), exported / closed));

  // A relay is sent nothing that it would have to pass through.
  primary.Kill();
  relay.Start();
  Relay chained(relay.endpoint());
  chained.WaitForStatus("has all", [&](const RelayStatus& status) { return status.stored == end; });
}

INSTANTIATE_FOR_ALL_SERIES(SourceSettingsTest);

}  // namespace
}  // namespace binrelay::harness
