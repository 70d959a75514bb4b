// Routes, filters, views, and shards from two sources in one table.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct Sharded {
  Servers servers;
  Server other;
};

// Each source has brt_1.orders_1 and brt_2.orders_2, and all four become brt_all.orders.
class MergeTest : public SharedTest<Sharded> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(DefaultSeries());
    SKIP_ON_SHARED_TIDB("the state of its shards would stay behind");
    ResetSource(world().other);
    world().servers.Reset();
    for (Server* source : {&eu(), &us()}) {
      for (const int shard : {1, 2}) {
        source->Execute(fmt::format("CREATE DATABASE brt_{}", shard));
        source->Execute(
            fmt::format("CREATE TABLE brt_{0}.orders_{0} (id INT PRIMARY KEY AUTO_INCREMENT, item "
                        "VARCHAR(20), old INT)",
                        shard));
      }
    }
  }

  static Server& eu() { return world().servers.source; }
  static Server& us() { return world().other; }
  static TargetServer& target() { return world().servers.target; }
  Relay& relay() { return relay_.value(); }

  void Start(const std::string& more = "", const std::string& of_target = "") {
    relay_.emplace(RelayOptions{
        .source = eu().root().Url(),
        .source_toml = fmt::format(
            "[[source]]\nname = 'us'\nurl = '{}'\nlisten = '{}'\n[target]\nurl = '{}'\n{}"
            "[[route]]\nfrom = 'brt_*.orders_*'\nto = 'brt_all.orders'\n"
            "[[route]]\nfrom = 'brt_*.*'\nto = 'brt_all.*'\n{}",
            us().root().Url(), us_port_.address(), target().root().Url(), of_target, more)});
  }

  void Crash() {
    relay().Kill();
    relay().Start();
  }

  // Returns the error of an applier that stops instead, or else nothing.
  std::string Settle() {
    std::string error;
    relay().WaitForStatus("has applied both sources", [&](const RelayStatus& first) {
      const RelayStatus second = relay().Status(1);
      for (const RelayStatus* status : {&first, &second}) {
        if (status->applier.state == "stopped") error = status->applier.error;
      }
      return !error.empty() ||
             (first.applier.applied == eu().Status() && second.applier.applied == us().Status());
    });
    return error;
  }

  // Into every shard, by the columns that all its shapes have.
  void Write() {
    for (Server* source : {&eu(), &us()}) {
      for (const int shard : {1, 2}) {
        const std::string table = fmt::format("brt_{0}.orders_{0}", shard);
        source->Execute(
            fmt::format("INSERT INTO {0} (id, item) VALUES ({1}, 'é{1}')", table, ++last_id_));
        source->Execute(fmt::format("UPDATE {} SET item = CONCAT(item, '+')", table));
      }
    }
  }

  // The shards are numbered from 0 to 3.
  static Server& ServerOf(std::size_t shard) { return shard < 2 ? eu() : us(); }
  static std::string TableOf(std::size_t shard) {
    return fmt::format("brt_{0}.orders_{0}", shard % 2 + 1);
  }
  static void AlterShard(std::size_t shard, const std::string& change) {
    ServerOf(shard).Execute("ALTER TABLE " + TableOf(shard) + " " + change);
  }

  static void ExpectUnion() {
    std::vector<Client::Row> wanted;
    for (Server* source : {&eu(), &us()}) {
      std::ranges::move(source->sql().Query(
                            "SELECT * FROM brt_1.orders_1 UNION ALL SELECT * FROM brt_2.orders_2"),
                        std::back_inserter(wanted));
    }
    ASSERT_FALSE(wanted.empty());
    EXPECT_THAT(target().sql().Query("SELECT * FROM brt_all.orders"),
                testing::UnorderedElementsAreArray(wanted));
  }

  static std::string Count(const std::string& table) {
    return target().sql().Value("SELECT COUNT(*) FROM brt_all." + table);
  }

  static void AlterOnline(Server& source, int shard, const std::string& change) {
    CheckedOutput(RunCommand(
        {{"pt-online-schema-change", "--execute", "--recursion-method=none", "--no-version-check",
          "--alter", change,
          fmt::format("h=127.0.0.1,P={0},u=root,D=brt_{1},t=orders_{1}", source.port(), shard)}}));
  }

 private:
  Port us_port_;
  std::optional<Relay> relay_;
  int last_id_ = 0;
};

