// Exactly once, wherever the relay is killed or its connections to the target are cut.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <future>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/apply/waiting.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/os/wait.h"
#include "tests/support/random.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

// Without TLS, so that a count of bytes means the protocol's own.
std::string UrlThrough(const CuttingProxy& proxy) {
  return Endpoint{.port = proxy.port(), .user = "root", .password = ""}.Url("ssl-mode=DISABLED");
}

// Repeats a step on a connection and thread of its own.
class Repeater {
 public:
  Repeater(const Endpoint& server, std::function<void(Client&)> step)
      : done_(std::async(std::launch::async, [this, server, step = std::move(step)] {
          for (Client client(server); !is_stopping_; ++steps_) step(client);
        })) {}
  ~Repeater() { is_stopping_ = true; }

  // Returns how many steps it made.
  int Stop() {
    is_stopping_ = true;
    done_.get();
    return steps_;
  }

 private:
  std::atomic<bool> is_stopping_ = false;
  int steps_ = 0;
  std::future<void> done_;
};

class ApplyTransfersTest : public ModeTest {
 protected:
  void OpenAccounts(Migration& migration) {
    OnSource({"CREATE TABLE accounts (id INT PRIMARY KEY, balance INT NOT NULL)",
              "CREATE TABLE log (payer INT, amount INT)",
              "INSERT INTO accounts SELECT a.n * 100 + b.n * 10 + c.n, 100 FROM " + Digits("a") +
                  ", " + Digits("b") + ", " + Digits("c")});
    migration.WaitUntilApplied();
    reader_.emplace(target().root(), [](Client& client) {
      ASSERT_EQ(client.Value("SELECT SUM(balance) FROM brt.accounts"), "100000");
      usleep(5000);  // Leaves the processor to the others.
    });
  }

  void Transfer(int count) {
    for (int i = 0; i < count; ++i) {
      const auto payer = random_.Below(1000);
      const auto payee = random_.Below(1000);
      const auto amount = random_.Between(1, 3);
      const auto add = [amount](char sign, std::uint64_t id) {
        return fmt::format("UPDATE accounts SET balance = balance {} {} WHERE id = {}", sign,
                           amount, id);
      };
      OnSource({"BEGIN", add('-', payer),
                fmt::format("INSERT INTO log VALUES ({}, {})", payer % 5, amount), add('+', payee),
                "COMMIT"});
    }
  }

  void ExpectBalanced(Migration& migration) {
    EXPECT_TRUE(migration.Converges());
    EXPECT_TRUE(migration.NeverFellBack());
    EXPECT_GT(reader_->Stop(), 0);
  }

  test::Random& random() { return random_; }

 private:
  static std::string Digits(const std::string& alias) {
    std::string select = "(SELECT 0 AS n";
    for (int n = 1; n < 10; ++n) select += fmt::format(" UNION SELECT {}", n);
    return select + ") " + alias;
  }

  test::Random random_{1};
  std::optional<Repeater> reader_;
};
INSTANTIATE_FOR_BOTH_MODES(ApplyTransfersTest);

TEST_P(ApplyTransfersTest, KillsAndChangesOfModeLoseAndRepeatNothing) {
  Migration migration(world(), {.mode = GetParam()});
  OpenAccounts(migration);
  const Arguments flags = migration.options().flags;
  for (int kill = 0; kill < 9; ++kill) {
    Transfer(static_cast<int>(random().Between(5, 40)));
    migration.Kill();
    Transfer(60);  // A backlog, so that rounds have many transactions.
    Arguments& next = migration.options().flags;
    next = Concat(flags, {"--workers", std::to_string(random().Between(2, 6))});
    if (kill % 3 == 2) {
      *std::ranges::find(next, GetParam()) =
          GetParam() == std::string("causal") ? "ordered" : "causal";
    }
    migration.Start();
    migration.WaitForStatus("is applying", [](const RelayStatus& status) {
      return status.applier.state == "applying";
    });
  }
  ExpectBalanced(migration);
}

