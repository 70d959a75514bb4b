// Each series' own tools and the CDC clients get from the relay what they get from the primary.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>

#include "tests/e2e/compat/support.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using testing::Not;

using Statements = std::vector<std::string>;

// The statements below were read in the sources of clients that ../clients does not run.
struct Replay {
  const char* client;
  Statements local;      // These must work without pass-through.
  Statements forwarded;  // These follow on the same connection.
};

std::vector<Replay> Replays() {
  return {
      {"Maxwell, newer than the release that is run",
       {"SHOW BINARY LOG STATUS", "SHOW BINLOG STATUS", "SHOW VARIABLES LIKE 'gtid_mode'",
        "SHOW VARIABLES LIKE 'log_slave_updates'",
        "SHOW VARIABLES LIKE 'enforce_gtid_consistency'"}},
      {"Canal, newer than the release that is run",
       {"show binary log status", "show binlog events limit 1", "show replica status",
        "SELECT @@global.gtid_binlog_pos", "show global variables  like 'rds\\_%'",
        "show global variables  like 'polarx\\_%'"}},
      {"TiDB DM",
       {"SHOW GLOBAL VARIABLES LIKE 'server_id'", "SHOW GLOBAL VARIABLES LIKE 'server_uuid'",
        "SHOW GLOBAL VARIABLES LIKE 'gtid_mode'", "SHOW GLOBAL VARIABLES LIKE 'gtid_domain_id'",
        "SHOW GLOBAL VARIABLES LIKE 'gtid_binlog_pos'", "SHOW VARIABLES LIKE 'sql_mode'",
        "SHOW BINARY LOGS", "SHOW SLAVE HOSTS", "SHOW REPLICAS", "select @@GLOBAL.gtid_purged",
        "SELECT UNIX_TIMESTAMP()", "SELECT @@lower_case_table_names;"}},
      {"gh-ost",
       {"select /* gh-ost */ @@global.version", "select /* gh-ost */ @@global.extra_port",
        "select /* gh-ost */ @@global.port", "select /* gh-ost */ @@global.hostname, @@global.port",
        "select /* gh-ost */ @@global.log_bin, @@global.binlog_format",
        "select /* gh-ost */ @@global.binlog_row_image",
        "select /* gh-ost */ @@global.log_slave_updates", "show /* gh-ost */ slave status",
        "show /* gh-ost */ master status"},
       {"show /* gh-ost */ grants for current_user()",
        "show /* gh-ost */ table status from `test` like 'stock'",
        "explain select /* gh-ost */ * from `test`.`stock` where 1=1",
        "select /* gh-ost */ count(*) as count_rows from `test`.`stock`"}},
  };
}

bool MentionsAny(const std::string& sql, const Statements& words) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    return !std::ranges::search(sql, word, {}, tolower, tolower).empty();
  });
}

struct Reply {
  std::vector<Client::Row> rows;
  unsigned error = 0;

  Reply(Client& client, const std::string& sql)
      : error(ErrorOf([&] { rows = client.Query(sql); }).number()) {}
};

void ExpectSameReply(Client& primary, Client& relay, const std::string& sql) {
  SCOPED_TRACE(sql);
  constexpr unsigned kSyntaxError = 1064;
  const Reply expected(primary, sql);
  const Reply actual(relay, sql);
  if (expected.error == kSyntaxError) {  // The relay knows the wording of every series.
    EXPECT_EQ(actual.error, 0U);
    return;
  }
  EXPECT_EQ(actual.error, expected.error);
  if (MentionsAny(sql, {"server_id", "server_uuid", "global.port", "unix_timestamp"})) {
    EXPECT_EQ(actual.rows.size(), expected.rows.size());
  } else if (!MentionsAny(sql,
                          {"slave status", "replica status", "slave hosts", "show replicas"})) {
    EXPECT_EQ(actual.rows, expected.rows);
  }
}

// One closed file and an open one, behind a relay with one account that may pass through and one
// that may not.
struct SmallShop {
  Server primary;
  Endpoint source = CreateAccount(primary, "cdc", "ALL");
  Relay relay{{.source = source.Url(),
               .toml = fmt::format("[[account]]\nuser = 'cdc'\npassword = '{0}'\n"
                                   "pass_through = true\n"
                                   "[[account]]\nuser = 'repl'\npassword = '{0}'\n",
                                   kReplicationPassword)}};
  Endpoint through = {.port = relay.port(), .user = "cdc"};
  BinlogStatus middle;