TEST_F(MergeTest, AStaggeredAlterWithViewsAndKillsEndsAsTheUnion) {
  Start();
  Write();
  RunAll(eu().sql(),
         {"USE brt_1", "CREATE VIEW cheap AS SELECT orders_1.id FROM orders_1 WHERE id < 7",
          "CREATE VIEW cheapest AS SELECT id FROM brt_1.cheap WHERE id < 3"});
  for (const char* change : {"ADD COLUMN price INT NOT NULL DEFAULT 5 AFTER id", "DROP COLUMN old",
                             "ADD INDEX by_item (item)"}) {
    SCOPED_TRACE(change);
    for (Server* source : {&eu(), &us()}) {
      for (const int shard : {1, 2}) {
        source->Execute(fmt::format("ALTER TABLE brt_{0}.orders_{0} {1}", shard, change));
        Write();
        if (shard == 1) Crash();
      }
      ASSERT_EQ(Settle(), "");
    }
    ExpectUnion();
  }
  EXPECT_EQ(Count("cheap"), "6");
  EXPECT_EQ(Count("cheapest"), "2");
  EXPECT_THAT(
      CheckedOutput(RunBinrelay({"diff", "--config", relay().data_dir() + "/../binrelay.toml"})),
      HasSubstr("differences: 0"));
}

TEST_F(MergeTest, StatusNamesTheShardsToComeAlsoAfterAKill) {
  Start();
  ASSERT_EQ(Settle(), "");
  for (const char* table : {"brt_1.orders_1", "brt_2.orders_2"})
    eu().Execute(fmt::format("ALTER TABLE {} ADD must INT NOT NULL", table));
  us().Execute("ALTER TABLE brt_1.orders_1 ADD must INT NOT NULL");
  us().Execute("INSERT INTO brt_2.orders_2 VALUES (1, 'behind', 1)");
  ASSERT_EQ(Settle(), "");
  Crash();
  ASSERT_EQ(Settle(), "");
  EXPECT_THAT(relay().HttpGet("/status"), HasSubstr(R"("shards_to_come":["us:brt_2.orders_2"])"));
  EXPECT_THAT(CheckedOutput(RunBinrelay({"status", "--http", relay().http_address()})),
              HasSubstr("us:brt_2.orders_2"));
  us().Execute("ALTER TABLE brt_2.orders_2 ADD must INT NOT NULL");
  ASSERT_EQ(Settle(), "");
  EXPECT_THAT(relay().HttpGet("/status"), HasSubstr(R"("merges":[])"));
  ExpectUnion();
}

TEST_F(MergeTest, OneShardsEndSparesTheOthersAndANewOneJoins) {
  Start();
  Write();
  ASSERT_EQ(Settle(), "");
  RunAll(eu().sql(),
         {"TRUNCATE brt_1.orders_1", "DROP TABLE brt_1.orders_1", "DROP DATABASE brt_2"});
  RunAll(us().sql(), {"CREATE TABLE brt_1.orders_3 LIKE brt_1.orders_1",
                      "INSERT INTO brt_1.orders_3 VALUES (99, 'new', 0)"});
  ASSERT_EQ(Settle(), "");
  EXPECT_EQ(Count("orders"), "5");
}

TEST_F(MergeTest, ACollisionNamesBothShards) {
  Start();
  eu().Execute("INSERT INTO brt_2.orders_2 VALUES (7, 'first', 0)");
  ASSERT_EQ(Settle(), "");
  us().Execute("INSERT INTO brt_1.orders_1 VALUES (7, 'second', 0)");
  EXPECT_THAT(Settle(), HasSubstr("us:brt_1.orders_1 collides with default:brt_2.orders_2"));
}

TEST_F(MergeTest, AltersThatDisagreeNameBothShards) {
  Start();
  eu().Execute("ALTER TABLE brt_1.orders_1 ADD a INT");
  ASSERT_EQ(Settle(), "");
  us().Execute("ALTER TABLE brt_2.orders_2 ADD a TEXT");
  EXPECT_THAT(Settle(), AllOf(HasSubstr("us:brt_2.orders_2"), HasSubstr("default:brt_1.orders_1")));
}

TEST_F(MergeTest, RowsThatNoLongerFitNameBothShards) {
  Start();
  eu().Execute("ALTER TABLE brt_1.orders_1 MODIFY old TEXT");
  ASSERT_EQ(Settle(), "");
  us().Execute("INSERT INTO brt_2.orders_2 VALUES (1, 'behind', 1)");
  EXPECT_THAT(Settle(), HasSubstr("is still int"));
  EXPECT_THAT(Settle(), AllOf(HasSubstr("us:brt_2.orders_2"),
                              HasSubstr("default:brt_1.orders_1 has already changed it to text")));
}

