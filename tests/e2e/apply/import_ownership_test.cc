// An import undoes only what it made itself.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <optional>
#include <stdexcept>
#include <string>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/apply/small_dump.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

struct TwoSources {
  Servers b;
  Server a;
};

// The relay `b` is the one whose snapshot is cut short. `a` has another name and another source.
class ImportOwnershipTest : public SharedTest<TwoSources> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(DefaultSeries());
    SKIP_ON_TIDB("it has no table locks");
    world().b.Reset();
    ResetSource(world().a);
    OnA("CREATE TABLE o (id INT PRIMARY KEY)");
    OnB("CREATE TABLE o (id INT PRIMARY KEY)");
  }
  void TearDown() override { lock_.reset(); }

  static TargetServer& target() { return world().b.target; }
  static void OnA(const std::string& sql) { world().a.Execute(sql); }
  static void OnB(const std::string& sql) { world().b.source.Execute(sql); }
  static std::string Ids() {
    return target().sql().Value("SELECT GROUP_CONCAT(id ORDER BY id) FROM brt.o");
  }

  static RelayOptions OptionsOfA(const Arguments& flags) {
    return {.source = world().a.root().Url(),
            .flags = Concat({"--target", target().root().Url(), "--name", "a"}, flags)};
  }
  static void WaitForA(Relay& a) {
    a.WaitForStatus("has applied everything", [](const RelayStatus& status) {
      if (status.applier.state == "stopped") throw std::runtime_error(status.applier.error);
      return status.applier.applied == world().a.Status();
    });
  }
  static MigrationOptions OptionsOfB() {
    return {.flags = {"--snapshot", "--workers", "1"}, .source_url = world().b.source.root().Url()};
  }

  // Leaves b's rows of brt.o committed, and its copy of that table bound to begin anew.
  void KillWhileCopying(std::optional<Migration>& b) {
    for (Client* each : {&world().b.source.sql(), &target().sql()}) {
      RunAll(*each, {"CREATE DATABASE zz", "CREATE TABLE zz.last (a INT)"});
    }
    OnB("INSERT INTO zz.last VALUES (1)");
    lock_.emplace(target().root()).Execute("LOCK TABLES zz.last READ");
    b.emplace(world().b, OptionsOfB());
    WaitUntil("the copy waits for the lock", [] {
      return target().sql().Value(
                 "SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE 'Waiting "
                 "for table%' AND info LIKE 'INSERT%'") != "0";
    });
    b->Kill();
    lock_.reset();
    OnB("ALTER TABLE o ENGINE = InnoDB");
  }

  // Does what the error says.
  static void SortOutByHand(Migration& b, const std::string& error) {
    const std::size_t begin = error.find("DELETE FROM `binrelay`");
    RunAll(target().sql(), {"DELETE FROM brt.o WHERE id > 10",
                            error.substr(begin, error.find(". ", begin) - begin)});
    b.Decide({"resume"});
    b.WaitUntilApplied();
  }

  static Outcome LoadAsA() {
    const SmallDump dump("brt", "o", "id INT PRIMARY KEY", "INSERT INTO o VALUES (1),(2);\n");
    return RunBinrelay(
        {"load", "--dump", dump.path(), "--target", target().root().Url(), "--name", "a"});
  }

 private:
  std::optional<Client> lock_;
};

TEST_F(ImportOwnershipTest, ACollisionWithAnotherSnapshotCostsNoRows) {
  OnA("INSERT INTO o VALUES (1), (2), (3)");
  OnB("INSERT INTO o VALUES (3), (11)");
  Relay a(OptionsOfA({"--snapshot"}));
  WaitForA(a);
  Migration b(world().b, OptionsOfB());
  EXPECT_THAT(b.WaitUntilStopped(), HasSubstr("Duplicate entry '3'"));
  EXPECT_EQ(Ids(), "1,2,3");
  OnB("UPDATE o SET id = 13 WHERE id = 3");
  b.Decide({"resume"});
  b.WaitUntilApplied();
  EXPECT_EQ(Ids(), "1,2,3,11,13");
}

TEST_F(ImportOwnershipTest, ShardsThatCollideAreCopiedAgainAfterTheCure) {
  OnB("CREATE TABLE o2 LIKE o");
  OnB("INSERT INTO o VALUES (1), (3)");
  OnB("INSERT INTO o2 VALUES (3)");
  MigrationOptions options = OptionsOfB();
  options.source_toml = "[[route]]\nfrom = 'brt.o*'\nto = 'brt.o'\n";
  Migration b(world().b, options);
  EXPECT_THAT(b.WaitUntilStopped(), HasSubstr("brt.o2 collides with one of"));
  OnB("UPDATE o2 SET id = 13");
  b.Decide({"resume"});
  b.WaitUntilApplied();
  EXPECT_EQ(Ids(), "1,3,13");
}

