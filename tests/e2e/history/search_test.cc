// `find` and `tail` over a history that is large, or has a failover and a gap in it.

#include <fmt/core.h>

#include <csignal>

#include "tests/e2e/history/changes_rig.h"
#include "tests/e2e/operate/observing.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

using SearchTest = ServerTest;

struct MeasuredFind {
  JsonLines lines;
  std::uint64_t bytes_read = 0;
};

// The kernel adds what a child has read to the count of the shell that waited for it.
MeasuredFind MeasureFind(const Arguments& arguments) {
  const Outcome outcome =
      RunCommand({Concat({"sh", "-c", R"("$@" && sed -n 's/rchar: //p' /proc/$$/io >&2)", "sh",
                          RelayProgram(), "find", "--json"},
                         arguments)});
  return {ParseJsonLines(CheckedOutput(outcome)), std::stoull(outcome.err)};
}

TEST_F(SearchTest, AQuietTableIsFoundInASmallPartOfTheHistory) {
  constexpr std::size_t kBusy = 400;
  const TempDir archive;
  const std::string url = "file://" + archive.path();
  Server server;
  Relay relay({server.endpoint().Url(), {"--archive", url, "--archive-max-delay", "200ms"}});
  for (const char* sql :
       {"CREATE DATABASE d", "USE d", "CREATE TABLE quiet (id INT)", "CREATE TABLE noise (b BLOB)",
        "CREATE TABLE ten (n INT)",
        "INSERT INTO ten VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)"}) {
    server.Execute(sql);
  }
  for (std::size_t i = 0; i < kBusy; ++i) {
    server.Execute("INSERT INTO noise SELECT RANDOM_BYTES(1024) FROM ten, ten AS other");
    if (i == kBusy / 4) server.Execute("INSERT INTO quiet VALUES (42)");
    if (i % (kBusy / 2) == kBusy / 2 - 1) server.Rotate();
  }
  relay.WaitUntilCaughtUp(server);
  WaitUntil("all is archived", [&relay] {
    const nlohmann::json source = SourceJson(relay);
    return source["archived"] == source["durable"];
  });
  relay.Stop();

  for (const Arguments& store : {Arguments{"--data-dir", relay.data_dir()}, {"--archive", url}}) {
    const MeasuredFind all = MeasureFind(Concat(store, {"--include", "d.noise", "--op", "insert"}));
    ASSERT_THAT(all.lines, SizeIs(kBusy));
    EXPECT_TRUE(std::ranges::is_sorted(all.lines, {}, [](const nlohmann::json& line) {
      return std::pair(line.value("file", ""), line.value("position", 0));
    }));
    const nlohmann::json& late = all.lines[kBusy * 3 / 4];
    for (const Arguments& filter :
         {Arguments{"--include", "d.quiet", "--op", "insert"},
          {"--include", "d.quiet", "--where", "id=42"},
          {"--gtid", late["gtid"]},
          {"--since", late["time"], "--until", all.lines[kBusy * 3 / 4 + 1]["gtid"]}}) {
      const MeasuredFind few = MeasureFind(Concat(store, filter));
      EXPECT_THAT(few.lines, SizeIs(1)) << filter[0];
      EXPECT_LT(few.bytes_read, all.bytes_read / 5) << store[0] << " " << filter.back();
      RecordProperty(store[0] + filter[0], fmt::format("{} of {}", few.bytes_read, all.bytes_read));
    }
  }
}

TEST_F(SearchTest, FramesOfTheFirstFormatListNoTablesAndAreRead) {
  const Outcome found =
      RunBinrelay({"find", "--json", "--data-dir", SourcePath("tests/formats/1"), "--include",
                   "app.log", "--until", "binlog.000003:4", "--op", "insert"});
  EXPECT_EQ(MembersOf(ParseJsonLines(CheckedOutput(found)), "/tables/app.log/insert"), "1");
}

