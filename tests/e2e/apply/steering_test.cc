// apply pause, until, delay, and a skip that names its transaction.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <chrono>

#include "tests/e2e/apply/copy_rig.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

class SteeringTest : public CopyTest {
 protected:
  void SetUp() override {
    CopyTest::SetUp();
    if (!IsSkipped()) CreateNumbers("t", 3);
  }

  RelayStatus::Applier WaitUntilPaused() {
    return relay()
        .WaitForStatus("has a paused applier",
                       [](const RelayStatus& status) { return status.applier.state == "paused"; })
        .applier;
  }
  std::string Rows() { return OnTarget("SELECT COUNT(*) FROM brt.t"); }
  std::string LastGtid() {
    const std::string set = source().sql().Value("SELECT @@gtid_executed");
    return set.substr(0, set.find(':') + 1) + set.substr(set.find_last_of(":-") + 1);
  }
};

TEST_F(SteeringTest, APauseHoldsThroughARestartAndForAStandby) {
  const BinlogStatus before = Serve({}).WaitUntilApplied().applied;
  EXPECT_THAT(CheckedOutput(Apply({"pause"})), HasSubstr("paused at " + before.file));
  EXPECT_EQ(relay().Status().applier.state, "paused");
  OnSource({"DELETE FROM t WHERE id = 0"});
  Restart({});
  const RelayStatus::Applier applier = WaitUntilPaused();
  EXPECT_EQ(applier.applied, before);
  EXPECT_EQ(applier.error, "");
  Migration(source(), target()).WaitForStatus("is paused too", [](const RelayStatus& status) {
    return status.applier.state == "paused";
  });
  EXPECT_EQ(Rows(), "3");
  EXPECT_THAT(relay().HttpGet("/metrics"), HasSubstr(R"(state="paused"} 1)"));
  EXPECT_THAT(Apply({"skip"}).err, HasSubstr("nothing to skip"));
  CheckedOutput(Apply({"resume"}));
  EXPECT_TRUE(EndsEqual());
  Restart({});
  EXPECT_TRUE(EndsEqual());
}

TEST_F(SteeringTest, APausedSnapshotGoesOn) {
  CreateNumbers("big", 2000);
  Serve({"--snapshot", "--copy-rate", "800"});
  WaitUntilPartlyCopied("big", 0);
  CheckedOutput(Apply({"pause"}));
  EXPECT_LT(std::stoi(OnTarget("SELECT COUNT(*) FROM brt.big")), 2000);
  OnSource({"UPDATE big SET v = 1 WHERE id % 2 = 0"});
  CheckedOutput(Apply({"resume"}));
  EXPECT_TRUE(EndsEqual());
}

TEST_F(SteeringTest, UntilPausesJustBeforeATimeAPositionOrAGtid) {
  const BinlogStatus before = source().Status();
  OnSource({"DO SLEEP(0.01)"});
  const std::string time = source().sql().Value("SELECT UTC_TIMESTAMP(6)");
  OnSource({"DELETE FROM t WHERE id < 2"});
  const std::string gtid = LastGtid();
  OnSource({"INSERT INTO t VALUES (7, 7)"});
  for (const std::string& when : {time, gtid, fmt::format("{}:{}", before.file, before.position),
                                  fmt::format("{}:{}", before.file, before.position + 100)}) {
    SCOPED_TRACE(when);
    TearDown();
    target().Clear();
    Serve({"--until", when});
    EXPECT_EQ(WaitUntilPaused().applied, before);
    EXPECT_EQ(Rows(), "3");
  }
  CheckedOutput(Apply({"resume"}));
  EXPECT_TRUE(EndsEqual());
}

TEST_F(SteeringTest, UntilTakesATomlTimeAndTheEndOfTheBinlog) {
  const BinlogStatus end = source().Status();
  Serve({"--until", fmt::format("{}:{}", end.file, end.position)});
  EXPECT_EQ(WaitUntilPaused().applied, end);
  OnSource({"DELETE FROM t"});
  relay().options().toml = "[target]\nuntil = 2020-03-01T12:00:00+02:00\n";
  Restart({});
  WaitUntilPaused();
  EXPECT_THAT(relay().Log(), HasSubstr("because until is set to 2020-03-01T10:00:00"));
  EXPECT_EQ(RunBinrelay({"serve", "--until", "soon"}).status, 2);
}

TEST_F(SteeringTest, ASkipLeavesOutOnlyTheTransactionThatItNames) {
  const std::string earlier = LastGtid();
  OnSource({"DELETE FROM t"});
  const std::string mistake = LastGtid();
  OnSource({"INSERT INTO t VALUES (7, 7)"});
  Serve({"--until", mistake});
  WaitUntilPaused();
  const Outcome refused = Apply({"skip", earlier});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("nothing is skipped"));
  CheckedOutput(Apply({"skip", mistake}));
  relay().WaitUntilApplied();
  EXPECT_EQ(Rows(), "4");
}

TEST_F(SteeringTest, ADelayKeepsTheTargetBehindAndCanBePaused) {
  Serve({}).WaitUntilApplied();
  Restart({"--delay", "2s"});
  const auto start = std::chrono::steady_clock::now();
  OnSource({"DELETE FROM t WHERE id = 0"});
  WaitUntilOnTarget("SELECT COUNT(*) FROM brt.t", "2");
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::seconds(2));

  Restart({"--delay", "1h"});
  OnSource({"DROP TABLE t"});
  relay().WaitForStatus("lags", [](const RelayStatus& status) {
    return status.applier.state == "applying" && status.applier.lag_seconds > 0.5;
  });
  EXPECT_THAT(Apply({"recopy", "brt.t"}).err, HasSubstr("ahead of the delay or until setting"));
  EXPECT_THAT(CheckedOutput(Apply({"pause"})), HasSubstr("paused at"));
  EXPECT_EQ(Rows(), "2");
}

}  // namespace
}  // namespace binrelay::harness
