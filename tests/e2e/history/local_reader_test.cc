// What a relay does for those who look into its history while it runs.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include "tests/e2e/operate/observing.h"
#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

class LocalReaderTest : public SharedTest<Server> {
 protected:
  static RelayOptions FromNow(const Arguments& flags = {}) {
    world().Rotate();
    return {world().endpoint().Url(), Concat({"--start", "latest"}, flags)};
  }

  static Command Follow(const Relay& relay) {
    return {{RelayProgram(), "tail", "--follow", "--data-dir", relay.data_dir()}};
  }

  static void WaitUntilPrinted(const Process& tail) {
    const std::string end = "\"file\":\"" + world().Status().file +
                            "\",\"position\":" + std::to_string(world().Status().position);
    WaitUntil("tail has printed all", [&] { return tail.Out().find(end) != std::string::npos; });
  }

  static std::uint64_t ReadCalls(const Process& process) {
    const std::string io = ReadFile("/proc/" + std::to_string(process.pid()) + "/io");
    return std::stoull(io.substr(io.find("syscr: ") + 7));
  }
};

TEST_F(LocalReaderTest, ItsFileIsHeldAgainstAPurge) {
  Relay relay(FromNow({"--max-size", "1KB", "--reconnect-grace", "1ms"}));
  const std::string table = CreateTable(world(), "held");
  relay.WaitUntilCaughtUp(world());
  Process tail(Follow(relay));
  WaitUntilPrinted(tail);
  const std::string first = world().Status().file;

  tail.Signal(SIGSTOP);
  for (int file = 0; file < 2; ++file) {
    InsertRows(world(), table, 1, 5000);
    world().Rotate();
  }
  InsertRows(world(), table, 1, 5000);
  WaitUntil("purging waits", [&] {
    return SourceJson(relay)["store"]["held"].dump().find("a program that reads") !=
           std::string::npos;
  });
  EXPECT_EQ(SourceJson(relay)["oldest"]["file"], first);

  tail.Signal(SIGCONT);
  WaitUntilPrinted(tail);
  WaitUntil("purging goes on",
            [&] { return SourceJson(relay)["oldest"]["file"] == world().Status().file; });
  EXPECT_TRUE(tail.IsRunning());
}

TEST_F(LocalReaderTest, FollowingReadsNoIndexAgain) {
  constexpr int kFiles = 40, kCommits = 5;
  Relay relay(FromNow());
  relay.WaitUntilCaughtUp(world());
  for (int file = 0; file < kFiles; ++file) world().Rotate();
  const std::string table = CreateTable(world(), "followed");
  relay.WaitUntilCaughtUp(world());
  Process tail(Follow(relay));
  WaitUntilPrinted(tail);

  const std::uint64_t before = ReadCalls(tail);
  for (int commit = 0; commit < kCommits; ++commit) {
    InsertRows(world(), table, 1);
    WaitUntilPrinted(tail);
  }
  EXPECT_LT(ReadCalls(tail) - before, std::uint64_t{kFiles} * kCommits / 2);
}

TEST_F(LocalReaderTest, ShowBinlogEventsHasTheOriginalStatement) {
  Relay relay(FromNow());
  const std::string table = CreateTable(world(), "annotated");
  Client writer(world().root());
  if (!writer.IsMariaDb()) writer.Execute("SET binlog_rows_query_log_events = ON");
  const std::string statement =
      "INSERT INTO " + table + " VALUES () /* " + std::string(300, 'x') + " */";
  writer.Execute(statement);
  relay.WaitUntilCaughtUp(world());

  const auto text_on = [](Client client) {
    for (const Client::Row& event :
         client.Query("SHOW BINLOG EVENTS IN '" + world().Status().file + "'")) {
      if (event.at("Event_type") == "Rows_query" || event.at("Event_type") == "Annotate_rows")
        return event.at("Info");
    }
    return std::string();
  };
  EXPECT_THAT(text_on(Client(relay.endpoint())), HasSubstr(statement));
  EXPECT_EQ(text_on(Client(relay.endpoint())), text_on(Client(world().root())));
}

TEST_F(LocalReaderTest, RowsAreCountedOnceThroughRestarts) {
  Relay relay(FromNow());
  const std::string table = CreateTable(world(), "counted");
  const auto wait_for_counts = [&](int inserts, int deletes) {
    nlohmann::json charted;
    WaitUntil("the rows are counted", [&] {
      const nlohmann::json tables =
          nlohmann::json::parse(relay.HttpGet("/activity"))["sources"][0]["tables"];
      if (tables.empty()) return false;
      charted = tables[0];
      std::pair<int, int> sums;
      for (const auto& each : charted["intervals"])
        sums = {sums.first + each["insert"].get<int>(), sums.second + each["delete"].get<int>()};
      return sums == std::pair(inserts, deletes);
    });
    return charted;
  };
  InsertRows(world(), table, 7);
  EXPECT_EQ(wait_for_counts(7, 0)["table"], "counted");
  relay.Stop();
  InsertRows(world(), table, 2);
  relay.Start();
  wait_for_counts(9, 0);
  relay.Kill();
  world().Execute("DELETE FROM " + table);
  relay.Start();
  EXPECT_EQ(wait_for_counts(9, 9)["peak"]["rows"], 9);
}

// MySQL 5.7 gives a transaction the time at which it began.
TEST(ChartTest, ASlowDeleteIsChartedWhereFindHasIt) {
  REQUIRE_SERIES(Series::kMySql57);
  Server source(Series::kMySql57);
  const std::string table = CreateTable(source, "slow");
  const std::int64_t begun = std::stoll(source.sql().Value("SELECT UNIX_TIMESTAMP()"));
  source.Execute("DO SLEEP(1.1)");
  InsertRows(source, table, 3);
  source.Execute("SET timestamp = " + std::to_string(begun));
  source.Execute("DELETE FROM " + table);
  Relay relay(source.endpoint());
  relay.WaitUntilCaughtUp(source);

  nlohmann::json peak;
  WaitUntil("the rows are counted", [&] {
    nlohmann::json tables =
        nlohmann::json::parse(relay.HttpGet("/activity"))["sources"][0]["tables"];
    peak = tables[0]["peak"];
    return !peak.is_null();
  });
  const std::int64_t start = peak["start"];
  EXPECT_THAT(CheckedOutput(relay.Run("find", {"--since", std::to_string(start), "--until",
                                               std::to_string(start + 1), "--json"})),
              HasSubstr(R"("delete":3)"));
}

}  // namespace
}  // namespace binrelay::harness
