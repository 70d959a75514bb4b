// A migration whose second source comes and goes.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <stdexcept>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/apply/waiting.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

struct TwoSources {
  Servers servers;
  Server second;
};

class ChangingSourcesTest : public SharedTest<TwoSources> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(DefaultSeries());
    SKIP_ON_SHARED_TIDB("the state of its shards would stay behind");
    ResetSource(second());
    world().servers.Reset();
    relay_.emplace(RelayOptions{.source = first().root().Url(),
                                .flags = {"--target", target().root().Url()},
                                .toml = "loops = 1"});
  }

  static Server& first() { return world().servers.source; }
  static Server& second() { return world().second; }
  static TargetServer& target() { return world().servers.target; }
  static std::string FromTarget(const std::string& sql) { return target().sql().Value(sql); }
  Relay& relay() { return relay_.value(); }

  void AddSecond() {
    Restart(fmt::format("[[source]]\nname = 'second'\nurl = '{}'\nlisten = '{}'",
                        second().root().Url(), port_.address()));
  }
  void RemoveSecond() { Restart(""); }

  // Runs the statements on a source, and waits until they are applied.
  void Apply(Server& source, const std::vector<std::string>& statements) {
    RunAll(source.sql(), statements);
    WaitForApplier(relay(), source, &source == &first() ? 0 : 1);
  }

 private:
  void Restart(const std::string& more_sources) {
    relay().Stop();
    relay().options().source_toml = more_sources;
    relay().Start();
  }

  Port port_;
  std::optional<Relay> relay_;
};

TEST_F(ChangingSourcesTest, DdlOfTheTimeAloneCountsWhenTheOtherComesBack) {
  AddSecond();
  Apply(first(), {"CREATE TABLE t (id INT PRIMARY KEY)"});
  RemoveSecond();
  Apply(first(), {"ALTER TABLE t ADD z INT", "INSERT INTO t VALUES (1, 2)"});
  AddSecond();
  Apply(second(), {"CREATE TABLE t (id INT PRIMARY KEY, z INT)", "INSERT INTO t VALUES (3, 4)"});
  EXPECT_EQ(FromTarget("SELECT SUM(id * z) FROM brt.t"), "14");
  for (Server* source : {&first(), &second()}) Apply(*source, {"DROP TABLE t"});
  EXPECT_EQ(target().sql().Query("SHOW TABLES FROM brt").size(), 0U);
}

TEST_F(ChangingSourcesTest, ANewShardsChangeStopsOnlyIfItWouldRoundAnEarlierRow) {
  Apply(first(),
        {"CREATE TABLE t (id INT PRIMARY KEY, p DECIMAL(12,4), n DECIMAL(20,4), d DATETIME(6), e "
         "DATETIME(6))",
         "INSERT INTO t VALUES (1, 1.2345, 1.5, '2020-01-02 03:04:05.678901', '2020-01-02')"});
  AddSecond();
  Apply(second(),
        {"CREATE TABLE t (id INT PRIMARY KEY, p DECIMAL(10,2), n INT, d DATETIME, e DATETIME)",
         "ALTER TABLE t MODIFY e DATETIME(3)"});
  for (const char* change : {"p DECIMAL(11,3)", "n BIGINT", "d DATETIME COMMENT 'made'"}) {
    EXPECT_THAT(
        [&] { Apply(second(), {std::string("ALTER TABLE t MODIFY ") + change}); },
        testing::ThrowsMessage<std::runtime_error>(HasSubstr("would round other rows' values")));
    CheckedOutput(relay().Run("apply", {"skip", "--name", "second"}));
    relay().WaitForStatus("has skipped it", [&](const RelayStatus& /*first*/) {
      return relay().Status(1).applier.applied == second().Status();
    });
  }
  EXPECT_EQ(FromTarget("SELECT CONCAT_WS(' ', p, n, d, e) FROM brt.t"),
            "1.2345 1.5000 2020-01-02 03:04:05.678901 2020-01-02 00:00:00.000");
}

