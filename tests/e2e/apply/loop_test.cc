// Appliers that feed each other: no change goes back to a server that it has been on.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/mysql/contents.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

// Waits until every applier has applied all of its source, while no binlog moves.
void AwaitRest(const std::vector<Migration*>& appliers, const std::vector<TargetServer*>& servers) {
  const auto ends = [&servers] {
    std::vector<BinlogStatus> all;
    all.reserve(servers.size());
    for (TargetServer* server : servers) all.push_back(server->server().Status());
    return all;
  };
  WaitUntil("the binlogs come to rest", [&] {
    const std::vector<BinlogStatus> before = ends();
    for (Migration* applier : appliers) applier->WaitUntilApplied();
    return ends() == before;
  });
}

testing::AssertionResult SameUserTables(TargetServer& one, TargetServer& other) {
  const auto is_users = [](const std::string& name) { return name != "binrelay"; };
  return SameContents(ReadContents(one.root(), is_users), ReadContents(other.root(), is_users));
}

std::string RowsOf(TargetServer& server, const std::string& table = "brt.t") {
  return server.sql().Value("SELECT GROUP_CONCAT(a ORDER BY a) FROM " + table);
}

// Appliers from `a` to `b` and back, with the table brt.t, which has no key.
struct TwoWay {
  TwoWay(TargetServer& first, TargetServer& second, const MigrationOptions& options = {})
      : a(first), b(second), forth(a.server(), b, options), back(b.server(), a, options) {
    RunAll(a.sql(), {"CREATE DATABASE brt", "CREATE TABLE brt.t (a INT)"});
    Rest();
  }

  void Rest() { AwaitRest({&forth, &back}, {&a, &b}); }

  TargetServer& a;
  TargetServer& b;
  Migration forth;
  Migration back;
};

Outcome Compare(const std::string& command, TargetServer& source, TargetServer& target,
                const Arguments& flags = {}) {
  return RunBinrelay(Concat({command, "--source", source.server().endpoint().Url(), "--target",
                             target.root().Url(), "--name", target.checkpoint()},
                            flags));
}

// Each binlog ends with the other applier's last save, which no checkpoint covers.
void ExpectCutoverToFinish(TwoWay& pair) {
  pair.a.Execute("CREATE TABLE brt.ids (id INT PRIMARY KEY AUTO_INCREMENT) AUTO_INCREMENT = 50");
  pair.Rest();
  EXPECT_THAT(CheckedOutput(Compare("cutover", pair.a, pair.b)), testing::HasSubstr("is 50"));
  pair.Rest();
  EXPECT_THAT(CheckedOutput(Compare("cutover", pair.b, pair.a)), testing::HasSubstr("is 50"));
  pair.Rest();

  pair.forth.Stop();
  pair.a.Execute("INSERT INTO brt.ids VALUES (1)");
  EXPECT_THAT(Compare("cutover", pair.a, pair.b, {"--patience", "100ms"}).err,
              testing::HasSubstr("stays at"));
  pair.forth.Start();
  pair.Rest();

  pair.back.Stop();
  pair.b.Execute("SET sql_log_bin = 0");
  pair.b.Execute("DELETE FROM brt.ids");
  EXPECT_THAT(Compare("diff", pair.a, pair.b).out,
              testing::AllOf(testing::HasSubstr("differences: 1\n"),
                             testing::Not(testing::HasSubstr("has not applied yet"))));
}

struct LoopSetting {
  std::string name;
  Series series;
  std::string mode;
  Arguments options;

  friend std::ostream& operator<<(std::ostream& out, const LoopSetting& setting) {
    return out << setting.name;
  }
};

class TwoWaySettingsTest : public testing::TestWithParam<LoopSetting> {
 protected:
  void SetUp() override {
    SKIP_ON_TIDB("it writes no binlog");
    REQUIRE_SERIES(GetParam().series);
  }
};

