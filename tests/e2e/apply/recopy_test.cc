// Tables that are copied while the rest go on: by recopy, changed rules, or DDL.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "tests/e2e/apply/copy_rig.h"
#include "tests/support/random.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class RecopyTest : public CopyTest {
 protected:
  void ExpectRestGoesOnBeside(const std::string& table) {
    WaitUntilPartlyCopied(table, 0);
    OnSource({"UPDATE small SET v = v + 7", "UPDATE " + table + " SET v = 1 WHERE id % 9 = 0"});
    WaitUntilOnTarget("SELECT MIN(v) FROM brt.small",
                      source().sql().Value("SELECT MIN(v) FROM small"));
    EXPECT_TRUE(relay().Status().applier.in_copy.contains("brt." + table));
  }

  // The applier has followed only `small` so far.
  void BeginNarrowly(const Arguments& flags) {
    CreateNumbers("small", 5);
    CreateNumbers("big", 3000);
    Serve(Concat({"--include", "brt.small"}, flags)).WaitUntilApplied();
  }
};

TEST_F(RecopyTest, AWidenedIncludeIsCopiedWhileTheRestGoOn) {
  BeginNarrowly({"--snapshot"});
  relay().Stop();
  OnSource({"ALTER TABLE big ADD w INT", "DELETE FROM big WHERE id = 1",
            "CREATE VIEW both_tables AS SELECT COUNT(*) AS n FROM big JOIN small USING (id)"});
  relay().Start();
  Restart({"--snapshot", "--include", "brt.*", "--copy-rate", "300"});
  ExpectRestGoesOnBeside("big");
  Restart({"--snapshot", "--include", "brt.*"});
  EXPECT_TRUE(EndsEqual());
  EXPECT_EQ(OnTarget("SELECT n FROM brt.both_tables"), "4");
}

TEST_F(RecopyTest, WithoutASnapshotAWidenedIncludeStopsAtTheStart) {
  BeginNarrowly({});
  Restart({});
  const RelayStatus::Applier applier = relay().WaitUntilSettled();
  EXPECT_EQ(applier.error_code, "rules_changed");
  EXPECT_THAT(applier.error, HasSubstr("brt.big is newly included, and the target lacks it"));
  EXPECT_THAT(CheckedOutput(Apply({"recopy", "brt.big"})), HasSubstr("copying again: brt.big"));
  EXPECT_TRUE(EndsEqual());
}

TEST_F(RecopyTest, ATableThatTheStreamHasYetToCreateNeedsNoCopy) {
  BeginNarrowly({});
  relay().Stop();
  CreateNumbers("latest", 3);
  relay().options().flags.insert(relay().options().flags.end(), {"--include", "brt.latest"});
  relay().Start();
  relay().WaitUntilApplied();
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.latest"), "3");
}

TEST_F(RecopyTest, ANewTableWithRowsOnTheTargetIsLeftOrCopiedAsTheOperatorSays) {
  for (const bool recopies : {false, true}) {
    TearDown();
    SetUp();
    BeginNarrowly({"--snapshot"});
    RunAll(target().sql(), {"CREATE TABLE brt.big (id INT PRIMARY KEY, v INT)",
                            "INSERT INTO brt.big VALUES (1, 0)"});
    Restart({"--snapshot"});
    EXPECT_THAT(relay().WaitUntilStopped(), HasSubstr("has rows on the target already"));
    EXPECT_EQ(Apply({"recopy", "brt.typo"}).status, 1);
    relay().WaitUntilStopped();
    relay().Decide(recopies ? Arguments{"recopy", "brt.b*"} : Arguments{"resume"});
    OnSource({"UPDATE big SET v = 5 WHERE id = 1"});
    relay().WaitUntilApplied();
    EXPECT_EQ(OnTarget("SELECT CONCAT(COUNT(*), ' ', SUM(v)) FROM brt.big"),
              recopies ? "3000 5" : "1 5");
  }
}

TEST_F(RecopyTest, AShardThatIsIncludedAgainIsNotCopiedTwice) {
  OnSource({"CREATE TABLE s_1 (a INT)", "CREATE TABLE s_2 (a INT)", "CREATE TABLE s_3 (a INT)",
            "INSERT INTO s_1 VALUES (1)", "INSERT INTO s_2 VALUES (2)",
            "INSERT INTO s_3 VALUES (3)"});
  Serve({"--snapshot", "--exclude", "brt.s_3"},
        {.source_toml = "[[route]]\nfrom = 'brt.s_*'\nto = 'brt.s'\n"})
      .WaitUntilApplied();
  Restart({"--snapshot", "--exclude", "brt.s_2"});
  relay().WaitUntilApplied();
  Restart({"--snapshot"});
  EXPECT_THAT(relay().WaitUntilStopped(), HasSubstr("brt.s_2 is newly included, and has rows"));
  EXPECT_EQ(OnTarget("SELECT GROUP_CONCAT(a ORDER BY a) FROM brt.s"), "1,2,3");
}