TEST_P(ApplyTransfersTest, CutsAtRandomBytesLoseAndRepeatNothing) {
  SKIP_ON_TIDB("the proxy reaches only this machine");
  CuttingProxy proxy(target().root().port);
  Migration migration(
      world(), {.mode = GetParam(), .flags = {"--workers", "4"}, .target_url = UrlThrough(proxy)});
  OpenAccounts(migration);
  for (int cut = 0; cut < 16; ++cut) {
    const bool is_request = cut % 2 == 0;
    proxy.Stall();
    proxy.CutAfter(is_request ? Direction::kToServer : Direction::kToClient,
                   random().Below(is_request ? 5000 : 700));
    Transfer(30);
    proxy.Resume();
    while (proxy.faults() == cut) Transfer(3);
    migration.WaitUntilApplied();
  }
  ExpectBalanced(migration);
}

// A lock on its row holds one lane back while the others commit.
TEST_P(ApplyTransfersTest, WhatOtherLanesCommittedIsNotRepeatedAfterAKill) {
  Migration migration(world(), {.mode = "causal"});
  OpenAccounts(migration);
  migration.Stop();
  OnSource({"UPDATE accounts SET balance = balance + IF(id = 0, 1, -1) WHERE id < 2"});
  Transfer(50);
  {
    Relay& relay = migration;  // First only the store catches up, so that all is one round.
    const Arguments flags = std::exchange(relay.options().flags, {"--name", target().checkpoint()});
    relay.Start();
    relay.WaitUntilCaughtUp(source());
    relay.Stop();
    relay.options().flags = flags;
  }
  Client blocker(target().root());
  RunAll(blocker, {"BEGIN", "SELECT * FROM brt.accounts WHERE id = 0 FOR UPDATE"});
  migration.Start();
  WaitUntil("some lanes have committed",
            [] { return target().sql().Value("SELECT COUNT(*) FROM brt.log") != "0"; });
  migration.Kill();
  blocker.Execute("ROLLBACK");

  Arguments& flags = migration.options().flags;
  *std::ranges::find(flags, "causal") = GetParam();
  flags = Concat(flags, {"--workers", "3"});
  migration.Start();
  ExpectBalanced(migration);
}

class ApplyCrashTest : public ApplyTest {
 protected:
  static void CreateTables() {
    OnSource({"CREATE TABLE a (id INT PRIMARY KEY, x INT, y INT)", "CREATE TABLE b LIKE a",
              ("CREATE TABLE p (id INT PRIMARY KEY, x INT, y INT) PARTITION BY RANGE (id) "
               "(PARTITION p0 VALUES LESS THAN (100), PARTITION p1 VALUES LESS THAN MAXVALUE)"),
              "INSERT INTO a VALUES (1, 2, 3)", "INSERT INTO b VALUES (4, 5, 6)",
              "INSERT INTO p VALUES (7, 8, 9), (107, 8, 9)"});
  }

  // Runs the statements undisturbed to count their bytes, and then with cuts spread over those.
  static void CutThroughout(const std::vector<std::string>& statements) {
    SKIP_ON_TIDB("the proxy reaches only this machine");
    constexpr std::uint64_t kCuts = 7;
    CuttingProxy proxy(target().root().port);
    CreateTables();
    Migration migration(world(), {.target_url = UrlThrough(proxy)});
    migration.WaitUntilApplied();
    for (const Direction direction : {Direction::kToServer, Direction::kToClient}) {
      const std::uint64_t before = proxy.forwarded(direction);
      OnSource(statements);
      migration.WaitUntilApplied();
      const std::uint64_t bytes = proxy.forwarded(direction) - before;
      for (std::uint64_t cut = 1; cut <= kCuts; ++cut) {
        // Replies are large until the statement runs, and small from then on.
        proxy.CutAfter(direction, direction == Direction::kToServer
                                      ? bytes * cut / (kCuts + 1)
                                      : bytes - std::min(bytes, cut * 45));
        OnSource(statements);
        ASSERT_TRUE(migration.Converges()) << "after cut " << cut;
      }
    }
    EXPECT_GE(proxy.faults(), kCuts);
  }

  static std::pair<Client, std::string> HoldUp(const std::string& table, const std::string& ddl) {
    return HoldUpDdl(source(), target(), table, ddl);
  }

  static void Log(int number) { OnSource({fmt::format("INSERT INTO log VALUES ({})", number)}); }

  static constexpr const char* kSwap = "RENAME TABLE a TO t, b TO a, t TO b";
  static constexpr const char* kExchange = "ALTER TABLE p EXCHANGE PARTITION p0 WITH TABLE a";
  static constexpr const char* kTrade = "ALTER TABLE a CHANGE y x INT AFTER id, CHANGE x y INT";
};