TEST_F(ImportOwnershipTest, ALoadsRowsOutliveASnapshotThatIsMadeAgain) {
  CheckedOutput(LoadAsA());
  OnB("INSERT INTO o VALUES (11), (12)");
  std::optional<Migration> b;
  KillWhileCopying(b);
  OnB("DELETE FROM o WHERE id = 12");
  b->Start();
  b->WaitUntilApplied();
  EXPECT_EQ(Ids(), "1,2,11");
}

TEST_F(ImportOwnershipTest, AnAppliersRowsInItsOwnTableOutliveASnapshot) {
  Relay a(OptionsOfA({}));
  WaitForA(a);
  OnB("INSERT INTO o VALUES (11)");
  std::optional<Migration> b;
  KillWhileCopying(b);
  OnA("INSERT INTO o VALUES (1)");
  WaitForA(a);
  b->Start();
  b->WaitUntilApplied();
  EXPECT_EQ(Ids(), "1,11");
}

TEST_F(ImportOwnershipTest, OtherImportsWaitForASnapshotThatMayHaveToEmptyTheTable) {
  OnA("INSERT INTO o VALUES (1)");
  OnB("INSERT INTO o VALUES (11), (12)");
  std::optional<Migration> b;
  KillWhileCopying(b);
  Relay a(OptionsOfA({"--snapshot"}));
  a.WaitForStatus("waits", [](const RelayStatus& status) {
    return status.applier.error.find("has to finish first") != std::string::npos;
  });
  EXPECT_EQ(Ids(), "11,12");
  OnB("DELETE FROM o WHERE id = 12");
  b->Start();
  b->WaitUntilApplied();
  WaitForA(a);
  EXPECT_EQ(Ids(), "1,11");
}

TEST_F(ImportOwnershipTest, ALoadIsRefusedWhileASnapshotMayHaveToEmptyTheTable) {
  OnB("INSERT INTO o VALUES (11)");
  std::optional<Migration> b;
  KillWhileCopying(b);
  EXPECT_THAT(LoadAsA().err, HasSubstr("is filling brt.o"));
  b->Start();
  b->WaitUntilApplied();
  CheckedOutput(LoadAsA());
  EXPECT_EQ(Ids(), "1,2,11");
}

TEST_F(ImportOwnershipTest, AnAppliersRowsAmongTheSnapshotsOwnStopTheUndoing) {
  OnB("INSERT INTO o VALUES (11)");
  std::optional<Migration> b;
  KillWhileCopying(b);
  const BinlogStatus start = world().a.Status();
  OnA("INSERT INTO o VALUES (1)");
  Relay a(OptionsOfA({"--start", fmt::format("{}:{}", start.file, start.position)}));
  WaitForA(a);
  b->Start();
  const std::string error = b->WaitUntilStopped();
  ASSERT_THAT(error, HasSubstr("cannot be told from rows that others have written to that table"));
  EXPECT_EQ(Ids(), "1,11");
  SortOutByHand(*b, error);
  EXPECT_EQ(Ids(), "1,11");
}

TEST_F(ImportOwnershipTest, TheUsersRowsInTheUsersTableStopTheUndoing) {
  RunAll(target().sql(), {"CREATE DATABASE brt", "CREATE TABLE brt.o (id BIGINT PRIMARY KEY)"});
  OnB("INSERT INTO o VALUES (11)");
  std::optional<Migration> b;
  KillWhileCopying(b);
  target().Execute("INSERT INTO brt.o VALUES (5000000000), (-1)");
  b->Start();
  const std::string error = b->WaitUntilStopped();
  EXPECT_EQ(Ids(), "-1,11,5000000000");
  SortOutByHand(*b, error);
  EXPECT_EQ(Ids(), "-1,11");
  EXPECT_THAT(target().sql().Query("SHOW COLUMNS FROM brt.o").at(0).at("Type"),
              HasSubstr("bigint"));
}

TEST_F(ImportOwnershipTest, ACopyThatBeginsAnewKeepsTheUsersChangeToItsTable) {
  OnB("CREATE TABLE p (id INT PRIMARY KEY)");
  OnB("INSERT INTO o VALUES (11)");
  OnB("INSERT INTO p VALUES (11)");
  std::optional<Migration> b;
  KillWhileCopying(b);
  OnB("ALTER TABLE p ADD n INT DEFAULT 7");
  target().Execute("ALTER TABLE brt.o ADD own INT DEFAULT 5");
  b->Start();
  b->WaitUntilApplied();
  EXPECT_EQ(target().sql().Value("SELECT CONCAT_WS(',', o.id, own, p.id, n) FROM brt.o, brt.p"),
            "11,5,11,7");
}

}  // namespace
}  // namespace binrelay::harness
