// SIGHUP and `binrelay reload`.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <nlohmann/json.hpp>

#include <csignal>
#include <filesystem>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/compat/certificates.h"
#include "tests/e2e/compat/support.h"
#include "tests/e2e/operate/observing.h"
#include "tests/e2e/writes.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ReloadTest : public ApplyTest {
 protected:
  static std::string SourceTable(const std::string& name, const Server& server,
                                 const Port& listen) {
    return fmt::format("[[source]]\nname = '{}'\nurl = '{}'\nlisten = '{}'\n", name,
                       server.endpoint().Url(), listen.address());
  }

  static void AppendToConfig(const Relay& relay, const std::string& text) {
    WriteFile(ConfigPath(relay), ReadFile(ConfigPath(relay)) + text);
  }

  static std::size_t CountSources(const Relay& relay) {
    return nlohmann::json::parse(relay.HttpGet("/status")).at("sources").size();
  }

  static void WaitForValue(Client& client, const std::string& sql, const std::string& wanted) {
    WaitUntil(sql + " gives " + wanted, [&] {
      std::string value;
      ErrorOf([&] { value = client.Value(sql); });
      return value == wanted;
    });
  }
};

TEST_F(ReloadTest, AccountsAndCertificatesChangeUnderAReaderAndAMistakeChangesNothing) {
  Server& primary = source();
  const std::string table = CreateTable(primary, "t");
  const Authority old_authority("old");
  const Authority new_authority("new");
  const Authority::Pair old_pair = old_authority.Issue("relay", "IP:127.0.0.1");
  const Authority::Pair new_pair = new_authority.Issue("relay", "IP:127.0.0.1");
  Relay relay({.source = primary.endpoint().Url(),
               .toml = fmt::format(
                   "[tls]\ncert = '{}'\nkey = '{}'\n[[account]]\nuser = 'repl'\npassword = '{}'",
                   old_pair.cert, old_pair.key, kReplicationPassword)});
  DumpRequest request = DumpRequest::At(primary.Status()).Blocking(/*id=*/3);
  request.client = {.tls = true, .tls_ca = old_authority.cert()};
  Dump reader(relay.endpoint(), request);
  const Endpoint newcomer = {.port = relay.port(), .user = "newcomer"};
  const ClientOptions trusting_new = {.tls = true, .tls_ca = new_authority.cert()};

  ReplaceInConfig(relay, "user = 'repl'", "user = 'newcomer'");
  WriteFile(old_pair.cert, ReadFile(new_pair.cert));
  EXPECT_THAT(Reload(relay), HasSubstr("nothing was reloaded: cannot load the TLS key"));
  EXPECT_EQ(LoginError(relay.endpoint(), request.client), 0U);
  EXPECT_EQ(LoginError(newcomer), 1045U);

  WriteFile(old_pair.key, ReadFile(new_pair.key));
  EXPECT_THAT(Reload(relay),
              AllOf(HasSubstr("in effect: account.newcomer has been added"),
                    HasSubstr("in effect: account.repl has been removed"),
                    HasSubstr("tls.cert: the file " + old_pair.cert + " has changed"),
                    HasSubstr("reloaded accounts, certificates\n")));
  for (int loop = 0; loop < 4; ++loop) EXPECT_EQ(LoginError(newcomer, trusting_new), 0U);
  EXPECT_EQ(LoginError(relay.endpoint()), 1045U);
  EXPECT_NE(LoginError(newcomer, request.client), 0U);

  ReplaceInConfig(relay, "[[account]]", "[[acount]]");
  EXPECT_THAT(Reload(relay), HasSubstr("the nearest is account"));
  const BinlogStatus place = InsertRows(primary, table, 1).front();
  EXPECT_EQ(reader.NextGtidEvent().start_position(), place.position);
}