INSTANTIATE_TEST_SUITE_P(
    , TwoWaySettingsTest,
    testing::Values(
        LoopSetting{"mysql57_no_gtids", Series::kMySql57, "ordered", {"--gtid-mode=OFF"}},
        LoopSetting{"mysql84_minimal_compressed",
                    Series::kMySql84,
                    "causal",
                    {"--binlog-row-image=MINIMAL", "--binlog-transaction-compression=ON"}},
        LoopSetting{"mariadb_minimal_same_ids",
                    Series::kMariaDb,
                    "causal",
                    {"--binlog-row-image=MINIMAL", "--log-bin-compress=ON",
                     "--log-bin-compress-min-len=10", "--server-id=1"}}),
    testing::PrintToStringParamName());

TEST_P(TwoWaySettingsTest, RowsAndDdlCrossOnce) {
  TargetServer a(GetParam().series, GetParam().options);
  TargetServer b(GetParam().series, GetParam().options);
  TwoWay pair(a, b, {.mode = GetParam().mode});
  for (int i = 1; i <= 3; ++i) {
    a.Execute(fmt::format("INSERT INTO brt.t VALUES ({})", i));
    b.Execute(fmt::format("INSERT INTO brt.t VALUES ({})", 10 + i));
    pair.Rest();
  }
  EXPECT_EQ(RowsOf(a), "1,2,3,11,12,13");

  // The INSERT is several times what the applier holds in memory.
  RunAll(a.sql(),
         {"USE brt", "CREATE TABLE big (a INT, s TEXT)", "CREATE VIEW v AS SELECT a FROM t",
          "INSERT INTO big SELECT n, REPEAT('x', 3000) FROM (" + SelectNumbers(3) + ") n",
          "CREATE TABLE gone (a INT)", "DROP TABLE gone", "CREATE TABLE u (a INT)",
          "RENAME TABLE u TO w, t TO u, w TO t"});
  pair.Rest();
  RunAll(b.sql(), {"ALTER TABLE brt.t ADD b INT", "INSERT INTO brt.t VALUES (7, 7)"});
  pair.Rest();
  EXPECT_EQ(a.sql().Value("SELECT COUNT(*) FROM brt.big"), "1000");
  EXPECT_EQ(RowsOf(a), "7");
  EXPECT_TRUE(SameUserTables(a, b));
  EXPECT_EQ(pair.back.Status().applier.skipped["from the target"], 12U);
  EXPECT_EQ(pair.forth.Status().applier.skipped["from the target"], 5U);
  EXPECT_TRUE(pair.forth.NeverFellBack());
  ExpectCutoverToFinish(pair);
}

struct ThreeServers {
  TargetServer a;
  TargetServer b;
  TargetServer c;
};

class LoopTest : public SharedTest<ThreeServers> {
 protected:
  void SetUp() override {
    SKIP_ON_TIDB("it writes no binlog");
    REQUIRE_SERIES(Series::kMySql84);
    for (TargetServer* server : {&a(), &b(), &c()}) {
      ResetSource(server->server());
      RunAll(server->sql(), {"DROP DATABASE brt", "RESET BINARY LOGS AND GTIDS"});
    }
  }

  static TargetServer& a() { return world().a; }
  static TargetServer& b() { return world().b; }
  static TargetServer& c() { return world().c; }

  // Has the applier's ALTER of brt.t wait on `b`, until `holder` ends its transaction. Returns the
  // id of the applier's connection.
  static std::uint64_t BlockAlter(Client& holder) {
    RunAll(holder, {"BEGIN", "SELECT * FROM brt.t"});
    a().Execute("ALTER TABLE brt.t ADD b INT");
    std::vector<Client::Row> waiting;
    WaitUntil("the ALTER waits", [&waiting] {
      waiting = b().sql().Query(
          "SELECT id AS id FROM information_schema.processlist WHERE state LIKE '%metadata lock'");
      return !waiting.empty();
    });
    return std::stoull(waiting[0].at("id"));
  }
};