TEST_F(RecopyTest, DdlBesideACopyNeitherStopsNorRestartsIt) {
  CreateNumbers("top", 5);
  CreateNumbers("big", 1500);
  CreateNumbers("small", 5);
  OnSource({"UPDATE small SET v = 1499",
            "ALTER TABLE big ADD FOREIGN KEY (v) REFERENCES top (id) ON DELETE CASCADE"});
  Serve({"--copy-rate", "600"}).WaitUntilApplied();
  CheckedOutput(Apply({"recopy", "brt.big"}));
  WaitUntilPartlyCopied("big", 0);
  OnSource({"UPDATE top SET v = 1", "CREATE INDEX by_v ON top (v)", "ALTER TABLE top ADD w INT",
            "ALTER TABLE small ADD FOREIGN KEY (v) REFERENCES big (id)"});
  EXPECT_TRUE(EndsEqual());
  EXPECT_THAT(relay().Log(), Not(HasSubstr("starts over")));
}

TEST_F(RecopyTest, ATableThatLacksAColumnIsMadeAnewOnceItIsDropped) {
  CreateNumbers("t", 3);
  Serve({}).WaitUntilApplied();
  Relay other(RelayOptions{
      .source = source().root().Url(),
      .flags = {"--target", target().root().Url(), "--name", "other", "--include", "brt_other.*"}});
  other.WaitForStatus("has applied everything", [this](const RelayStatus& status) {
    return status.applier.applied == source().Status();
  });
  CheckedOutput(Apply({"recopy", "brt.t"}));
  EXPECT_TRUE(EndsEqual());
  target().Execute("ALTER TABLE brt.t DROP v");
  EXPECT_THAT(Apply({"recopy", "brt.t"}).err, HasSubstr("Drop the table on the target"));
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t"), "3");
  target().Execute("DROP TABLE brt.t");
  CheckedOutput(Apply({"recopy", "brt.t"}));
  EXPECT_TRUE(EndsEqual());
}

TEST_F(RecopyTest, ARecopyIsRefusedWithoutTheSourceOrBeforeUntil) {
  CreateNumbers("t", 3);
  Serve({}).WaitUntilApplied();
  source().Kill();
  EXPECT_THAT(Apply({"recopy", "brt.t"}).err, HasSubstr("the source"));
  EXPECT_THAT(CheckedOutput(Apply({"pause"})), HasSubstr("paused at"));
  source().Start();
  CheckedOutput(Apply({"resume"}));
  relay().WaitUntilApplied();
  Restart({"--until", "2099-01-01"});
  EXPECT_THAT(Apply({"recopy", "brt.t"}).err, HasSubstr("ahead of the delay or until setting"));
  EXPECT_TRUE(EndsEqual());
}

TEST_F(RecopyTest, AChangedRouteStopsAtTheStart) {
  CreateNumbers("t", 5);
  Serve({"--snapshot"}).WaitUntilApplied();
  relay().Stop();
  relay().options().source_toml = "[[route]]\nfrom = 'brt.t'\nto = 'brt.moved'\n";
  relay().Start();
  EXPECT_THAT(relay().WaitUntilStopped(),
              HasSubstr("brt.t was routed to brt.t, and is now routed to brt.moved"));
  target().Execute("RENAME TABLE brt.t TO brt.moved");
  relay().Decide({"resume"});
  OnSource({"DELETE FROM t WHERE id = 1"});
  relay().WaitUntilApplied();
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.moved"), "4");
}

TEST_F(RecopyTest, ARecopyMendsATableWhileTheRestGoOn) {
  CreateNumbers("small", 5);
  CreateNumbers("big", 3000);
  Serve({"--copy-rate", "300"}).WaitUntilApplied();
  RunAll(target().sql(),
         {"DELETE FROM brt.big WHERE id < 50", "INSERT INTO brt.big VALUES (-1, 0)"});
  OnSource({"UPDATE big SET v = 2 WHERE id = 7"});
  relay().WaitUntilStopped();
  CheckedOutput(Apply({"recopy", "brt.big"}));
  ExpectRestGoesOnBeside("big");
  const Outcome cutover =
      RunBinrelay({"cutover", "--source", source().root().Url(), "--target", target().root().Url(),
                   "--name", target().checkpoint(), "--patience", "1s"});
  EXPECT_EQ(cutover.status, 1) << cutover.out;
  Restart({});
  EXPECT_TRUE(EndsEqual());
}

TEST_F(RecopyTest, WhatCannotBeCopiedAgainIsRefusedAndKeepsItsRows) {
  for (const char* table : {"s_1", "archive"}) CreateNumbers(table, 3);
  OnSource({"CREATE TABLE s_2 LIKE s_1"});
  Serve({}, {.source_toml = "[[route]]\nfrom = 'brt.s_*'\nto = 'brt.s'\n[[filter]]\nmatch = "
                            "'brt.archive'\nignore = ['delete']\n"})
      .WaitUntilApplied();
  for (const auto& [pattern, why] : {std::pair("brt.s_1", "other shards"),
                                     {"brt.a*", "a filter ignores its delete"},
                                     {"brt.none", "matches no table"}}) {
    const Outcome outcome = Apply({"recopy", pattern});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(why));
  }
  EXPECT_EQ(Apply({"recopy", "no-dot"}).status, 2);
  EXPECT_EQ(relay().Status().applier.state, "applying");
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.s, brt.archive"), "9");
}

