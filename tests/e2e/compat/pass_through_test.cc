// What the relay does not answer goes to the source, on a connection of that client's own.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <mysql.h>

#include <algorithm>
#include <optional>

#include "tests/e2e/compat/support.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

constexpr unsigned kNotSupported = 1235;

// A prepared statement with one text parameter and one text column.
class Prepared {
 public:
  Prepared(Client& client, const std::string& sql)
      : statement_(mysql_stmt_init(client.handle()), mysql_stmt_close) {
    Check(mysql_stmt_prepare(handle(), sql.data(), sql.size()));
  }

  // Rows then come one at a time, each by a command of its own.
  void UseCursor() {
    const unsigned long type = CURSOR_TYPE_READ_ONLY;
    Check(mysql_stmt_attr_set(handle(), STMT_ATTR_CURSOR_TYPE, &type));
  }

  std::vector<std::string> Run(std::string argument, bool as_long_data = false) {
    MYSQL_BIND in = Text(argument);
    Check(mysql_stmt_bind_param(handle(), &in));
    if (as_long_data) {
      for (const char& c : argument) Check(mysql_stmt_send_long_data(handle(), 0, &c, 1));
    }
    Check(mysql_stmt_execute(handle()));
    std::string cell(100, '\0');
    unsigned long size = 0;
    MYSQL_BIND out = Text(cell);
    out.length = &size;
    Check(mysql_stmt_bind_result(handle(), &out));
    std::vector<std::string> rows;
    for (int code = 0; (code = mysql_stmt_fetch(handle())) != MYSQL_NO_DATA;) {
      Check(code);
      rows.push_back(cell.substr(0, size));
    }
    Check(mysql_stmt_reset(handle()));
    return rows;
  }

 private:
  static MYSQL_BIND Text(std::string& text) {
    return {.buffer = text.data(), .buffer_length = text.size(), .buffer_type = MYSQL_TYPE_STRING};
  }

  MYSQL_STMT* handle() const { return statement_.get(); }
  void Check(int code) const {
    if (code != 0) throw SqlError(mysql_stmt_errno(handle()), mysql_stmt_error(handle()));
  }

  std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> statement_;
};

// The source account has every right, so only the relay stands between a statement and its effect.
struct PowerfulSource {
  Server primary;
  Endpoint source = CreateAccount(primary, "admin", "ALL");
  Relay relay{source};
  Endpoint listener = {.port = relay.port(), .user = source.user};

  PowerfulSource() {
    primary.Execute("CREATE DATABASE shop");
    primary.Execute("CREATE TABLE shop.tools (name CHAR(9) ASCII PRIMARY KEY)");
    primary.Execute("INSERT INTO shop.tools VALUES ('anvil'), ('auger'), ('bellows')");
    primary.Rotate();
    relay.WaitUntilCaughtUp(primary);
  }
};

class PassThroughTest : public SharedTest<PowerfulSource> {
 protected:
  static Server& primary() { return world().primary; }
  static Client Connect() { return Client(world().listener); }

  // The id of the client's connection on the source. Asking opens that connection.
  static std::string SourceId(Client& client) {
    return client.Value("SELECT (SELECT CONNECTION_ID())");
  }

  static void WaitUntilSourceCloses(const std::string& id) {
    WaitUntil("the source connection is closed", [&] {
      return primary()
          .sql()
          .Query("SELECT 1 FROM information_schema.processlist WHERE id = " + id)
          .empty();
    });
  }
};

TEST_F(PassThroughTest, ResultsAndErrorsAreTheSources) {
  Client client = Connect();
  for (const char* sql : {"SELECT * FROM shop.tools", "SHOW CREATE TABLE shop.tools",
                          "SELECT REPEAT('x', 20000000) AS wider_than_a_packet, NULL"}) {
    EXPECT_TRUE(client.Query(sql) == primary().sql().Query(sql)) << sql;
  }
  EXPECT_EQ(client.Value(fmt::format("SELECT LENGTH('{:20000000}') AS n", "")), "20000000");
  EXPECT_TRUE(FailsWith(client, "SELECT * FROM shop.missing", 1146, "doesn't exist"));
  EXPECT_TRUE(FailsWith(client, "SELEKT 1", 1064));
  EXPECT_TRUE(client.Ping());
}

TEST_F(PassThroughTest, PreparedStatementsWork) {
  Client client = Connect();
  const std::string sql = "SELECT name FROM shop.tools WHERE name LIKE ? ORDER BY name";
  Prepared plain(client, sql);
  Prepared with_cursor(client, sql);
  with_cursor.UseCursor();
  for (Prepared* statement : {&plain, &with_cursor}) {
    EXPECT_THAT(statement->Run("a%"), testing::ElementsAre("anvil", "auger"));
    EXPECT_THAT(statement->Run("b%", /*as_long_data=*/true), testing::ElementsAre("bellows"));
    EXPECT_THAT(statement->Run("z%"), testing::IsEmpty());
  }
  EXPECT_TRUE(FailsWith([&] { Prepared(client, "SELECT ? FROM shop.missing"); }, 1146));
}