TEST_F(LoopTest, AChainDeliversAllAndARingDeliversOnce) {
  Migration ab(a().server(), b());
  Migration bc(b().server(), c());
  RunAll(a().sql(), {"CREATE DATABASE brt", "CREATE TABLE brt.t (a INT)"});
  AwaitRest({&ab, &bc}, {&a(), &b(), &c()});

  // One batch to `c` then has rows of both servers.
  bc.Stop();
  for (int i = 1; i <= 3; ++i) {
    a().Execute(fmt::format("INSERT INTO brt.t VALUES ({})", i));
    ab.WaitUntilApplied();
    b().Execute(fmt::format("INSERT INTO brt.t VALUES ({})", 10 + i));
  }
  bc.Start();
  bc.WaitUntilApplied();
  EXPECT_EQ(RowsOf(c()), "1,2,3,11,12,13");

  Migration ca(c().server(), a());
  RunAll(c().sql(), {"INSERT INTO brt.t VALUES (21)", "CREATE TABLE brt.u (a INT)"});
  AwaitRest({&ab, &bc, &ca}, {&a(), &b(), &c()});
  EXPECT_EQ(RowsOf(a()), "1,2,3,11,12,13,21");
  EXPECT_TRUE(SameUserTables(a(), b()));
  EXPECT_TRUE(SameUserTables(a(), c()));
}

TEST_F(LoopTest, KillsOfEitherApplierRepeatNothing) {
  TwoWay pair(a(), b(), {.mode = "causal"});
  for (int turn = 0; turn < 8; ++turn) {
    for (int i = 0; i < 20; ++i) {
      for (TargetServer* server : {&a(), &b()}) server->Execute("INSERT INTO brt.t VALUES (1)");
    }
    (turn % 4 < 2 ? a() : b()).Execute(fmt::format("CREATE TABLE brt.t{} (a INT)", turn));
    Migration& victim = turn % 2 == 0 ? pair.forth : pair.back;
    victim.Kill();
    victim.Start();
  }
  pair.Rest();
  EXPECT_EQ(a().sql().Value("SELECT COUNT(*) FROM brt.t"), "320");
  EXPECT_TRUE(SameUserTables(a(), b()));
}

TEST_F(LoopTest, DdlIsKnownAfterARestartBetweenItsMarkAndItself) {
  TwoWay pair(a(), b());
  Client holder(b().root());
  BlockAlter(holder);
  RunAll(b().sql(), {"CREATE TABLE brt.u (a INT)", "INSERT INTO brt.u VALUES (1)"});
  pair.back.WaitUntilApplied();
  EXPECT_EQ(RowsOf(a(), "brt.u"), "1");
  pair.back.Kill();
  pair.back.Start();
  holder.Execute("COMMIT");
  pair.Rest();
  EXPECT_TRUE(SameUserTables(a(), b()));
}

TEST_F(LoopTest, AUserWhoGetsADeadAppliersConnectionIdIsNotTakenForIt) {
  for (int i = 0; i < 50; ++i) Client(b().root()).Ping();  // Past the ids that a start uses.
  TwoWay pair(a(), b());
  Client holder(b().root());
  const std::uint64_t id = BlockAlter(holder);
  pair.back.WaitUntilApplied();
  pair.forth.Kill();
  pair.back.Stop();
  b().server().Kill();
  b().server().Start();

  Client user(b().root());
  while (user.ConnectionId() < id) user = Client(b().root());
  ASSERT_EQ(user.ConnectionId(), id);
  RunAll(user, {"CREATE TABLE brt.u (a INT)", "INSERT INTO brt.u VALUES (1)"});
  pair.back.Start();
  pair.back.WaitUntilApplied();
  EXPECT_EQ(RowsOf(a(), "brt.u"), "1");
}