TEST_F(MergeTest, ASwapThatOnlyLooksLikeAnOnlineSchemaChangeStops) {
  Start();
  RunAll(eu().sql(), {"USE brt_1", "CREATE TABLE _orders_1_new LIKE orders_1",
                      "INSERT INTO _orders_1_new VALUES (5, 'by hand', 0)",
                      "RENAME TABLE orders_1 TO _orders_1_old, _orders_1_new TO orders_1"});
  EXPECT_THAT(Settle(), HasSubstr("The rows of that table were not applied"));
}

TEST_F(MergeTest, DropDatabaseSparesWhatAnotherDatabaseBrought) {
  RunAll(eu().sql(), {"CREATE TABLE brt.kept (a INT)", "CREATE DATABASE old",
                      "CREATE TABLE old.gone (a INT)", "DROP DATABASE old"});
  Migration(world().servers, {.source_toml = "[[route]]\nfrom = 'old.*'\nto = 'brt.*'\n"})
      .WaitUntilApplied();
  EXPECT_EQ(target().sql().Value("SHOW TABLES FROM brt"), "kept");
}

TEST_F(MergeTest, DropDatabaseSparesWhatIsNotIncluded) {
  RunAll(target().sql(), {"CREATE DATABASE brt", "CREATE TABLE brt.mine (a INT)"});
  RunAll(eu().sql(), {"CREATE TABLE brt.t1 (a INT)", "CREATE VIEW brt.t2 AS SELECT 1 AS a",
                      "DROP DATABASE brt", "CREATE DATABASE brt", "CREATE TABLE brt.t3 (a INT)"});
  Migration(world().servers, {.flags = {"--include", "brt.t*"}}).WaitUntilApplied();
  EXPECT_THAT(target().sql().Query("SHOW TABLES FROM brt"),
              testing::ElementsAre(Client::Row{{"Tables_in_brt", "mine"}},
                                   Client::Row{{"Tables_in_brt", "t3"}}));
}

TEST_F(MergeTest, EveryShardMaySendTheSameViewStatements) {
  Start();
  Write();
  for (Server* source : {&eu(), &us()}) {
    RunAll(source->sql(), {"USE brt_1", "CREATE VIEW a AS SELECT id FROM orders_1",
                           "CREATE VIEW b AS SELECT 1 AS one", "CREATE VIEW c AS SELECT 1 AS one",
                           "CREATE OR REPLACE VIEW a AS SELECT id FROM orders_1 WHERE id > 1",
                           "ALTER VIEW a AS SELECT id FROM orders_1 WHERE id > 2",
                           "RENAME TABLE a TO late", "DROP VIEW b, c"});
    ASSERT_EQ(Settle(), "");
    EXPECT_EQ(Count("late"), "2");
    EXPECT_EQ(target().sql().Query("SHOW TABLES FROM brt_all").size(), 2U);
  }
}

TEST_F(MergeTest, SpellingAndOrderDoNotMatter) {
  Start();
  Write();
  const std::vector<std::vector<std::string>> ways = {
      {"ADD a INT NULL DEFAULT 0, ADD b DECIMAL(5,2) DEFAULT 1.5", "ADD KEY k (a)"},
      {"ADD COLUMN `a` INTEGER DEFAULT '0'", "ADD INDEX `k` USING BTREE (`A`)",
       "ADD b NUMERIC(5, 2) DEFAULT 1.50"},
      {"ADD b DEC(5,2) DEFAULT '1.5'",
       "ADD a INT(11) DEFAULT FALSE AFTER old, ADD INDEX k (a), ALGORITHM = COPY"},
      {"ADD (a INT4 DEFAULT 0, b FIXED(5,2) DEFAULT 1.5, KEY k (a))"}};
  for (std::size_t shard = 0; shard < ways.size(); ++shard) {
    for (const std::string& change : ways[shard]) {
      AlterShard(shard, change);
      Write();
    }
  }
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
  EXPECT_THAT(relay().HttpGet("/status"), HasSubstr(R"("merges":[])"));
  EXPECT_EQ(
      target().sql().Query("SHOW INDEX FROM brt_all.orders WHERE Key_name <> 'PRIMARY'").size(),
      1U);
}