TEST_F(SearchTest, EachTransactionComesOnceAcrossAFailoverAKillAndAGap) {
  if (DefaultSeries() == Series::kMariaDb) GTEST_SKIP() << "the statements are MySQL's";
  const TempDir dir;
  Server primary;
  Replica standby;
  standby.Execute("SET GLOBAL read_only = ON");
  standby.FollowByGtid(primary.endpoint());
  Relay relay(
      {primary.endpoint().Url(), {"--failover", fmt::format("127.0.0.1:{}", standby.port())}});
  const auto ids = [](const Outcome& tail) {
    return MembersOf(ParseJsonLines(CheckedOutput(tail)), "/after/@1");
  };
  const auto tail_of = [&](const Server& server) {
    return ids(
        RunBinrelay({"tail", "--source", server.endpoint().Url(), "--checkpoint", dir / "b"}));
  };
  for (const char* sql :
       {"CREATE DATABASE d", "CREATE TABLE d.t (id INT)", "INSERT INTO d.t VALUES (1)"}) {
    primary.Execute(sql);
  }
  relay.WaitUntilCaughtUp(primary);
  const Arguments saved = {"--checkpoint", dir / "a"};
  Process follower(
      {Concat({RelayProgram(), "tail", "--follow", "--data-dir", relay.data_dir()}, saved)});
  const std::string end = fmt::format(R"("position":{},)", primary.Status().position);
  WaitUntil("the place is saved", [&] {
    return FileExists(dir / "a") && ReadFile(dir / "a").find(end) != std::string::npos;
  });
  follower.Signal(SIGKILL);
  EXPECT_EQ(ids({.out = follower.Out()}), "1");
  EXPECT_EQ(tail_of(primary), "1");

  standby.WaitUntilCaughtUp(primary);
  const BinlogStatus repeat = standby.Status();
  primary.Execute("INSERT INTO d.t VALUES (2)");
  standby.WaitUntilCaughtUp(primary);
  relay.WaitUntilCaughtUp(primary);
  primary.Kill();
  for (const char* sql : {"STOP REPLICA", "RESET REPLICA ALL", "SET GLOBAL read_only = OFF",
                          "INSERT INTO d.t VALUES (3)"}) {
    standby.Execute(sql);
  }
  relay.WaitUntilCaughtUp(standby);
  EXPECT_EQ(ids(relay.Run("tail", saved)), "2 3");
  EXPECT_EQ(tail_of(standby), "2 3");
  const Arguments inserts = {"--json", "--op", "insert"};
  const JsonLines found = ParseJsonLines(CheckedOutput(relay.Run("find", inserts)));
  ASSERT_EQ(MembersOf(found, "/epoch"), "1 1 2");
  EXPECT_EQ(ids(relay.Run("tail", {"--since", found[1]["gtid"]})), "2 3");
  EXPECT_EQ(ids(relay.Run("tail", {"--gtid", found[1]["gtid"]})), "2");
  const std::string position = fmt::format("{}:{}", repeat.file, repeat.position);
  EXPECT_THAT(relay.Run("find", {"--since", position}).err, HasSubstr("--epoch"));
  EXPECT_EQ(ids(relay.Run("tail", {"--since", position, "--epoch", "2"})), "2 3");

  standby.Execute("RESET BINARY LOGS AND GTIDS");
  standby.Execute("INSERT INTO d.t VALUES (4)");
  relay.WaitForState("stopped");
  CheckedOutput(relay.Run("accept-history", {"--start", "earliest"}));
  relay.WaitUntilCaughtUp(standby);
  const Outcome across = relay.Run("find", inserts);
  EXPECT_EQ(MembersOf(ParseJsonLines(CheckedOutput(across)), "/epoch"), "1 1 2 3");
  EXPECT_THAT(across.err, HasSubstr("there is a gap"));
  EXPECT_THAT(relay.Run("tail", saved).err, HasSubstr("there is a gap"));
}

}  // namespace
}  // namespace binrelay::harness