TEST_F(ReloadTest, RotatedPasswordsAreStopsUntilAReloadAndThenAllGoesOn) {
  SKIP_ON_TIDB("it is reached through a proxy on loopback");
  const auto set_passwords = [](const std::string& verb, const std::string& password) {
    OnSource({"SET sql_log_bin = 0", verb + " USER turning IDENTIFIED BY 's-" + password + "'",
              "GRANT ALL ON *.* TO turning", "SET sql_log_bin = 1"});
    OnTarget(
        {verb + " USER turning IDENTIFIED BY 't-" + password + "'", "GRANT ALL ON *.* TO turning"});
  };
  const TempDir dir;
  const auto write_passwords = [&dir](const std::string& password) {
    WriteFile(dir / "source", "s-" + password + "\n");
    WriteFile(dir / "target", "t-" + password + "\n");
  };
  set_passwords("CREATE", "old");
  write_passwords("old");
  CuttingProxy to_source(source().port()), to_target(target().root().port);
  Migration migration(
      source(), target(),
      {.flags = {"--password-file", dir / "source", "--target-password-file", dir / "target"},
       .target_url = Endpoint{to_target.port(), "turning", ""}.Url(),
       .source_url = Endpoint{to_source.port(), "turning", ""}.Url()});
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)"});
  migration.WaitUntilApplied();

  set_passwords("ALTER", "new");
  to_source.CutAll();
  to_target.CutAll();
  OnSource({"INSERT INTO t VALUES (2)"});
  const RelayStatus stopped =
      migration.WaitForStatus("both have stopped", [](const RelayStatus& status) {
        return status.state == "stopped" && status.applier.state == "stopped";
      });
  EXPECT_THAT(stopped.error, AllOf(HasSubstr("Access denied"), HasSubstr("binrelay reload")));
  EXPECT_EQ(stopped.applier.error_code, "login_refused");

  const std::string changed = "source." + target().checkpoint() + ".password has changed";
  WriteFile(dir / "source", "");
  EXPECT_THAT(Reload(migration),
              HasSubstr("needs a restart: " + changed + ", but the new password is empty"));
  EXPECT_EQ(LoginError({migration.port(), "turning", ""}), 1045U);

  write_passwords("new");
  EXPECT_EQ(CheckedOutput(migration.Run("reload")), "in effect: " + changed +
                                                        "\n"
                                                        "in effect: target.password has changed\n"
                                                        "reloaded passwords\n");
  migration.WaitForStatus("the applier goes on", [](const RelayStatus& status) {
    return status.applier.state == "applying";
  });
  EXPECT_TRUE(migration.Converges());
  EXPECT_EQ(Client({migration.port(), "turning", "s-new"}).Value("SELECT COUNT(*) FROM brt.t"),
            "2");
  EXPECT_EQ(LoginError({migration.port(), "turning", "s-old"}), 1045U);
  EXPECT_THAT(migration.Log(), AllOf(Not(HasSubstr("s-new")), Not(HasSubstr("t-new"))));
}

TEST_F(ReloadTest, ItSaysWhatNeedsARestartEveryTimeAndKeepsTheOldAccountsPassword) {
  Relay relay(
      {.source = source().endpoint().Url(), .toml = "loops = 1\n[retention]\nmax_age = '7d'"});
  relay.WaitUntilCaughtUp(source());
  EXPECT_EQ(CheckedOutput(relay.Run("reload")),
            "reloaded the configuration, and changed nothing\n");

  ReplaceInConfig(relay, "loops = 1", "loops = 2");
  ReplaceInConfig(relay, "'7d'", "'9d'");
  ReplaceInConfig(relay, "repl:open-sesame", "other:secret");
  const std::string pending = fmt::format(
      "needs a restart: source.default.password has changed, together with the URL\n"
      "needs a restart: source.default.url has changed from mysql://repl@127.0.0.1:{0} to "
      "mysql://other@127.0.0.1:{0}\n",
      source().port());
  const std::string loops = "needs a restart: loops has changed from 1 to 2\n";
  EXPECT_EQ(CheckedOutput(relay.Run("reload")),
            loops + "in effect: retention.max_age has changed from 7d to 9d\n" + pending +
                "reloaded retention; 3 changes need a restart\n");
  EXPECT_EQ(CheckedOutput(relay.Run("reload")),
            loops + pending +
                "reloaded the configuration, and changed nothing; 3 changes need a restart\n");
  EXPECT_EQ(LoginError(relay.endpoint()), 0U);

  ReplaceInConfig(relay, "loops = 2", "lops = 2");
  const Outcome refused = relay.Run("reload");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("nothing was reloaded"));
  relay.Stop();
  EXPECT_THAT(relay.Run("reload").err, HasSubstr("no relay is running on " + relay.data_dir()));
}