TEST_F(MergeTest, AColumnIsTriedOnOneShardDroppedAndRolledOut) {
  Start();
  Write();
  AlterShard(0, "ADD trial INT DEFAULT 1, ADD KEY (trial)");
  Write();
  AlterShard(0, "DROP trial");
  for (std::size_t shard = 4; shard-- > 0;) {
    ASSERT_EQ(Settle(), "");
    AlterShard(shard, "ADD trial VARCHAR(3) DEFAULT 'new'");
    Write();
  }
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
}

TEST_F(MergeTest, OneShardMayRunFarAheadOfTheOthers) {
  Start();
  for (std::size_t shard = 0; shard < 4; ++shard) {
    Write();
    AlterShard(shard, "ADD n INT DEFAULT 1");
    AlterShard(shard, "ADD must INT");
    ServerOf(shard).Execute("UPDATE " + TableOf(shard) + " SET must = id");
    for (const char* change : {"MODIFY must INT NOT NULL DEFAULT 0, ALTER n SET DEFAULT 2",
                               "CHANGE old older BIGINT, ADD UNIQUE u (older)",
                               "RENAME COLUMN older TO oldest, DROP KEY u"}) {
      AlterShard(shard, change);
    }
    ASSERT_EQ(Settle(), "");
  }
  ExpectUnion();
  EXPECT_EQ(target().sql().Query("SHOW COLUMNS FROM brt_all.orders LIKE 'must'").at(0).at("Null"),
            "NO");
}

TEST_F(MergeTest, OneShardsTimeIsGivenToTheOthersOnlyIfAccepted) {
  Start();
  for (std::size_t shard = 0; shard < 4; ++shard)
    AlterShard(shard, "ADD early DATETIME DEFAULT NOW()");
  ASSERT_EQ(Settle(), "");
  Write();
  const std::string change = "ADD at TIMESTAMP(6) DEFAULT CURRENT_TIMESTAMP(6)";
  AlterShard(0, change);
  EXPECT_THAT(Settle(), HasSubstr("each shard fills the new column at with its own times"));
  CheckedOutput(relay().Run(
      "apply", {"replace", "ALTER TABLE " + TableOf(0) + " " + change, "--name", "default"}));
  relay().WaitForStatus("has gone on", [](const RelayStatus& status) {
    return status.applier.applied == eu().Status();
  });
  for (std::size_t shard = 1; shard < 4; ++shard) AlterShard(shard, change);
  EXPECT_EQ(Settle(), "");
  EXPECT_THAT(relay().Log(),
              HasSubstr("rows of us:brt_2.orders_2 now have different values than on the source"));
}

TEST_F(MergeTest, WhatOnlineSchemaChangesLeaveMayBeRenamedBeforeItsDrop) {
  Start();
  for (std::size_t shard = 0; shard < 4; ++shard) {
    Write();
    ServerOf(shard).Execute(fmt::format("USE brt_{}", shard % 2 + 1));
    for (const char* sql :
         {"CREATE TABLE _{0}_gho LIKE {0}", "ALTER TABLE _{0}_gho ADD abandoned INT",
          "RENAME TABLE _{0}_gho TO trash", "TRUNCATE trash", "DROP TABLE trash",
          "CREATE TABLE _{0}_new (taken INT)", "CREATE TABLE __{0}_new LIKE {0}",
          "ALTER TABLE __{0}_new ADD n INT DEFAULT 3",
          "INSERT INTO __{0}_new (id, item, old) SELECT * FROM {0}",
          "RENAME TABLE {0} TO _{0}_del, __{0}_new TO {0}",
          "ALTER TABLE _{0}_del RENAME TO {0}_to_drop", "DROP TABLE {0}_to_drop, _{0}_new"}) {
      ServerOf(shard).Execute(
          fmt::format(fmt::runtime(sql), fmt::format("orders_{}", shard % 2 + 1)));
    }
  }
  Write();
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
  EXPECT_EQ(target().sql().Value("SHOW TABLES FROM brt_all"), "orders");
}

