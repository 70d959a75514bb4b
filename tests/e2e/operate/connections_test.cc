// Replicas that leave, clients that idle, and hosts with several addresses.

#include <gmock/gmock.h>
#include <mysql.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <thread>

#include "tests/e2e/operate/observing.h"
#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/server.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class ConnectionsTest : public SharedTest<Server> {
 protected:
  static Server& source() { return world(); }
};

std::unique_ptr<MYSQL, void (*)(MYSQL*)> ConnectInteractively(const Endpoint& to) {
  std::unique_ptr<MYSQL, void (*)(MYSQL*)> client(mysql_init(nullptr), mysql_close);
  EXPECT_NE(
      mysql_real_connect(client.get(), to.host.c_str(), to.user.c_str(), to.password.c_str(),
                         nullptr, static_cast<unsigned>(to.port), nullptr, CLIENT_INTERACTIVE),
      nullptr);
  return client;
}

TEST_F(ConnectionsTest, AReplicaThatLeftIsGoneUntilItComesBack) {
  Relay relay(source().endpoint());
  const std::string table = CreateTable(source(), "left_behind");
  relay.WaitUntilCaughtUp(source());
  const auto wait_for = [&](std::size_t reading, std::size_t gone) {
    WaitUntil("the status lists the replicas", [&] {
      const nlohmann::json status = SourceJson(relay);
      return status["replicas"].size() == reading && status["gone_replicas"].size() == gone;
    });
  };
  const auto status_text = [&] {
    return CheckedOutput(RunBinrelay({"status", "--http", relay.http_address()}));
  };
  DumpTransactions(relay.endpoint(), {});  // As mysqlbinlog, without a server id.
  std::optional<Dump> replica(std::in_place, relay.endpoint(),
                              DumpRequest::At(source().Status()).Blocking(/*id=*/7));
  InsertRows(source(), table, 1);
  const BinlogStatus end = source().Status();
  relay.WaitForStatus("all is sent", [&](const RelayStatus& status) {
    return status.replicas.size() == 1 && status.replicas[0].sent.position == end.position;
  });
  wait_for(1, 0);
  EXPECT_EQ(SourceJson(relay)["replicas"][0]["lag_of"], "sent");
  EXPECT_THAT(status_text(), HasSubstr("what has been sent, not what a replica has applied"));

  replica.reset();
  wait_for(0, 1);
  const nlohmann::json gone = SourceJson(relay)["gone_replicas"][0];
  EXPECT_EQ(gone["server_id"], 7);
  EXPECT_EQ(gone["state"], "gone");
  EXPECT_EQ(gone["sent"]["position"], end.position);
  EXPECT_EQ(Metric(relay, "replicas"), 0);
  EXPECT_EQ(Metric(relay, "gone_replicas"), 1);
  EXPECT_THAT(status_text(), ContainsRegex("replica 7 +gone .*replica 7 left at 20"));
  EXPECT_THAT(relay.Log(), HasSubstr("the replica has left: "));

  // The second connection replaces the first, which is no departure.
  Dump again(relay.endpoint(), DumpRequest::At(end).Blocking(/*id=*/7));
  again.Next();
  Dump once_more(relay.endpoint(), DumpRequest::At(end).Blocking(/*id=*/7));
  once_more.Next();
  wait_for(1, 0);
}

TEST_F(ConnectionsTest, OnlyAnIdleClientTimesOutAndAsOnTheSource) {
  const std::string table = CreateTable(source(), "idle");
  source().Execute("SET GLOBAL wait_timeout = 2");
  Relay relay(source().endpoint());
  relay.WaitUntilCaughtUp(source());
  Client patient(relay.endpoint());
  patient.Execute("SET wait_timeout = 600");
  const auto interactive = ConnectInteractively(relay.endpoint());
  Dump reader(relay.endpoint(), DumpRequest::At(source().Status()).Blocking(/*id=*/8));
  Client busy(relay.endpoint());
  Client idle(relay.endpoint());
  source().Execute("SET GLOBAL wait_timeout = DEFAULT");

  const std::string idle_id = std::to_string(idle.ConnectionId());
  WaitUntil("the idle client is disconnected", [&] {
    return std::ranges::none_of(busy.Query("SHOW PROCESSLIST"),
                                [&](const Client::Row& row) { return row.at("Id") == idle_id; });
  });
  EXPECT_FALSE(idle.Ping());
  EXPECT_TRUE(patient.Ping());
  EXPECT_EQ(mysql_ping(interactive.get()), 0);
  const BinlogStatus place = InsertRows(source(), table, 1).front();
  EXPECT_EQ(reader.NextGtidEvent().start_position(), place.position);
}