TEST_F(ApplyCrashTest, LikeTablesAreSwappedOnce) { CutThroughout({kSwap}); }
TEST_F(ApplyCrashTest, APartitionIsExchangedOnce) { CutThroughout({kExchange}); }
TEST_F(ApplyCrashTest, ColumnsTradeNamesOnce) { CutThroughout({kTrade}); }

TEST_F(ApplyCrashTest, CreateSelectFillsItsTableOnce) {
  CutThroughout({"DROP TABLE IF EXISTS c", "CREATE TABLE c SELECT x, y FROM p"});
}

TEST_F(ApplyCrashTest, DdlThatEndsUnfinishedWithItsSessionIsRunAgain) {
  SKIP_ON_TIDB("its sessions do not show a wait for a metadata lock");
  CreateTables();
  OnSource({"CREATE VIEW v AS SELECT id FROM a"});
  Migration migration(world());
  migration.WaitUntilApplied();
  for (const char* ddl : {"ALTER VIEW v AS SELECT id AS k FROM a", kSwap, kExchange, kTrade,
                          "ALTER TABLE a ADD z INT", "TRUNCATE a"}) {
    auto [blocker, session] = HoldUp("v", ddl);
    migration.Kill();
    ErrorOf([id = session] { OnTarget({"KILL " + id}); });  // It may have ended by itself.
    blocker.Execute("COMMIT");
    migration.Start();
    ASSERT_TRUE(migration.Converges()) << ddl;
  }
}

TEST_F(ApplyCrashTest, ALongAlterThatOutlivesTheRelayIsWaitedFor) {
  SKIP_ON_TIDB("the proxy reaches only this machine");
  OnSource({"CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)"});
  CuttingProxy proxy(target().root().port);
  Migration migration(world(), {.target_url = UrlThrough(proxy)});
  migration.WaitUntilApplied();
  Client blocker = HoldUp("t", "ALTER TABLE t ADD n INT DEFAULT 5, ALGORITHM = COPY").first;
  OnSource({"INSERT INTO t VALUES (1, 6)"});

  proxy.Stall();  // So the target does not learn that its client has died.
  migration.Kill();
  Arguments& flags = migration.options().flags;
  *std::ranges::find(flags, UrlThrough(proxy)) = target().root().Url();
  migration.Start();
  migration.WaitForStatus("waits for the old session", [](const RelayStatus& status) {
    return status.applier.error.find("DDL that is still running") != std::string::npos;
  });
  blocker.Execute("COMMIT");
  WaitUntil("the ALTER has ended",
            [] { return target().sql().Query("SHOW COLUMNS FROM brt.t").size() == 2; });
  proxy.Resume();
  EXPECT_TRUE(migration.Converges());
}

TEST_F(ApplyCrashTest, ASecondApplierWaitsAndThenTakesOver) {
  OnSource({"CREATE TABLE log (n INT)"});
  Migration first(world());
  first.WaitUntilApplied();
  Migration second(world(), {.mode = "causal"});
  const RelayStatus waiting = second.WaitForStatus("has met the first", [](const auto& status) {
    return status.applier.error.find("a second applier") != std::string::npos;
  });
  EXPECT_EQ(waiting.applier.state, "connecting");
  Log(1);
  EXPECT_TRUE(first.Converges());
  Log(2);
  first.Kill();
  Log(3);
  EXPECT_TRUE(second.Converges());
}

TEST_F(ApplyCrashTest, AnApplierThatLostItsLockUnawaresCommitsNothingAndStops) {
  OnSource({"CREATE TABLE log (n INT)"});
  Log(1);
  Migration first(world());
  first.WaitUntilApplied();
  first.process().Signal(SIGSTOP);
  // Of its sessions, only the one with the lock has run DDL and so has a database.
  OnTarget({"KILL " + target().sql().Value(
                          "SELECT id FROM information_schema.processlist WHERE db = 'brt'")});
  Migration second(world());
  Log(2);
  second.WaitUntilApplied();
  first.process().Signal(SIGCONT);
  // It finds out through whichever session it uses first.
  const RelayStatus status = first.WaitForStatus("has found out", [](const RelayStatus& now) {
    return now.applier.state == "stopped" ||
           now.applier.error.find("a second applier") != std::string::npos;
  });
  EXPECT_NE(status.applier.applied, source().Status());
  EXPECT_TRUE(second.Converges());
}