TEST_F(RecopyTest, AnAccountThatCannotCopyEmptiesNothing) {
  CreateNumbers("t", 3);
  OnSource({"DROP USER IF EXISTS looker", "CREATE USER looker",
            "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO looker"});
  const Endpoint looker{.port = source().port(), .user = "looker", .password = ""};
  Serve({}, {.source_url = looker.Url()}).WaitUntilApplied();
  EXPECT_THAT(Apply({"recopy", "brt.t"}).err, HasSubstr("Grant LOCK TABLES"));
  EXPECT_TRUE(EndsEqual());
}

TEST_F(RecopyTest, DdlThatComputesValuesEndsEqualByACopy) {
  OnSource({"CREATE TABLE t (a INT)", "INSERT INTO t VALUES (3), (1), (2)",
            "DELETE FROM t WHERE a = 1", "ALTER TABLE t ADD id INT AUTO_INCREMENT PRIMARY KEY",
            "DELETE FROM t WHERE a = 3", "ALTER TABLE t ADD w INT", "RENAME TABLE t TO u",
            "INSERT INTO u (a) VALUES (9)"});
  EXPECT_THAT(Serve({}).WaitUntilStopped(), HasSubstr("binrelay apply recopy"));
  Restart({"--on-unfaithful-ddl", "recopy"});
  EXPECT_TRUE(EndsEqual());
  EXPECT_THAT(relay().Log(), HasSubstr("copying brt.t again"));
}

// The model knows nothing of tables that were there before the applier.
TEST_F(RecopyTest, AParentFromBeforeTheStartTakesItsChildrenAlong) {
  CreateNumbers("parent", 600);
  OnSource(
      {"CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE "
       "CASCADE)",
       "INSERT INTO child SELECT id FROM parent"});
  Serve({"--copy-rate", "400"}).WaitUntilApplied();
  relay().Stop();
  target().Execute("DELETE FROM binrelay.source_schema");
  relay().Start();
  CheckedOutput(Apply({"recopy", "brt.parent"}));
  OnSource({"DELETE FROM parent WHERE id % 50 = 0"});
  EXPECT_TRUE(EndsEqual());
  EXPECT_THAT(relay().Log(),
              AllOf(HasSubstr("brt.child waits for the copy"), Not(HasSubstr("starts over"))));
}

struct Upheaval {
  Series source;
  const char* mode;
  const char* row_image;
};

class CopyUpheavalTest : public CopyTest, public testing::WithParamInterface<Upheaval> {
 protected:
  void Disturb(test::Random& random) {
    constexpr std::array kTables = {"users",    "orders", "items", "notes",
                                    "invoices", "words",  "log",   "old"};
    const std::string table = random.Pick(kTables);
    const std::uint64_t kind = random.Below(5);
    if (kind < 2) {
      relay().Kill();
      relay().Start();
    } else if (kind < 4) {
      Apply({"recopy", "brt." + table});
    } else {
      ErrorOf([&] {
        source().Execute(
            fmt::format("ALTER TABLE {} ADD c{} INT DEFAULT 1", table, random.Below(99)));
      });
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(random.Below(900)));
  }
};

// BINRELAY_COPY_SEEDS=N runs more seeds than one.
TEST_P(CopyUpheavalTest, EndsEqualUnderWritesKillsRecopiesAndDdl) {
  REQUIRE_SERIES(GetParam().source);
  constexpr int kUsers = 300;
  const char* const seeds = std::getenv("BINRELAY_COPY_SEEDS");
  for (std::uint64_t seed = 1; seed <= (seeds ? std::stoull(seeds) : 1) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    TearDown();
    Use(GetParam().source, DefaultSeries());
    CreateShop(source().sql(), kUsers);
    source().Execute(fmt::format("SET GLOBAL binlog_row_image = {}", GetParam().row_image));
    test::Random random(seed * 8 + static_cast<std::uint64_t>(GetParam().source));
    std::optional<ShopTraffic> traffic(std::in_place, source().root(), random.Next(), kUsers);
    Serve({"--snapshot", "--copy-rate", "1200"}, {.mode = GetParam().mode});
    for (int step = 0; step < 20; ++step) Disturb(random);
    relay().WaitForStatus("has ended its copies under writes", [](const RelayStatus& status) {
      return status.applier.state == "stopped" ||
             (status.applier.state == "applying" && status.applier.copy_phase.empty());
    });
    traffic.reset();
    EXPECT_TRUE(EndsEqual()) << relay().Log();
  }
}

INSTANTIATE_TEST_SUITE_P(, CopyUpheavalTest,
                         testing::Values(Upheaval{Series::kMySql84, "causal", "FULL"},
                                         Upheaval{Series::kMySql57, "ordered", "MINIMAL"},
                                         Upheaval{Series::kMariaDb, "ordered", "FULL"}),
                         [](const auto& each) { return std::to_string(each.index); });

}  // namespace
}  // namespace binrelay::harness