TEST_F(ConnectionsTest, ClientsLeaveTheStoreItsDescriptors) {
  const TempDir dir;
  const Port listen, http;
  Daemon relay("binrelay with 256 descriptors");
  relay.Start({{"prlimit", "--nofile=256", RelayProgram(), "serve", "--source",
                source().endpoint().Url(), "--data-dir", dir / "data", "--listen", listen.address(),
                "--http", http.address(), "--loops", "1"},
               {"BINRELAY_MAX_AGE=1d"}},
              [&] { return IsListening(http.number()); });
  std::vector<Client> crowd;
  const auto add_clients = [&] {
    while (crowd.size() < 300) crowd.emplace_back(Endpoint{.port = listen.number()});
  };
  EXPECT_EQ(ErrorOf(add_clients).number(), 1040U);
  EXPECT_EQ(crowd.size(), 128U);
  source().Rotate();
  WaitUntil("the relay stores the new file", [&] {
    return crowd.front().Query("SHOW MASTER STATUS").at(0).at("File") == source().Status().file;
  });
  EXPECT_THAT(relay.Log(), testing::AllOf(HasSubstr("at most 128 client connections"),
                                          HasSubstr("BINRELAY_MAX_AGE is ignored")));
  EXPECT_EQ(relay.End(SIGTERM), 0);
}

TEST_F(ConnectionsTest, EachAddressOfAHostIsTried) {
  const int port = source().port();
  const std::optional<Socket> silent = Socket::TryListen(port, "127.0.0.2");
  const std::optional<Socket> closing = Socket::TryListen(port, "127.0.0.4");
  ASSERT_TRUE(silent && closing);
  const std::jthread closer([&] {
    while (closing->Accept()) continue;
  });
  const std::shared_ptr<void> stop_closer(nullptr, [&](void*) { closing->Shutdown(); });
  const TempDir dir;
  WriteFile(dir / "hosts",
            "127.0.0.2 primary\n127.0.0.3 primary\n127.0.0.4 primary\n127.0.0.1 primary\n");
  Relay relay(
      {.source = Endpoint{.port = port, .host = "primary"}.Url(),
       .environment = {"LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_HOSTS=" + dir / "hosts"}});
  relay.WaitUntilCaughtUp(source());
  EXPECT_EQ(Metric(relay, "errors_total", R"(,part="source")"), 0);
}

// Its clients would reach the program that has the first address.
TEST_F(ConnectionsTest, ANameWhoseFirstAddressIsInUseIsNotListenedOn) {
  const Port taken, free;
  const std::optional<Socket> other = Socket::TryListen(taken.number(), "127.0.0.2");
  ASSERT_TRUE(other);
  const TempDir dir;
  WriteFile(dir / "hosts", "127.0.0.2 relay1\n127.0.0.1 relay1\n");
  const std::string name = "relay1:" + std::to_string(taken.number());
  for (const auto& [listen, http] : {std::pair(name, free.address()), {free.address(), name}}) {
    const Outcome outcome =
        RunCommand({{RelayProgram(), "serve", "--source", source().endpoint().Url(), "--data-dir",
                     dir / "data", "--listen", listen, "--http", http},
                    {"LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_HOSTS=" + dir / "hosts"}});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(name + ": Address already in use"));
  }
}

}  // namespace
}  // namespace binrelay::harness