TEST_F(ApplyCrashTest, AnApplierWhoseCheckpointHasANewOwnerStops) {
  OnSource({"CREATE TABLE log (n INT)"});
  Migration migration(world());
  migration.WaitUntilApplied();
  OnTarget(
      {"UPDATE binrelay.checkpoint SET owner = 1 WHERE name = '" + target().checkpoint() + "'"});
  Log(1);
  EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("another applier has taken over"));
  EXPECT_EQ(target().sql().Value("SELECT COUNT(*) FROM brt.log"), "0");
  migration.Decide({"resume"});
  EXPECT_TRUE(migration.Converges());
}

// With a second source or a route, DDL takes another way through the applier.
class ApplyCrashAndNewRulesTest : public ApplyCrashTest {
 protected:
  void SetUp() override {
    ApplyCrashTest::SetUp();
    SKIP_ON_TIDB("the proxy reaches only this machine");
  }

  // Starts anew with `before` in the configuration. The target runs `ddl`, but the relay dies
  // before it can know. After `meanwhile` on the target, the relay goes on with `after`.
  static void Interrupt(const std::string& before, const std::string& ddl, const std::string& after,
                        const std::string& meanwhile = "DO 0") {
    world().Reset();
    CreateTables();
    OnSource({"CREATE VIEW v AS SELECT id FROM a"});
    CuttingProxy proxy(target().root().port);
    Relay relay({.source = source().endpoint().Url(),
                 .flags = {"--target", UrlThrough(proxy)},
                 .toml = "loops = 1",
                 .source_toml = before});
    WaitForApplier(relay, source());
    auto [blocker, session] = HoldUp("v", ddl);
    proxy.Stall();
    relay.Kill();
    blocker.Execute("COMMIT");
    WaitUntil("the statement has ended", [id = session] {
      return target().sql().Value("SELECT command FROM information_schema.processlist WHERE id = " +
                                  id) == "Sleep";
    });
    proxy.CutAll();
    proxy.Resume();
    OnTarget({meanwhile});
    relay.options().source_toml = after;
    relay.Start();
    WaitForApplier(relay, source());
  }

  std::string SecondSource() const {
    return fmt::format("[[source]]\nname = 'second'\nurl = '{}'\nlisten = '{}'",
                       Endpoint{no_source_.number()}.Url(), listen_.address());
  }

 private:
  Port no_source_, listen_;
};

TEST_F(ApplyCrashAndNewRulesTest, DdlThatHasRunIsNotRepeated) {
  const std::string none, route = "[[route]]\nfrom = 'x.y'\nto = 'x.z'";
  for (const auto& [before, after] :
       {std::pair(none, route), {route, none}, {none, SecondSource()}, {SecondSource(), none}}) {
    for (const char* ddl : {kSwap, kTrade, "ALTER TABLE a ADD KEY (x)"}) {
      SCOPED_TRACE(fmt::format("{} from {} to {}", ddl, before, after));
      Interrupt(before, ddl, after);
      for (const char* query : {"SELECT * FROM brt.a", "SHOW CREATE TABLE brt.a"})
        EXPECT_EQ(target().sql().Query(query), source().sql().Query(query));
    }
  }
}

// Undoing it on the target leaves what a statement that never ran leaves.
TEST_F(ApplyCrashAndNewRulesTest, AnAlterThatHasNotRunHeedsANewSource) {
  Interrupt("", "ALTER TABLE a DROP y", SecondSource(), "ALTER TABLE brt.a ADD y INT");
  EXPECT_EQ(target().sql().Query("SHOW COLUMNS FROM brt.a").size(), 3U);
}

TEST_F(ApplyCrashAndNewRulesTest, ATruncateThatHasRunSparesTheRowsOfANewSource) {
  Interrupt("", "TRUNCATE a", SecondSource(), "INSERT INTO brt.a VALUES (9, 9, 9)");
  EXPECT_EQ(target().sql().Value("SELECT SUM(id) FROM brt.a"), "9");
}

}  // namespace
}  // namespace binrelay::harness