  explicit SmallShop(Series series) : primary(series) {
    primary.Execute("CREATE DATABASE test");
    primary.Execute("CREATE TABLE test.stock (sku INT PRIMARY KEY, title VARCHAR(20))");
    primary.Execute("INSERT INTO test.stock VALUES (1, 'anvil')");
    middle = primary.Status();
    primary.Execute("INSERT INTO test.stock VALUES (2, 'bellows')");
    primary.Rotate();
    primary.Execute("INSERT INTO test.stock VALUES (3, 'chisel')");
  }
};

class ClientsTest : public SharedSeriesTest<SmallShop> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(series());
    world().relay.WaitUntilCaughtUp(world().primary);
  }

  static std::string Decode(const Endpoint& server, const Arguments& arguments) {
    const Arguments common = {"--verbose", "--to-last-log", world().middle.file};
    std::istringstream lines(
        CheckedOutput(RunRemoteMysqlbinlog(series(), server, Concat(arguments, common))));
    std::string kept;
    for (std::string line; std::getline(lines, line);) {
      // A Rotate that the sender makes up has the sender's own id.
      const bool is_made_up =
          MentionsAny(line, {"end_log_pos 0 "}) && MentionsAny(line, {"Rotate"});
      kept += (is_made_up ? line.substr(line.find("Rotate")) : line) + "\n";
    }
    return kept;
  }
};

TEST_P(ClientsTest, TheCommandLineClientReadsFromRelayAndSource) {
  const BinlogStatus end = world().primary.Status();
  const Arguments options = series() == Series::kMySql96 ? Arguments{"--commands"} : Arguments();
  const std::string out = CheckedOutput(RunMysql(
      series(), world().through,
      "status\nSHOW BINARY LOGS;\nuse test\nSELECT title FROM stock WHERE sku = 2;\n", options));
  EXPECT_THAT(out, HasSubstr(world().primary.sql().Value("SELECT VERSION()")));
  EXPECT_THAT(out, HasSubstr(fmt::format("{}\t{}", end.file, end.position)));
  EXPECT_THAT(out, testing::EndsWith("bellows\n"));
}

TEST_P(ClientsTest, MysqlbinlogPrintsTheSameByPosition) {
  for (const std::uint64_t position : {std::uint64_t{4}, world().middle.position}) {
    const Arguments start = {fmt::format("--start-position={}", position)};
    const std::string printed = Decode(world().relay.endpoint(), start);
    EXPECT_THAT(printed, HasSubstr("'chisel'"));
    EXPECT_EQ(printed, Decode(world().primary.endpoint(), start));
  }
}

TEST_P(ClientsTest, MysqlbinlogStartsAfterAGtidSet) {
  const std::string& has = world().middle.gtid_set;
  const std::string word = HasNewWording(series()) ? "source" : "master";
  const Arguments start = IsMariaDb()
                              ? Arguments{"--read-from-remote-server", "--start-position=" + has}
                              : Arguments{"--read-from-remote-" + word + "=BINLOG-DUMP-GTIDS",
                                          "--exclude-gtids=" + has};
  const Endpoint relay = world().relay.endpoint();
  const std::string printed = CheckedOutput(RunMysqlbinlog(
      series(), Concat(start, {"--host=" + relay.host, fmt::format("--port={}", relay.port),
                               "--user=" + relay.user, "--password=" + relay.password, "--verbose",
                               "--to-last-log", world().middle.file})));
  EXPECT_THAT(printed, Not(HasSubstr("'anvil'")));
  EXPECT_THAT(printed, HasSubstr("'bellows'"));
  EXPECT_THAT(printed, HasSubstr("'chisel'"));
}

TEST_P(ClientsTest, MysqlbinlogCopiesAFileExactly) {
  const TempDir copies;
  const std::string& file = world().middle.file;
  CheckedOutput(RunRemoteMysqlbinlog(series(), world().relay.endpoint(),
                                     {"--raw", "--result-file=" + copies / "", file}));
  EXPECT_TRUE(SameFile(world().primary.PathOf(file), copies / file));
}