TEST_F(ChangingSourcesTest, AnAlterThatHasRunIsNotCheckedForRoundingAgain) {
  SKIP_ON_TIDB("its sessions do not show a wait for a metadata lock");
  Apply(first(), {"CREATE TABLE t (id INT PRIMARY KEY, p DECIMAL(12,4))"});
  AddSecond();
  Apply(second(), {"CREATE TABLE t (id INT PRIMARY KEY, p DECIMAL(10,2))"});
  auto [blocker, session] =
      HoldUpDdl(second(), target(), "t", "ALTER TABLE t CHANGE p q DECIMAL(11,3)");
  relay().Kill();
  ErrorOf([id = session] { target().Execute("KILL " + id); });  // It may have ended by itself.
  WaitUntil("the ALTER has gone", [] { return WaitingSession(target()) == "NULL"; });
  RunAll(blocker, {"COMMIT", "ALTER TABLE brt.t CHANGE p q DECIMAL(11,3)"});
  relay().Start();
  Apply(second(), {"INSERT INTO t VALUES (1, 1.125)"});
  EXPECT_EQ(FromTarget("SELECT q FROM brt.t"), "1.125");
}

TEST_F(ChangingSourcesTest, TheTablesOfARemovedSourceOutliveTheOthersDrops) {
  Apply(first(), {"CREATE TABLE older (id INT PRIMARY KEY)"});
  AddSecond();
  Apply(second(), {"CREATE TABLE b (id INT PRIMARY KEY)", "INSERT INTO b VALUES (7)"});
  RemoveSecond();
  Apply(first(),
        {"CREATE TABLE a (id INT PRIMARY KEY)", "DROP TABLE IF EXISTS b", "DROP DATABASE brt"});
  EXPECT_EQ(FromTarget("SELECT id FROM brt.b"), "7");
  EXPECT_EQ(target().sql().Query("SHOW TABLES FROM brt").size(), 1U);
}

TEST_F(ChangingSourcesTest, ATableThatNoOtherSourceHasJoinedIsItsOwnAgain) {
  Apply(first(), {"CREATE TABLE t (id INT PRIMARY KEY, old INT)", "CREATE TABLE u LIKE t"});
  AddSecond();
  Apply(first(), {"INSERT INTO t VALUES (1, 1)", "INSERT INTO u VALUES (1, 1)"});
  RemoveSecond();
  Apply(first(),
        {"TRUNCATE t", "ALTER TABLE t DROP old", "INSERT INTO t VALUES (2)", "DROP TABLE u"});
  EXPECT_EQ(target().sql().Query("SELECT * FROM brt.t"), first().sql().Query("SELECT * FROM t"));
  EXPECT_EQ(target().sql().Query("SHOW TABLES FROM brt").size(), 1U);
}

TEST_F(ChangingSourcesTest, ASourceThatIsRemovedDuringItsAlterIsNamedWithTheWayOut) {
  SKIP_ON_TIDB("its sessions do not show a wait for a metadata lock");
  AddSecond();
  for (Server* source : {&first(), &second()})
    Apply(*source, {"CREATE TABLE t (id INT PRIMARY KEY)"});
  Client blocker = HoldUpDdl(second(), target(), "t", "ALTER TABLE t ADD n INT").first;
  RemoveSecond();
  blocker.Execute("COMMIT");
  first().Execute("INSERT INTO t VALUES (1)");
  const RelayStatus waiting = relay().WaitForStatus(
      "waits for the table",
      [](const RelayStatus& status) { return status.applier.error_code == "table_busy"; });
  EXPECT_THAT(waiting.applier.error, HasSubstr("If you have removed that source, add it again"));
  AddSecond();
  Apply(second(), {"INSERT INTO t VALUES (2, 3)"});
  Apply(first(), {});
  EXPECT_EQ(FromTarget("SELECT SUM(id) FROM brt.t"), "3");
}

}  // namespace
}  // namespace binrelay::harness