TEST_F(ReloadTest, WhatPipesHaveGivenStaysAndTheAnswerIsLoggedAtAnyLevel) {
  const TempDir dir;
  const Port listen, http;
  WriteFile(dir / "password", kReplicationPassword);
  const std::string url = Endpoint{.port = source().port(), .password = ""}.Url();
  Daemon relay("binrelay with pipes");
  relay.Start({{"bash", "-c",
                R"(export BINRELAY_ACCOUNT_PASSWORD_FILE=/dev/fd/8
                   exec "$@" --config /dev/fd/7 7< <(echo "account = [{user = 'c'}]") 8< <(echo pw))",
                "-", RelayProgram(), "serve", "--source", url, "--password-file", dir / "password",
                "--data-dir", dir / "data", "--listen", listen.address(), "--http", http.address(),
                "--log-level", "error"}},
              [&] { return IsListening(http.number()); });
  const auto reload = [&] {
    return CheckedOutput(RunBinrelay({"reload", "--data-dir", dir / "data"}));
  };
  EXPECT_EQ(reload(), "reloaded the configuration, and changed nothing\n");
  EXPECT_EQ(LoginError({listen.number(), "c", "pw"}), 0U);
  WriteFile(dir / "password", "new");
  EXPECT_THAT(reload(), HasSubstr("reloaded passwords"));
  EXPECT_THAT(relay.Log(), HasSubstr("in effect: source.default.password has changed"));
  EXPECT_EQ(relay.End(SIGTERM), 0);
}

TEST_F(ReloadTest, APasswordThatLeavesTheUrlStaysInUse) {
  Relay relay({.source = source().endpoint().Url(), .toml = "loops = 1"});
  relay.WaitUntilCaughtUp(source());
  ReplaceInConfig(relay, std::string(":") + kReplicationPassword, "");
  EXPECT_THAT(Reload(relay), HasSubstr("the new password is empty"));
  EXPECT_EQ(LoginError({.port = relay.port(), .password = ""}), 1045U);
}