// The binlog has no column names here, so zongji has to read them through the relay.
TEST_P(ClientsTest, ZongjiReceivesNamedColumns) {
  Process zongji(ZongjiCommand(world().through));
  WaitUntil("zongji prints the last row", [&] {
    return !zongji.IsRunning() || zongji.Out().find("chisel") != std::string::npos;
  });
  EXPECT_EQ(zongji.Out(),
            "{\"sku\":1,\"title\":\"anvil\"}\n{\"sku\":2,\"title\":\"bellows\"}\n"
            "{\"sku\":3,\"title\":\"chisel\"}\n")
      << zongji.Err();
}

TEST_P(ClientsTest, ReplayedStatementsGetThePrimarysReplies) {
  for (const Replay& replay : Replays()) {
    SCOPED_TRACE(replay.client);
    for (const bool passes_through : {false, true}) {
      Client primary(world().source);
      Client relay(passes_through ? world().through : world().relay.endpoint());
      for (const std::string& sql : replay.local) ExpectSameReply(primary, relay, sql);
      if (!passes_through) continue;
      for (const std::string& sql : replay.forwarded) ExpectSameReply(primary, relay, sql);
    }
  }
}

TEST_P(ClientsTest, TheWholeListOfVariablesHasThePrimarysNames) {
  const auto names = [](const Endpoint& server) {
    std::set<std::string> found;
    for (const Client::Row& row : Client(server).Query("SHOW GLOBAL VARIABLES")) {
      const std::string& name = row.at("Variable_name");
      if (!MentionsAny(name, {"semi_sync", "password", "binrelay", "_auth"})) found.insert(name);
    }
    return found;
  };
  EXPECT_THAT(names(world().relay.endpoint()), testing::ContainerEq(names(world().source)));
}

// A driver that is told its own character set leaves out SET NAMES.
TEST_P(ClientsTest, TheCharacterSetIsThatOfTheLoginOrOfSetNames) {
  const std::string show =
      "SELECT @@character_set_client, @@character_set_connection, @@character_set_results, "
      "@@collation_connection;";
  const std::string script = show + "SET NAMES 'UTF8';" + show + "SET NAMES utf8mb4;" + show +
                             "SET NAMES latin1 COLLATE latin1_bin;" + show;
  for (const std::string set : {"latin1", "utf8", "utf8mb4", "binary", "gbk"}) {
    const Arguments options = {"--default-character-set=" + set};
    EXPECT_EQ(CheckedOutput(RunMysql(series(), world().relay.endpoint(), script, options)),
              CheckedOutput(RunMysql(series(), world().source, script, options)));
  }
}

TEST_P(ClientsTest, ShowBinlogEventsListsThePrimarysEvents) {
  Client relay(world().relay.endpoint());
  const BinlogStatus& middle = world().middle;
  for (const std::string& clause :
       {std::string(), fmt::format("IN '{}' FROM {} LIMIT 1, 3", middle.file, middle.position),
        "IN '" + world().primary.Status().file + "'"}) {
    const std::string sql = "SHOW BINLOG EVENTS " + clause;
    std::vector<Client::Row> expected = world().primary.sql().Query(sql);
    for (Client::Row& row : expected) {  // The relay leaves out two remarks of newer servers.
      std::string& info = row.at("Info");
      info = info.substr(0, info.find(row.at("Event_type") == "Query" ? " /* xid=" : " USE_SQL_"));
    }
    EXPECT_THAT(relay.Query(sql), testing::ContainerEq(expected));
  }
}

// Unlike replicas, these clients pad the file name with NULs or start at position 0.
TEST_P(ClientsTest, TheDumpRequestsOfCdcLibrariesAreServed) {
  DumpRequest by_position = DumpRequest::At(world().middle);
  by_position.file += '\0';
  DumpRequest by_gtid = DumpRequest::After(world().middle);
  if (IsMariaDb()) {
    by_gtid.position = 0;
  } else {
    by_gtid.file.assign(3, '\0');
  }
  for (const DumpRequest& request : {by_position, by_gtid}) {
    const Statements served = GtidsOf(DumpTransactions(world().relay.endpoint(), request));
    EXPECT_EQ(served.size(), 2U);
    EXPECT_EQ(served, GtidsOf(DumpTransactions(world().source, request)));
  }
}

INSTANTIATE_FOR_ALL_SERIES(ClientsTest);

}  // namespace
}  // namespace binrelay::harness
