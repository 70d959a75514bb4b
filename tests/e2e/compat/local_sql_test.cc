// The statements that the relay answers by itself.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>

#include "tests/e2e/compat/support.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Pair;

using Rows = std::vector<Client::Row>;

// Every series answers these, and the relay must answer alike.
constexpr std::array kStatements = {
    "SELECT @@version AS x, @@binlog_format, @@GLOBAL.log_bin, @@session.autocommit y",
    "/* leading */ select @@global.Binlog_Checksum `a b` limit 1",
    "-- a line\n# another\nSELECT /*!50000 VERSION() */;",
    "SET @a = 1, @B := 'two', @`c d` = @@global.binlog_format",
    "SELECT @a, @b, @`c d`, @unset",
    "SET SESSION net_write_timeout = 77, @@session.wait_timeout = 78, autocommit = OFF",
    "SELECT @@net_write_timeout, @@global.net_write_timeout, @@wait_timeout, @@autocommit",
    "SET NAMES latin1",
    "SELECT @@character_set_client, @@character_set_results, @@global.character_set_server",
    "SHOW VARIABLES LIKE 'net\\_%\\_timeout'",
    "SHOW GLOBAL VARIABLES LIKE 'net_write%'",
    "SHOW SESSION VARIABLES WHERE Variable_name IN ('log_bin', 'wait_timeout') OR Value = 'ROW'",
    "SHOW GLOBAL VARIABLES WHERE variable_name LIKE 'binlog_f%' AND NOT value = 'x'",
    "SHOW VARIABLES LIKE 'no_such_variable'",
    "SHOW BINARY LOGS",
    "SHOW BINLOG EVENTS LIMIT 1, 2",
};

std::vector<Rows> AnswersOf(const Endpoint& server) {
  Client client(server);
  std::vector<Rows> answers;
  answers.reserve(kStatements.size());
  for (const char* sql : kStatements) answers.push_back(client.Query(sql));
  return answers;
}

void ExpectAnswers(const Endpoint& relay, const std::vector<Rows>& expected) {
  const std::vector<Rows> actual = AnswersOf(relay);
  for (std::size_t i = 0; i < kStatements.size(); ++i) {
    EXPECT_EQ(actual[i], expected[i]) << kStatements[i];
  }
}

void ExpectBinlogStatus(Client& relay, const BinlogStatus& end) {
  for (const char* sql : {"SHOW MASTER STATUS", "SHOW BINARY LOG STATUS", "SHOW BINLOG STATUS"}) {
    const Client::Row row = relay.Query(sql).at(0);
    EXPECT_EQ(row.at("File"), end.file);
    EXPECT_EQ(row.at("Position"), std::to_string(end.position));
  }
  const std::string gtids = relay.IsMariaDb() ? "gtid_binlog_pos" : "gtid_executed";
  EXPECT_EQ(relay.Value("SELECT @@GLOBAL." + gtids), end.gtid_set);
}

// Neither account may pass through, so every answer is the relay's own.
struct TwoAccounts {
  Server primary;
  Relay relay{{.source = primary.endpoint().Url(),
               .toml = fmt::format("[[account]]\nuser = 'repl'\npassword = '{0}'\n"
                                   "[[account]]\nuser = 'other'\npassword = '{0}'\n",
                                   kReplicationPassword)}};
  Endpoint other = {.port = relay.port(), .user = "other"};
  BinlogStatus end = InsertRows(primary, CreateTable(primary, "t"), 3).back();

  TwoAccounts() { relay.WaitUntilCaughtUp(primary); }
};

class LocalSqlTest : public SharedTest<TwoAccounts> {
 protected:
  static Endpoint relay() { return world().relay.endpoint(); }

  // The connection id of the relay's only dump, once that is the case.
  static std::string DumpId(Client& client) {
    std::vector<std::string> ids;
    WaitUntil("there is one dump", [&] {
      ids.clear();
      for (const Client::Row& row : client.Query("SHOW PROCESSLIST")) {
        if (row.at("Command").starts_with("Binlog Dump")) ids.push_back(row.at("Id"));
      }
      return ids.size() == 1;
    });
    return ids[0];
  }
};

TEST_F(LocalSqlTest, VariablesAndBinlogsAreThePrimarys) {
  ExpectAnswers(relay(), AnswersOf(world().primary.endpoint()));
  Client client(relay());
  ExpectBinlogStatus(client, world().end);
  EXPECT_TRUE(FailsWith(client, "SELECT @@no_such_variable", 1193));
}

TEST_F(LocalSqlTest, TheIdAndThePortAreTheRelaysOwn) {
  Client client(relay());
  EXPECT_EQ(client.Value("SELECT @@port"), std::to_string(relay().port));
  EXPECT_EQ(client.Value("SELECT CONNECTION_ID()"), std::to_string(client.ConnectionId()));
  const std::string listing = client.IsMariaDb() ? "SHOW SLAVE HOSTS" : "SHOW REPLICAS";
  EXPECT_THAT(world().primary.sql().Query(listing).at(0),
              Contains(Pair(testing::StrCaseEq("Server_id"), client.Value("SELECT @@server_id"))));
}