TEST_F(MergeTest, ARenamedLeftoverMayBeEmptiedAlsoAfterAKill) {
  Start();
  Write();
  RunAll(eu().sql(), {"USE brt_1", "CREATE TABLE _orders_1_gho LIKE orders_1",
                      "ALTER TABLE _orders_1_gho ADD KEY (item)",
                      "INSERT INTO _orders_1_gho SELECT * FROM orders_1",
                      "RENAME TABLE orders_1 TO _orders_1_del, _orders_1_gho TO orders_1",
                      "RENAME TABLE _orders_1_del TO trash", "RENAME TABLE trash TO orders_trash"});
  ASSERT_EQ(Settle(), "");
  Crash();
  RunAll(eu().sql(), {"DELETE FROM orders_trash", "DROP TABLE orders_trash",
                      "CREATE TABLE orders_trash LIKE orders_1"});
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
  eu().Execute("INSERT INTO orders_trash (id) VALUES (99)");
  ASSERT_EQ(Settle(), "");
  EXPECT_EQ(Count("orders"), "5");
}

TEST_F(MergeTest, TimesThatAnOnlineSchemaChangeFilledInAreNotMadeUp) {
  Start();
  RunAll(eu().sql(), {"USE brt_1", "CREATE TABLE lone (id INT PRIMARY KEY)",
                      "INSERT INTO lone VALUES (1)", "CREATE TABLE _lone_gho LIKE lone",
                      "ALTER TABLE _lone_gho ADD at DATETIME DEFAULT CURRENT_TIMESTAMP",
                      "INSERT INTO _lone_gho (id) SELECT id FROM lone",
                      "RENAME TABLE lone TO _lone_del, _lone_gho TO lone"});
  EXPECT_THAT(Settle(), HasSubstr("has filled its new column at"));
}

TEST_F(MergeTest, OneShardsNarrowerTypeRoundsNoOtherShardsValues) {
  Start();
  for (std::size_t shard = 0; shard < 4; ++shard)
    AlterShard(shard, "ADD p DECIMAL(9,4), ADD t TIME(6)");
  us().Execute("INSERT INTO brt_1.orders_1 (id, p, t) VALUES (1, 1.2345, '1:00:00.654321')");
  ASSERT_EQ(Settle(), "");
  AlterShard(0, "MODIFY p DECIMAL(9,2), MODIFY t TIME");
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
  for (std::size_t shard = 1; shard < 4; ++shard)
    AlterShard(shard, "MODIFY p DECIMAL(9,2), MODIFY t TIME");
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
}

TEST_F(MergeTest, AWiderTypeIsTriedTakenBackAndRolledOutFromAnotherShard) {
  Start();
  AlterShard(0, "MODIFY item VARCHAR(50)");
  AlterShard(0, "MODIFY item VARCHAR(20)");
  AlterShard(1, "MODIFY item VARCHAR(100)");
  eu().Execute("INSERT INTO brt_2.orders_2 (id, item) VALUES (1, REPEAT('x', 90))");
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
}

TEST_F(MergeTest, AColumnUpdatesItselfOnlyOnceEveryShardHasIt) {
  const std::string change = "ADD at TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP";
  Start();
  Write();
  AlterShard(0, change);
  ASSERT_EQ(Settle(), "");
  Write();
  for (std::size_t shard = 1; shard < 4; ++shard) AlterShard(shard, change);
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
}

TEST_F(MergeTest, AShardGoesOnAfterAChangeThatWasMadeByHandAndSkipped) {
  Start();
  ASSERT_EQ(Settle(), "");
  target().Execute("ALTER TABLE brt_all.orders ADD c INT");
  AlterShard(0, "ADD c INT");
  ASSERT_THAT(Settle(), HasSubstr("Duplicate column"));
  CheckedOutput(
      RunBinrelay({"apply", "skip", "--data-dir", relay().data_dir(), "--name", "default"}));
  relay().WaitForStatus("has gone on",
                        [](const RelayStatus& first) { return first.applier.state == "applying"; });
  AlterShard(0, "ADD d INT");
  for (std::size_t shard = 1; shard < 4; ++shard) AlterShard(shard, "ADD c INT, ADD d INT");
  Write();
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
}

TEST_F(MergeTest, AFurtherColumnOfTheTargetTakesNoShardsValues) {
  RunAll(target().sql(), {"CREATE DATABASE brt_all",
                          "CREATE TABLE brt_all.orders (id INT PRIMARY KEY, item VARCHAR(20), old "
                          "INT, extra INT DEFAULT 7)"});
  for (Server* source : {&eu(), &us()}) {
    source->Rotate();
    source->PurgeBefore(source->Binlogs().back());
  }
  Start();
  AlterShard(0, "ADD c INT");
  eu().Execute("INSERT INTO brt_1.orders_1 VALUES (1, 'a', 2, 222)");
  ASSERT_EQ(Settle(), "");
  EXPECT_EQ(target().sql().Value("SELECT CONCAT_WS(' ', old, extra, c) FROM brt_all.orders"),
            "2 7 222");
}

