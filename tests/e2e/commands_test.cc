// The commands that an operator runs beside a relay.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using testing::Not;

// A closed file of several frames and an open one.
struct KnownHistory : PrimaryAndRelay {
  std::vector<BinlogStatus> closed = InsertRows(primary, CreateTable(primary, "t"), 30, 100'000);
  std::vector<BinlogStatus> open;

  KnownHistory() {
    primary.Rotate();
    open = InsertRows(primary, "test.t", 3);
    relay.WaitUntilCaughtUp(primary);
  }
};

class CommandsTest : public SharedTest<KnownHistory> {
 protected:
  static Relay& relay() { return world().relay; }

  static std::string GtidAt(const BinlogStatus& place) {
    return Dump(world().primary.endpoint(), DumpRequest::At(place)).NextGtidEvent().Gtid();
  }

  static nlohmann::json Locate(const Arguments& query) {
    return nlohmann::json::parse(CheckedOutput(relay().Run("locate", query)));
  }

  static void ExpectLocates(const Arguments& query, const BinlogStatus& start,
                            const BinlogStatus& end) {
    const nlohmann::json found = Locate(query);
    SCOPED_TRACE(query[1] + " gave " + found.dump());
    EXPECT_EQ(BinlogStatus({found.at("file"), found.at("position"), found.at("gtid_set")}), start);
    EXPECT_EQ(found.at("end").get<std::uint64_t>(), end.position);
    EXPECT_EQ(found.at("gtid").get<std::string>(), GtidAt(start));
  }
};

TEST_F(CommandsTest, LocateFindsEveryTransactionByGtidAndByPosition) {
  for (const std::vector<BinlogStatus>& places : {world().closed, world().open}) {
    for (std::size_t i = 0; i + 1 < places.size(); ++i) {
      const BinlogStatus& start = places[i];
      ExpectLocates({"--gtid", GtidAt(start)}, start, places[i + 1]);
      ExpectLocates({"--position", start.file + ":" + std::to_string(start.position)}, start,
                    places[i + 1]);
    }
  }
}

TEST_F(CommandsTest, LocateFindsTheFirstTransactionAtOrAfterATime) {
  const std::string first = GtidsOf(DumpTransactions(world().primary.endpoint(), {})).at(0);
  EXPECT_EQ(Locate({"--time", "2001-01-01T00:00:00Z"}).at("gtid").get<std::string>(), first);

  // Earlier transactions may share the time that locate prints, but no later one may be chosen.
  const BinlogStatus& place = world().closed[20];
  const std::string time = Locate({"--gtid", GtidAt(place)}).at("time");
  const nlohmann::json found = Locate({"--time", time});
  EXPECT_EQ(found.at("time").get<std::string>(), time);
  EXPECT_EQ(found.at("file").get<std::string>(), place.file);
  EXPECT_LE(found.at("position").get<std::uint64_t>(), place.position);
}

TEST_F(CommandsTest, LocateExitsWithOneForWhatIsNotStored) {
  for (const Arguments& query :
       {Arguments{"--gtid", GtidAt(world().open[0]) + "000"},
        Arguments{"--position", "binlog.000099:4"}, Arguments{"--time", "2100-01-01T00:00:00Z"}}) {
    const Outcome outcome = relay().Run("locate", query);
    EXPECT_EQ(outcome.status, 1) << query[1];
    EXPECT_EQ(outcome.out, "");
    EXPECT_NE(outcome.err, "");
  }
}

TEST_F(CommandsTest, StatusShowsThePrimarysOwnPosition) {
  const Arguments command = {"status", "--http", relay().http_address()};
  const RelayStatus status =
      ParseRelayStatus(CheckedOutput(RunBinrelay(Concat(command, {"--json"}))));
  const BinlogStatus end = world().primary.Status();
  EXPECT_EQ(status.name, "default");
  EXPECT_EQ(status.state, "following");
  EXPECT_EQ(status.error, "");
  EXPECT_EQ(status.stored, end);
  EXPECT_EQ(status.durable, end);

  const std::string text = CheckedOutput(RunBinrelay(command));
  EXPECT_THAT(text, HasSubstr("following"));
  EXPECT_THAT(text, HasSubstr(end.file));
}

TEST_F(CommandsTest, StatusExitsWithOneWhenNoRelayAnswers) {
  const Port unused;
  const Outcome outcome = RunBinrelay({"status", "--http", unused.address()});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr(unused.address()));
}

TEST_F(CommandsTest, ASecondRelayOnTheSameFolderIsRefused) {
  const Port listen;
  const Port http;
  const Outcome second =
      relay().Run("serve", {"--source", world().primary.endpoint().Url(), "--listen",
                            listen.address(), "--http", http.address()});
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr(relay().data_dir()));
  EXPECT_EQ(relay().Status().state, "following");
  EXPECT_EQ(relay().Run("verify").status, 0);
}