TEST_F(LocalSqlTest, ReplicaStatusDescribesTheLinkToTheSource) {
  Client client(relay());
  WaitUntil("the lag is known", [&] {
    return client.Query("SHOW SLAVE STATUS").at(0).at("Seconds_Behind_Master") == "0";
  });
  const std::string port = std::to_string(world().primary.port());
  const Client::Row wanted = {{"Master_Host", "127.0.0.1"},
                              {"Master_Port", port},
                              {"Master_Server_Id", port},
                              {"Master_Log_File", world().end.file},
                              {"Read_Master_Log_Pos", std::to_string(world().end.position)},
                              {"Slave_IO_Running", "Yes"},
                              {"Slave_SQL_Running", "Yes"},
                              {"Last_IO_Errno", "0"}};
  EXPECT_THAT(client.Query("SHOW SLAVE STATUS").at(0), IsSupersetOf(wanted));
  EXPECT_EQ(client.Query("SHOW REPLICA STATUS")
                .at(0)
                .at(client.IsMariaDb() ? "Slave_IO_Running" : "Replica_IO_Running"),
            "Yes");
}

TEST_F(LocalSqlTest, ARegisteredReplicaIsListed) {
  Relay downstream({.source = relay().Url(), .flags = {"--server-id", "4242"}});
  downstream.WaitUntilCaughtUp(world().primary);
  Client client(relay());
  const Client::Row wanted = {{"Server_id", "4242"},
                              {"Host", "127.0.0.1"},
                              {"Port", std::to_string(downstream.port())},
                              {"Master_id", client.Value("SELECT @@server_id")}};
  EXPECT_THAT(client.Query("SHOW SLAVE HOSTS"), testing::ElementsAre(IsSupersetOf(wanted)));
  EXPECT_THAT(client.Query("SHOW REPLICAS"),
              testing::ElementsAre(Contains(Pair("Port", wanted.at("Port")))));
}

TEST_F(LocalSqlTest, KillEndsADumpOfTheSameAccountOnly) {
  Client owner(relay());
  Client stranger(world().other);
  Dump dump(relay(), DumpRequest::At(world().end).Blocking(31));
  dump.Next();
  const std::string id = DumpId(owner);
  EXPECT_TRUE(FailsWith(stranger, "KILL " + id, 1095));
  EXPECT_EQ(DumpId(owner), id);
  owner.Execute("KILL CONNECTION " + id);
  EXPECT_TRUE(FailsWith([&] { dump.ReadToEnd(); }, 2013));
  EXPECT_TRUE(FailsWith(owner, "KILL 4000000000", 1094));
}

TEST_F(LocalSqlTest, KillQuerySparesAnIdleConnection) {
  Client killer(relay());
  Client victim(relay());
  killer.Execute(fmt::format("KILL QUERY {}", victim.ConnectionId()));
  EXPECT_TRUE(victim.Ping());
  killer.Execute(fmt::format("KILL {}", victim.ConnectionId()));
  WaitUntil("the victim is gone", [&] { return !victim.Ping(); });
}

class SourceDownTest : public ServerTest {};

TEST_F(SourceDownTest, ARestartedRelayAnswersFromWhatItSaved) {
  PrimaryAndRelay pair;
  const BinlogStatus end = InsertRows(pair.primary, CreateTable(pair.primary, "t"), 3).back();
  pair.relay.WaitUntilCaughtUp(pair.primary);
  const std::vector<Rows> answers = AnswersOf(pair.primary.endpoint());
  const std::vector<Event> events = DumpTransactions(pair.primary.endpoint(), {});
  Client passed_through(pair.relay.endpoint());
  EXPECT_EQ(passed_through.Value("SELECT COUNT(*) FROM test.t"), "3");
  pair.primary.Kill();
  EXPECT_TRUE(FailsWith(passed_through, "SELECT COUNT(*) FROM test.t", 1429, "which is down"));
  pair.relay.Stop();
  pair.relay.Start();

  ExpectAnswers(pair.relay.endpoint(), answers);
  EXPECT_EQ(DumpTransactions(pair.relay.endpoint(), {}), events);
  Client client(pair.relay.endpoint());
  EXPECT_TRUE(FailsWith(client, "SELECT COUNT(*) FROM test.t", 1429, "which is down"));
  EXPECT_TRUE(client.Ping());
  ExpectBinlogStatus(client, end);
  WaitForError(pair.relay, "refused");
  const Client::Row status = client.Query("SHOW SLAVE STATUS").at(0);
  EXPECT_EQ(status.at("Slave_IO_Running"), "Connecting");
  EXPECT_EQ(status.at("Seconds_Behind_Master"), "NULL");
  EXPECT_THAT(status.at("Last_IO_Error"), HasSubstr("refused"));

  pair.primary.Start();
  EXPECT_EQ(client.Value("SELECT COUNT(*) FROM test.t"), "3");
}

}  // namespace
}  // namespace binrelay::harness