TEST_F(MergeTest, OneSourcesSnapshotDoesNotHoldUpTheDdlOfAnother) {
  Write();
  RunAll(us().sql(),
         {"CREATE DATABASE zz", "CREATE TABLE zz.last (n INT PRIMARY KEY) " + SelectNumbers(3)});
  Start("", "snapshot = true\ncopy_rate = 100\n");
  const auto has_applied = [](const RelayStatus& first) {
    return first.applier.state == "applying" && first.applier.applied == eu().Status();
  };
  relay().WaitForStatus("has copied the first source", has_applied);
  for (const std::size_t shard : {0U, 1U})
    AlterShard(shard, "CHANGE item thing VARCHAR(30), ADD n INT DEFAULT 7");
  eu().Execute("INSERT INTO brt_1.orders_1 VALUES (100, 'new', 1, 2)");
  relay().WaitForStatus("has applied the first source", has_applied);
  EXPECT_EQ(Count("orders"), "3");
  EXPECT_NE(relay().Status(1).applier.copy_phase, "");

  for (const std::size_t shard : {2U, 3U})
    AlterShard(shard, "CHANGE item thing VARCHAR(30), ADD n INT DEFAULT 7");
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
}

TEST_F(MergeTest, FiltersLeaveOutKindsOfChange) {
  Start(
      "[[filter]]\nmatch = '*.*'\nignore = ['delete', 'drop view']\n[[filter]]\nmatch = "
      "'nowhere.*'\nignore = ['all ddl']\n");
  Write();
  RunAll(eu().sql(), {"DELETE FROM brt_1.orders_1", "CREATE VIEW brt_1.v AS SELECT 1 AS one",
                      "DROP VIEW brt_1.v"});
  ASSERT_EQ(Settle(), "");
  EXPECT_EQ(Count("orders"), "4");
  EXPECT_EQ(Count("v"), "1");
  EXPECT_EQ(relay().Status().applier.skipped["filtered"], 2U);
  EXPECT_THAT(relay().Log(), HasSubstr("the filter for nowhere.* matches nothing"));
}

TEST_F(MergeTest, AnOnlineSchemaChangeOfEachShardEndsRight) {
  Start();
  for (Server* source : {&eu(), &us()}) {
    for (const int shard : {1, 2}) {
      Write();
      AlterOnline(*source, shard, "ADD COLUMN price INT DEFAULT 3 AFTER id");
    }
  }
  Write();
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
  EXPECT_EQ(target().sql().Value("SHOW TABLES FROM brt_all"), "orders");
}

// These are gh-ost's statements; the tool itself is not run.
TEST_F(MergeTest, GhostsPatternEndsRightThroughKills) {
  Start();
  for (Server* source : {&eu(), &us()}) {
    for (const int shard : {1, 2}) {
      source->Execute(fmt::format("USE brt_{}", shard));
      for (const char* sql :
           {"CREATE TABLE _{0}_ghc (hint VARCHAR(64) PRIMARY KEY)",
            "CREATE TABLE _{0}_gho LIKE {0}", "ALTER TABLE _{0}_gho MODIFY old INT AFTER id",
            "INSERT INTO _{0}_ghc VALUES ('heartbeat')",
            "INSERT INTO _{0}_gho (id, item, old) SELECT id, item, old FROM {0}",
            "CREATE TABLE _{0}_del (id INT)", "DROP TABLE IF EXISTS _{0}_del",
            "RENAME TABLE {0} TO _{0}_del, _{0}_gho TO {0}", "DROP TABLE IF EXISTS _{0}_ghc"}) {
        source->Execute(fmt::format(fmt::runtime(sql), fmt::format("orders_{}", shard)));
      }
      Crash();
      Write();
    }
  }
  ASSERT_EQ(Settle(), "");
  ExpectUnion();
  EXPECT_EQ(target().sql().Value("SHOW TABLES FROM brt_all"), "orders");
}

TEST_F(MergeTest, AnOnlineSchemaChangeWithoutAMergeEndsRight) {
  Write();
  AlterOnline(eu(), 1, "ADD COLUMN price INT DEFAULT 3 AFTER id");
  Write();
  EXPECT_TRUE(Migration(world().servers).Converges());
}

}  // namespace
}  // namespace binrelay::harness