TEST_F(PassThroughTest, AProcedureReturnsAllItsResults) {
  primary().Execute("CREATE PROCEDURE shop.twice() BEGIN SELECT 1; SELECT 2; END");
  Client client = Connect();
  EXPECT_EQ(client.Value("CALL shop.twice()"), "1");
  int more = 0;
  for (; mysql_next_result(client.handle()) == 0; ++more) {
    mysql_free_result(mysql_store_result(client.handle()));
  }
  EXPECT_EQ(more, 2);
  EXPECT_EQ(client.Value("SELECT 3"), "3");
}

TEST_F(PassThroughTest, EarlierSettingsAndTheDatabaseCarryOver) {
  for (const bool by_command : {false, true}) {
    Client client = Connect();
    client.Execute("SET @wanted = 'auger', time_zone = '+05:00'");
    client.Execute("SET NAMES latin1");
    if (by_command) {
      ASSERT_EQ(mysql_select_db(client.handle(), "shop"), 0);
    } else {
      client.Execute("USE shop");
    }
    EXPECT_EQ(client.Value("SELECT CONCAT_WS(' ', name, FROM_UNIXTIME(0), CHARSET('')) FROM tools "
                           "WHERE name = @wanted"),
              "auger 1970-01-01 05:00:00 latin1");
    client.Execute("SET @wanted = 'anvil'");
    EXPECT_EQ(client.Value("SELECT name FROM tools WHERE name = @wanted"), "anvil");
  }
}

TEST_F(PassThroughTest, ASettingThatTheSourceRefusesIsReportedOnce) {
  Client client = Connect();
  client.Execute("SET time_zone = 'nowhere'");
  EXPECT_TRUE(FailsWith(client, "SELECT COUNT(*) FROM shop.tools", 1298, "nowhere"));
  EXPECT_EQ(client.Value("SELECT COUNT(*) FROM shop.tools"), "3");
}

TEST_F(PassThroughTest, EachClientHasASourceConnectionForAsLongAsItsSession) {
  const std::string table = CreateTable(primary(), "snapshot");
  Client reader = Connect();
  reader.Execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
  InsertRows(primary(), table, 1);
  std::string other_id;
  {
    Client other = Connect();
    EXPECT_EQ(other.Value("SELECT COUNT(*) FROM " + table), "1");
    EXPECT_EQ(reader.Value("SELECT COUNT(*) FROM " + table), "0");
    other_id = SourceId(other);
  }
  WaitUntilSourceCloses(other_id);
  const std::string reader_id = SourceId(reader);
  ASSERT_EQ(mysql_reset_connection(reader.handle()), 0);
  WaitUntilSourceCloses(reader_id);
  EXPECT_EQ(reader.Value("SELECT COUNT(*) FROM " + table), "1");
}

TEST_F(PassThroughTest, APingNoticesThatTheSourceConnectionIsGone) {
  Client client = Connect();
  const std::string id = SourceId(client);
  EXPECT_TRUE(client.Ping());
  primary().Execute("KILL " + id);
  WaitUntilSourceCloses(id);
  EXPECT_FALSE(client.Ping());
}

TEST_F(PassThroughTest, AClientThatLeavesDuringAStatementEndsItOnTheSource) {
  Client holder(world().source);
  ASSERT_EQ(holder.Value("SELECT GET_LOCK('held', 0)"), "1");
  std::string id;
  {
    Client client = Connect();
    id = SourceId(client);
    client.SendCommand(COM_QUERY, "SELECT GET_LOCK('held', 3600)");
  }
  WaitUntilSourceCloses(id);
}

TEST_F(PassThroughTest, StatementsThatChangeReplicationNeverReachTheSource) {
  const std::vector<std::string> binlogs = primary().Binlogs();
  const std::string purge = "PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY";
  Client client = Connect();
  SourceId(client);
  for (const std::string& sql : std::vector<std::string>{
           purge, "/* why */ " + purge, "/*!50000 " + purge + " */", "reset master",
           "RESET BINARY LOGS AND GTIDS", "CHANGE MASTER TO MASTER_HOST = '127.0.0.1'",
           "STOP REPLICA", "START REPLICA", "SHUTDOWN", "SET GLOBAL binlog_checksum = NONE",
           "SET @a = 1, @@global.max_binlog_size = 4096", "PREPARE p FROM '" + purge + "'"}) {
    EXPECT_TRUE(FailsWith(client, sql, kNotSupported, "never forwards"));
  }
  EXPECT_TRUE(FailsWith([&] { Prepared(client, purge); }, kNotSupported, "never forwards"));
  EXPECT_TRUE(FailsWith(client, "DO 1; " + purge, 1064));
  EXPECT_NE(mysql_shutdown(client.handle(), SHUTDOWN_DEFAULT), 0);
  EXPECT_NE(mysql_refresh(client.handle(), REFRESH_MASTER), 0);
  EXPECT_EQ(primary().Binlogs(), binlogs);
}