TEST_F(ReloadTest, AClientThatTricklesIntoAControlSocketIsCutOff) {
  Migration migration(world());
  migration.WaitUntilApplied();
  const std::string path = migration.data_dir() + "/" + target().checkpoint() + "/applier.socket";
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor client(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  ASSERT_EQ(connect(client.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  WaitUntil("the relay closes the connection",
            [&] { return send(client.get(), "z", 1, MSG_NOSIGNAL) < 0; });
  EXPECT_EQ(migration.Run("apply", {"pause"}).status, 0);
}

TEST_F(ReloadTest, SourcesComeAndGoWhileAnotherIsServed) {
  SKIP_ON_TIDB("the target stands in for another source");
  Server& second = target().server();
  const std::string table = CreateTable(source(), "t");
  Relay relay({.source = source().endpoint().Url(), .toml = "loops = 2"});
  relay.WaitUntilCaughtUp(source());
  Dump steady(relay.endpoint(), DumpRequest::At(source().Status()).Blocking(/*id=*/3));
  const Port port;
  const std::string added = SourceTable("second", second, port);
  AppendToConfig(relay, added);
  {
    const std::optional<Socket> squatter = Socket::TryListen(port.number());
    const Outcome refused = relay.Run("reload");
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, HasSubstr("source.second could not be added: cannot listen on"));
    EXPECT_FALSE(std::filesystem::exists(relay.data_dir() + "/second"));
    EXPECT_THAT(RawHttpReply(relay, "GET", "/readyz"),
                AllOf(HasSubstr("HTTP/1.1 503"), HasSubstr("second is stopped: cannot listen on")));
    EXPECT_THAT(relay.HttpGet("/metrics"),
                HasSubstr(R"(binrelay_source_state{source="second",state="stopped"} 1)"));
    EXPECT_THAT(CheckedOutput(RunBinrelay({"status", "--http", relay.http_address()})),
                testing::ContainsRegex("second +relay +stopped.*second\n +error +cannot listen"));
  }

  const std::string its_table = CreateTable(second, "u");
  for (int round = 0; round < 3; ++round) {
    EXPECT_THAT(Reload(relay), HasSubstr("in effect: source.second has been added"));
    Dump reader({.port = port.number()}, DumpRequest::At(second.Status()).Blocking(/*id=*/4));
    const BinlogStatus place = InsertRows(second, its_table, 1).front();
    EXPECT_EQ(reader.NextGtidEvent().start_position(), place.position);
    InsertRows(second, its_table, 20, 100'000);

    ReplaceInConfig(relay, added, "");
    EXPECT_THAT(Reload(relay), HasSubstr("in effect: source.second has been removed"));
    EXPECT_FALSE(IsListening(port.number()));
    EXPECT_EQ(CountSources(relay), 1U);
    EXPECT_EQ(relay.HttpGet("/readyz"), "ready\n");
    EXPECT_EQ(relay.Run("verify", {"--name", "second"}).status, 0);
    AppendToConfig(relay, added);
  }
  const BinlogStatus place = InsertRows(source(), table, 1).front();
  EXPECT_EQ(steady.NextGtidEvent().start_position(), place.position);
}

TEST_F(ReloadTest, ASourceKeepsItsPasswordWhenItsNumberChanges) {
  const Port port;
  const std::string url = Endpoint{.port = source().port(), .password = ""}.Url();
  Relay relay({.source = url,
               .source_toml = fmt::format("[[source]]\nname = 'second'\nurl = '{}'\nlisten = '{}'",
                                          url, port.address()),
               .environment = {"BINRELAY_SOURCE_1_PASSWORD=first",
                               std::string("BINRELAY_SOURCE_2_PASSWORD=") + kReplicationPassword}});
  ReplaceInConfig(relay,
                  fmt::format("[[source]]\nname = 'default'\nurl = '{}'\nlisten = '127.0.0.1:{}'",
                              url, relay.port()),
                  "");
  EXPECT_THAT(Reload(relay),
              AllOf(HasSubstr("in effect: source.default has been removed"),
                    HasSubstr("needs a restart: source.second.password has changed")));
  relay.WaitUntilCaughtUp(source());
  EXPECT_EQ(LoginError({.port = port.number()}), 0U);
  EXPECT_EQ(LoginError({.port = port.number(), .password = "first"}), 1045U);
}

TEST_F(ReloadTest, ANewShardJoinsTheMigrationButNotUnderOldRoutes) {
  SKIP_ON_TIDB("its sources have names of their own");
  Server second;
  ResetSource(second);
  for (Server* shard : {&source(), &second}) shard->Execute("CREATE TABLE t (id INT PRIMARY KEY)");
  OnSource({"INSERT INTO t VALUES (1)"});
  second.Execute("INSERT INTO t VALUES (10)");
  Relay relay({.source = source().endpoint().Url(),
               .toml = fmt::format("[target]\nurl = '{}'", target().root().Url())});
  const auto wait_for_sum = [](const std::string& sum) {
    WaitForValue(target().sql(), "SELECT SUM(id) FROM brt.t", sum);
  };
  wait_for_sum("1");

  const Port port;
  const std::string added = SourceTable("second", second, port);
  const std::string route = "[[route]]\nfrom = 'a.b'\nto = 'c.d'\n";
  AppendToConfig(relay, added + route);
  EXPECT_THAT(Reload(relay), HasSubstr("needs a restart: source.second has been added, together "
                                       "with the change of route.1.from"));
  EXPECT_EQ(CountSources(relay), 1U);

  ReplaceInConfig(relay, route, "");
  EXPECT_THAT(Reload(relay), HasSubstr("reloaded sources\n"));
  wait_for_sum("11");
  OnSource({"INSERT INTO t VALUES (2)", "ALTER TABLE t ADD note INT"});
  RunAll(second.sql(), {"INSERT INTO t VALUES (20)", "ALTER TABLE t ADD note INT",
                        "INSERT INTO t VALUES (30, 1)"});
  wait_for_sum("63");

  // The rows of a shard that has left are still not the first one's to drop.
  ReplaceInConfig(relay, added, "");
  EXPECT_THAT(Reload(relay), HasSubstr("source.second has been removed"));
  second.Execute("INSERT INTO t VALUES (40, 1)");
  OnSource({"INSERT INTO t VALUES (3, 1)"});
  wait_for_sum("66");
  OnSource({"DROP TABLE t", "CREATE TABLE last (id INT PRIMARY KEY)"});
  WaitForValue(target().sql(), "SELECT COUNT(*) FROM brt.last", "0");
  EXPECT_EQ(target().sql().Value("SELECT SUM(id) FROM brt.t WHERE id >= 10"), "60");
}

}  // namespace
}  // namespace binrelay::harness