TEST_F(LoopTest, ThePartsOfASplitTransactionStay) {
  b().Execute("SET GLOBAL max_binlog_cache_size = 262144");
  TwoWay pair(a(), b(), {.flags = {"--split-transactions"}});
  RunAll(a().sql(),
         {"CREATE TABLE brt.big (a INT, s TEXT)",
          "INSERT INTO brt.big SELECT n, REPEAT('x', 900) FROM (" + SelectNumbers(3) + ") n"});
  pair.Rest();
  b().Execute("SET GLOBAL max_binlog_cache_size = DEFAULT");
  EXPECT_THAT(pair.forth.Log(), testing::HasSubstr("splitting the transaction"));
  EXPECT_EQ(a().sql().Value("SELECT COUNT(*) FROM brt.big"), "1000");
  EXPECT_TRUE(SameUserTables(a(), b()));
}

TEST_F(LoopTest, ASnapshotGoesOnDownAChainAndNotBack) {
  RunAll(a().sql(),
         {"CREATE DATABASE brt", "CREATE TABLE brt.t (a INT)", "INSERT INTO brt.t VALUES (1), (2)",
          "CREATE VIEW brt.v AS SELECT a FROM brt.t"});
  Migration ab(a().server(), b(), {.flags = {"--snapshot"}, .source_url = a().root().Url()});
  ab.WaitUntilApplied();
  Migration ba(b().server(), a());
  Migration bc(b().server(), c());
  AwaitRest({&ab, &ba, &bc}, {&a(), &b(), &c()});
  EXPECT_EQ(RowsOf(a()), "1,2");
  EXPECT_EQ(RowsOf(c(), "brt.v"), "1,2");
}

TEST_F(LoopTest, ALoadDoesNotGoBack) {
  const TempDir dump;
  WriteFile(dump / "metadata",
            "Started dump at: 2024-01-01 00:00:00\nSHOW MASTER STATUS:\n\tLog: binlog.000001\n"
            "\tPos: 4\n\tGTID:\n\nFinished dump at: 2024-01-01 00:00:01\n");
  WriteFile(dump / "brt-schema-create.sql", "CREATE DATABASE `brt`;\n");
  WriteFile(dump / "brt.t-schema.sql", "CREATE TABLE `t` (`a` int);\n");
  WriteFile(dump / "brt.t.00000.sql", "INSERT INTO `t` VALUES (1),(2);\n");
  RunAll(a().sql(), {"CREATE DATABASE brt", "CREATE TABLE brt.t (a INT)",
                     "INSERT INTO brt.t VALUES (1), (2)"});
  const TempDir folder;
  WriteFile(folder / "binrelay.toml", fmt::format("[[source]]\nurl = '{}'\n[target]\nurl = '{}'\n",
                                                  a().root().Url(), b().root().Url()));
  CheckedOutput(RunBinrelay({"load", "--dump", dump.path(), "--config", folder / "binrelay.toml"}));
  EXPECT_EQ(RowsOf(b()), "1,2");
  Migration back(b().server(), a());
  back.WaitUntilApplied();
  EXPECT_EQ(RowsOf(a()), "1,2");
}

TEST_F(LoopTest, AnApplierThatWritesNoMarksIsKnownByItsCheckpoint) {
  TwoWay pair(a(), b());
  pair.forth.Stop();
  // The first release's statements, for a row and then for DDL.
  const std::string save = "UPDATE binrelay.checkpoint SET ";
  RunAll(b().sql(),
         {"BEGIN", "INSERT INTO brt.t VALUES (1)", save + "round = round + 1", "COMMIT",
          save + "ddl_evidence = 'e'", "CREATE TABLE brt.u (a INT)", save + "ddl_evidence = ''"});
  b().Execute("INSERT INTO brt.t VALUES (2)");
  pair.back.WaitUntilApplied();
  EXPECT_EQ(RowsOf(a()), "2");
  EXPECT_THAT(a().sql().Query("SHOW TABLES FROM brt LIKE 'u'"), testing::IsEmpty());
}

}  // namespace
}  // namespace binrelay::harness