TEST_F(CommandsTest, ThePasswordIsNeitherShownNorStored) {
  EXPECT_THAT(relay().Log(), Not(HasSubstr(kReplicationPassword)));
  EXPECT_THAT(relay().HttpGet("/status"), Not(HasSubstr(kReplicationPassword)));
  const Outcome found = RunCommand({{"grep", "-rlF", kReplicationPassword, relay().data_dir()}});
  EXPECT_EQ(found.status, 1) << found.out << found.err;
}

TEST_F(CommandsTest, AWrongSourcePasswordShowsInTheStatus) {
  const Endpoint source = {.port = world().primary.port(), .password = "not-it"};
  Relay refused(source);
  const RelayStatus status = refused.WaitForStatus(
      "reports the refusal",
      [](const RelayStatus& now) { return now.error.find("denied") != std::string::npos; });
  EXPECT_NE(status.state, "following");
  EXPECT_THAT(status.error + refused.Log(), Not(HasSubstr(source.password)));
}

TEST_F(CommandsTest, TheStoreBeginsWithTheFileThatHoldsTheStart) {
  const BinlogStatus& place = world().open[1];
  for (const std::string& start :
       {std::string("latest"), place.file + ":" + std::to_string(place.position), place.gtid_set}) {
    Relay late({.source = world().primary.endpoint().Url(), .flags = {"--start", start}});
    late.WaitUntilCaughtUp(world().primary);
    EXPECT_THAT(CheckedOutput(late.Run("verify")), HasSubstr("sound: " + place.file + " to"));
  }
}

TEST_F(CommandsTest, AStartThatTheSourceLacksIsNamed) {
  Relay lost({.source = world().primary.endpoint().Url(), .flags = {"--start", "binlog.000099:4"}});
  const RelayStatus status = lost.WaitForStatus("reports the refusal", [](const RelayStatus& now) {
    return now.error.find("1236") != std::string::npos;
  });
  EXPECT_THAT(status.error, HasSubstr("binlog.000099:4; choose another --start"));
}

class SourcesTest : public ServerTest {};

TEST_F(SourcesTest, TwoInOneFileAreFollowedAndServedApart) {
  Server first;
  Server second;
  InsertRows(first, CreateTable(first, "one"), 1);
  InsertRows(second, CreateTable(second, "two"), 2);
  const Port listen;
  Relay relay({.source = first.endpoint().Url(),
               .source_toml = "[[source]]\nname = 'second'\nurl = '" + second.endpoint().Url() +
                              "'\nlisten = '" + listen.address() + "'"});
  relay.WaitUntilCaughtUp(first);
  relay.WaitForStatus("has the second source too", [&](const RelayStatus&) {
    return relay.Status(1).stored == second.Status();
  });
  EXPECT_EQ(DumpTransactions(relay.endpoint(), {}), DumpTransactions(first.endpoint(), {}));
  EXPECT_EQ(DumpTransactions({.port = listen.number()}, {}),
            DumpTransactions(second.endpoint(), {}));
}

TEST_F(SourcesTest, MissingRightsAreNamedAndOnlyTheRightToReplicateIsNeeded) {
  Server primary;
  primary.Execute(std::string("CREATE USER bare IDENTIFIED BY '") + kReplicationPassword + "'");
  Relay relay(Endpoint{.port = primary.port(), .user = "bare"});
  relay.WaitForStatus("names the right", [](const RelayStatus& now) {
    return now.state == "stopped" && now.error.find("needs REPLICATION SLAVE") != std::string::npos;
  });
  primary.Execute("GRANT REPLICATION SLAVE ON *.* TO bare");
  relay.WaitUntilCaughtUp(primary);
}

TEST(UsageTest, HelpListsTheCommands) {
  const std::string help = CheckedOutput(RunBinrelay({"--help"}));
  for (const char* command : {"serve", "status", "verify", "locate", "export"}) {
    EXPECT_THAT(help, HasSubstr(command));
  }
}

TEST(UsageTest, BadUsageOrConfigurationExitsWithTwo) {
  const TempDir dir;
  WriteFile(dir / "broken.toml", "[[source]\n");
  for (const Arguments& arguments :
       {Arguments{"no-such-command"}, Arguments{"serve", "--data-dir", dir / "data"},
        Arguments{"serve", "--data-dir", dir / "data", "--source", "not a URL"},
        Arguments{"serve", "--config", dir / "broken.toml"},
        Arguments{"locate", "--data-dir", dir / "data"}}) {
    const Outcome outcome = RunBinrelay(arguments);
    EXPECT_EQ(outcome.status, 2) << testing::PrintToString(arguments);
    EXPECT_NE(outcome.err, "");
  }
}

}  // namespace
}  // namespace binrelay::harness