TEST_F(PassThroughTest, KillNeverReachesTheSource) {
  Client client = Connect();
  SourceId(client);
  // A connection to the source whose id no connection to the relay has.
  std::optional<Client> bystander;
  while (!bystander || bystander->ConnectionId() <= client.ConnectionId()) {
    bystander.emplace(world().source);
  }
  const std::string kill = fmt::format("KILL {}", bystander->ConnectionId());
  EXPECT_TRUE(FailsWith(client, kill, 1094));
  EXPECT_TRUE(FailsWith([&] { Prepared(client, kill); }, kNotSupported));
  EXPECT_NE(mysql_kill(client.handle(), bystander->ConnectionId()), 0);
  EXPECT_TRUE(bystander->Ping());
}

TEST_F(PassThroughTest, ItIsOffForAConfiguredAccountUnlessAskedFor) {
  Relay relay({.source = world().source.Url(),
               .toml = "[[account]]\nuser = 'plain'\npassword = 'p'\n"
                       "[[account]]\nuser = 'trusted'\npassword = 'p'\npass_through = true"});
  const std::string sql = "SELECT COUNT(*) FROM shop.tools";
  EXPECT_EQ(Client({relay.port(), "trusted", "p"}).Value(sql), "3");
  Client plain({relay.port(), "plain", "p"});
  const std::string why = "pass-through to the source is off for the account 'plain'";
  EXPECT_TRUE(FailsWith(plain, sql, kNotSupported, why));
  EXPECT_TRUE(FailsWith([&] { Prepared(plain, sql); }, kNotSupported, why));
  EXPECT_TRUE(plain.Ping());
}

// Without the right to replicate, the relay falls behind while pass-through still works.
TEST_F(PassThroughTest, ASnapshotGetsTheSourcesPositionAndItsDumpWaitsForIt) {
  const std::string table = CreateTable(primary(), "ahead");
  const Endpoint source = CreateAccount(primary(), "lagging", kRelayRights);
  Relay relay(source);
  const Endpoint listener = {.port = relay.port(), .user = source.user};
  const BinlogStatus stored = relay.WaitUntilCaughtUp(primary()).stored;
  relay.Stop();
  primary().Execute("REVOKE REPLICATION SLAVE ON *.* FROM lagging");
  relay.Start();
  primary().Rotate();
  const BinlogStatus snapshot = InsertRows(primary(), table, 2).back();

  Client client(listener);
  EXPECT_EQ(client.Query("SHOW MASTER STATUS").at(0).at("File"), stored.file);
  EXPECT_EQ(client.Value("SELECT COUNT(*) FROM " + table), "2");
  const Client::Row status = client.Query("SHOW MASTER STATUS").at(0);
  EXPECT_EQ(status.at("File"), snapshot.file);
  EXPECT_EQ(status.at("Position"), std::to_string(snapshot.position));

  Dump by_position(listener, DumpRequest::At(snapshot).Blocking(41));
  Dump by_gtid(listener, DumpRequest::After(snapshot).Blocking(42));
  WaitUntil("both dumps wait", [&] {
    return std::ranges::count_if(client.Query("SHOW PROCESSLIST"), [](const Client::Row& row) {
             return row.at("Command").starts_with("Binlog Dump");
           }) == 2;
  });
  primary().Execute("GRANT REPLICATION SLAVE ON *.* TO lagging");
  const Event next = Dump(primary().endpoint(), DumpRequest::At(snapshot)).NextGtidEvent();
  EXPECT_EQ(by_position.NextGtidEvent(), next);
  EXPECT_EQ(by_gtid.NextGtidEvent(), next);
}

TEST(ProvisioningTest, AReplicaIsMadeWithMysqldumpFromTheRelaysAddressAlone) {
  constexpr Series kSeries = Series::kMySql84;
  REQUIRE_SERIES(kSeries);
  PowerfulSource world;
  const std::string backup = CheckedOutput(
      RunCommand({{BaseDir(kSeries) + "/bin/mysqldump", "--no-defaults",
                   "--host=" + world.listener.host, fmt::format("--port={}", world.listener.port),
                   "--user=" + world.listener.user, "--password=" + world.listener.password,
                   "--single-transaction", "--source-data=2", "--databases", "shop"}}));
  const BinlogStatus snapshot = world.primary.Status();
  EXPECT_THAT(backup, testing::HasSubstr(fmt::format("SOURCE_LOG_FILE='{}', SOURCE_LOG_POS={};",
                                                     snapshot.file, snapshot.position)));
  world.primary.Execute("INSERT INTO shop.tools VALUES ('chisel')");

  Replica replica(kSeries);
  CheckedOutput(RunMysql(kSeries, replica.root(), backup));
  replica.FollowByGtid(world.listener);
  replica.WaitUntilCaughtUp(world.primary);
  EXPECT_TRUE(SameContents(world.primary, replica));
}

}  // namespace
}  // namespace binrelay::harness
