// Both ways of `replay`, across a failover, on each kind of server.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/recovery/recovery_rig.h"
#include "tests/harness/fixture.h"
#include "tests/harness/programs.h"
#include "tests/harness/relay.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kShopSchema = R"(
  CREATE DATABASE shop; USE shop;
  CREATE TABLE orders (id INT PRIMARY KEY AUTO_INCREMENT, note TEXT);
  CREATE TABLE audit (what TEXT);
  CREATE TABLE visits (what TEXT);
  CREATE TRIGGER counted AFTER INSERT ON orders FOR EACH ROW INSERT INTO audit VALUES (NEW.note);
  INSERT INTO orders (note) VALUES ('in the backup');)";

constexpr const char* kShopDay = R"(
  USE shop;
  INSERT INTO orders (note) VALUES ('after the backup'), ('it''s; \\ ünïcode');
  CREATE USER app IDENTIFIED BY 'secret'; GRANT SELECT, EXECUTE ON shop.* TO app;
  DELIMITER //
  CREATE PROCEDURE answer() BEGIN DECLARE n INT DEFAULT 41; SELECT n + 1; END//
  CREATE TRIGGER twice BEFORE INSERT ON visits FOR EACH ROW BEGIN SET NEW.what = CONCAT(NEW.what, '!'); END//
  DELIMITER ;
  CREATE DEFINER = app EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM visits;
  INSERT INTO visits VALUES ('first');
  UPDATE visits SET what = 'the first visit of the day';
  CREATE USER app_admin; GRANT ALL ON shop.* TO app_admin WITH GRANT OPTION;
  ANALYZE TABLE orders;
  XA START 'x'; INSERT INTO visits VALUES ('prepared'); XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x';
  XA START 'y'; INSERT INTO visits VALUES ('one phase'); XA END 'y'; XA COMMIT 'y' ONE PHASE;
  SET binlog_format = STATEMENT, time_zone = '+05:00', auto_increment_increment = 7;
  SET @t = _latin1 X'E9', @d = -12.50, @r = 1e-3, @i = -5, @u = 18446744073709551615, @n = NULL;
  INSERT INTO orders (note) VALUES (CONCAT_WS(' ', HEX(@t), COLLATION(@t), @d, @r, @i, @u, @n, RAND(), NOW(6)));
  INSERT INTO visits VALUES (LAST_INSERT_ID());)";

// A backup, a day's work, a failover, a wrong DELETE on the new primary, and more work.
struct Accident {
  explicit Accident(Series series) : primary(series), standby(series), spare(series) {
    if (series == Series::kMariaDb) {
      primary.Execute("SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10");
    }
    MakeStandby(standby, primary);
    CheckedOutput(RunMysql(series, primary.root(), kShopSchema));
    backup = MakeBackup(primary, {"shop"});
    CheckedOutput(RunMysql(series, primary.root(), kShopDay));
    if (series == Series::kMariaDb)
      primary.Execute("CREATE TABLE shop.copy SELECT * FROM shop.audit");
    Client admin({.port = primary.port(), .user = "app_admin", .password = ""});
    admin.Execute("ALTER EVENT shop.nightly COMMENT 'mine now'");
    admin.Execute("REVOKE DROP ON shop.* FROM CURRENT_USER()");
    primary.Rotate();
    early_contents = ReadContents(primary.root());
    standby.WaitUntilCaughtUp(primary);
    repeat = standby.Status();
    early = GtidOf(primary, "INSERT INTO shop.orders (note) VALUES ('on the old primary')");
    relay.WaitUntilCaughtUp(primary);
    FailOver(primary, standby);

    standby.Execute("INSERT INTO shop.orders (note) VALUES ('on the new primary')");
    before = ReadContents(standby.root());
    place = standby.Status();
    standby.Execute("DO SLEEP(1.02 - MICROSECOND(NOW(6)) / 1e6)");  // Into the next second.
    time = standby.sql().Value("SELECT UTC_TIMESTAMP(6)");
    gtid = GtidOf(standby, "DELETE FROM shop.orders");
    late_backup = MakeBackup(standby, {"shop"});
    standby.Execute("INSERT INTO shop.visits VALUES ('after the accident')");
    relay.WaitUntilCaughtUp(standby);
    relay.Stop();
  }

  // What the new primary would hold but for the accident.
  Contents Spared() const {
    Contents contents = ReadContents(standby.root());
    for (auto& [table, digest] : contents) {
      if (table.find("orders") != std::string::npos) digest = before.at(table);
    }
    return contents;
  }

  Outcome Apply(const Arguments& arguments) const {
    return relay.Run("replay", Concat({"--target", spare.root().Url()}, arguments));
  }
  Arguments History(const Arguments& arguments) const {
    return Concat({"--data-dir", relay.data_dir()}, arguments);
  }

  Server primary;
  Replica standby;
  Replica spare;
  Relay relay{RelayOptions{.source = primary.endpoint().Url(),
                           .flags = {"--failover", "127.0.0.1:" + std::to_string(standby.port())}}};
  std::string backup, late_backup;
  std::string early, gtid;     // The old primary's last transaction, and the accident.
  std::string time;            // Just before the accident, and in the same second.
  BinlogStatus repeat, place;  // Of those two, on the new primary.
  Contents early_contents, before;
};

class ReplayTest : public SeriesTest {
 public:
  static void TearDownTestSuite() { Worlds().clear(); }

 protected:
  static Accident& world() { return Worlds().try_emplace(GetParam(), GetParam()).first->second; }
  static Replica& Restore(const std::string& backup) {
    RestoreBackup(backup, world().spare);
    return world().spare;
  }

  static void ExpectProgramsAndAccount(Server& spare) {
    Client app({.port = spare.port(), .user = "app", .password = "secret"});
    EXPECT_EQ(app.Value("SELECT COUNT(*) FROM information_schema.routines "
                        "WHERE routine_name = 'answer'"),
              "1");
    EXPECT_EQ(spare.sql().Value("SELECT definer FROM information_schema.events"), "app_admin@%");
    EXPECT_EQ(spare.sql().Value("SELECT drop_priv FROM mysql.db WHERE user = 'app_admin'"), "N");
    for (const auto& [kind, count] : {std::pair("trigger", "2"), std::pair("event", "1")}) {
      EXPECT_EQ(spare.sql().Value(std::string("SELECT COUNT(*) FROM information_schema.") + kind +
                                  "s WHERE " + kind + "_schema = 'shop'"),
                count);
    }
  }

  // The real primary still has the accident, and must not hand it over.
  static void ExpectReplicatesOnWithoutAccident(Replica& spare) {
    EXPECT_TRUE(SameContents(world().Spared(), ReadContents(spare.root())));
    const std::string count = "SELECT COUNT(*) FROM shop.orders";
    const std::string orders = spare.sql().Value(count);
    spare.FollowByGtid(world().standby.endpoint());
    world().standby.Execute("CREATE DATABASE passing");
    world().standby.Execute("DROP DATABASE passing");
    spare.WaitUntilCaughtUp(world().standby);
    EXPECT_EQ(spare.sql().Value(count), orders);
    EXPECT_THAT(world().Apply({}).err, HasSubstr("the target is replicating"));
    EXPECT_TRUE(SameContents(world().Spared(), ReadContents(spare.root())));
  }

  // Leaves strict mode on, and does what the error says.
  static void ExpectStrictModeNeedsAnEmptyBinlog(Replica& spare) {
    spare.Execute("SET GLOBAL gtid_strict_mode = ON");
    const Outcome refusal = world().Apply({});
    EXPECT_EQ(refusal.out, "");
    EXPECT_THAT(refusal.err, HasSubstr("sql_log_bin = 0"));
    CheckedOutput(RunMysql(spare.series(), spare.root(),
                           refusal.err.substr(refusal.err.find("RESET MASTER"))));
  }

 private:
  static std::map<Series, Accident>& Worlds() {
    static std::map<Series, Accident> worlds;
    return worlds;
  }
};

INSTANTIATE_TEST_SUITE_P(, ReplayTest,
                         testing::Values(Series::kMySql57, Series::kMySql84, Series::kMariaDb),
                         testing::PrintToStringParamName());

TEST_P(ReplayTest, TargetStopsBeforeTheAccidentAndThenSkipsIt) {
  Replica& spare = Restore(world().backup);
  CheckedOutput(world().Apply({"--until", world().early}));
  EXPECT_TRUE(SameContents(world().early_contents, ReadContents(spare.root())));
  // The new primary logged that transaction too, and its position there means the same.
  const std::string copy = world().repeat.file + ":" + std::to_string(world().repeat.position);
  EXPECT_THAT(CheckedOutput(world().Apply({"--until", copy, "--epoch", "2"})),
              HasSubstr("applied 0 transactions"));

  const std::string position = world().place.file + ":" + std::to_string(world().place.position);
  const std::string out = CheckedOutput(world().Apply({"--until", position, "--epoch", "2"}));
  EXPECT_THAT(out, HasSubstr("applied 2 transactions"));
  EXPECT_THAT(out, Not(HasSubstr("\\x0a")));  // MySQL's set has two UUIDs here.
  EXPECT_THAT(out, Not(HasSubstr("--start")));
  const Outcome timed = world().Apply({"--until", world().time});
  EXPECT_THAT(timed.out, HasSubstr("applied 0 transactions"));
  EXPECT_EQ(timed.err.find("rounded down") != std::string::npos, GetParam() != Series::kMySql84);
  EXPECT_THAT(CheckedOutput(world().relay.Run("locate", {"--time", world().time})),
              HasSubstr(fmt::format("\"{}\"", world().gtid)));
  EXPECT_THAT(out, HasSubstr("the next transaction is " + position + " (" + world().gtid));
  EXPECT_TRUE(SameContents(world().before, ReadContents(spare.root())));
  ExpectProgramsAndAccount(spare);

  EXPECT_THAT(CheckedOutput(world().Apply({"--skip", world().gtid})),
              HasSubstr("applied 1 transaction, and skipped 1"));
  EXPECT_THAT(CheckedOutput(world().Apply({"--skip", world().gtid})),
              HasSubstr("applied 0 transactions, and skipped 0"));
  ExpectReplicatesOnWithoutAccident(spare);
}

TEST_P(ReplayTest, ListenerEndsBeforeTheAccidentAndThenSkipsIt) {
  Replica& spare = Restore(world().backup);
  {
    const ReplayListener listener(world().History({"--until", world().gtid}));
    const Client::Row last = Client(listener.endpoint()).Query("SHOW BINARY LOGS").back();
    EXPECT_EQ(last.at("Log_name"), world().place.file);
    EXPECT_EQ(last.at("File_size"), std::to_string(world().place.position));
    listener.Feed(spare);
    EXPECT_EQ(spare.ReplicaStatus().at("Read_Source_Log_Pos"), last.at("File_size"));
    EXPECT_TRUE(SameContents(world().before, ReadContents(spare.root())));
    ExpectProgramsAndAccount(spare);
  }
  const ReplayListener listener(world().History({"--skip", world().gtid}));
  listener.Feed(spare);
  listener.Feed(spare);  // It now has the GTID, and may still reconnect.
  ExpectReplicatesOnWithoutAccident(spare);
}

TEST_P(ReplayTest, StartsAtAStandbysPositionThatLagsTheOldPrimary) {
  Replica& spare = Restore(world().backup);
  if (GetParam() == Series::kMariaDb) ExpectStrictModeNeedsAnEmptyBinlog(spare);
  CheckedOutput(world().Apply({"--until", world().early}));
  const std::string start = world().repeat.file + ":" + std::to_string(world().repeat.position);
  CheckedOutput(world().Apply({"--start", start, "--epoch", "2", "--until", world().gtid}));
  EXPECT_TRUE(SameContents(world().before, ReadContents(spare.root())));
  if (GetParam() == Series::kMariaDb) spare.Execute("SET GLOBAL gtid_strict_mode = OFF");
}

TEST_P(ReplayTest, ABackupWithTheAccidentIsRefused) {
  Replica& spare = Restore(world().late_backup);
  const Contents contents = ReadContents(spare.root());
  for (const auto& [flag, words] :
       {std::pair("--until", "already past"), std::pair("--skip", "already has")}) {
    const Outcome outcome = world().Apply({flag, world().gtid});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(words));
    EXPECT_THAT(outcome.err, Not(HasSubstr("\\x0a")));
    const ReplayListener listener(world().History({flag, world().gtid}));
    spare.FollowByGtid(listener.endpoint());
    EXPECT_THAT(spare.WaitForIoError().message, HasSubstr(words));
    EXPECT_THAT(world().Apply({}).err, HasSubstr("the target is replicating"));
    spare.StopReplication();
  }
  const Port down;
  spare.FollowByGtid({.port = down.number()});
  EXPECT_THAT(world().Apply({}).err, HasSubstr("the target is replicating"));
  EXPECT_TRUE(SameContents(contents, ReadContents(spare.root())));
}

TEST_P(ReplayTest, WhatIsNotStoredIsAnErrorOrAWarning) {
  Replica& spare = Restore(world().backup);
  const Contents contents = ReadContents(spare.root());
  for (const char* flag : {"--until", "--skip"}) {
    const Outcome outcome = world().Apply({flag, world().gtid + "000"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("is not stored"));
  }
  EXPECT_THAT(world().Apply({"--until", "2001-01-01"}).err, HasSubstr("before the oldest"));
  EXPECT_TRUE(SameContents(contents, ReadContents(spare.root())));
  const Outcome located = world().relay.Run("locate", {"--time", "2001-01-01"});
  EXPECT_EQ(located.status, 0);
  EXPECT_THAT(located.err, HasSubstr("before the oldest"));

  const Outcome late = world().Apply({"--until", "2101-01-01"});
  EXPECT_THAT(late.err, HasSubstr("after the newest"));
  EXPECT_TRUE(SameContents(world().standby, spare));
}

TEST_P(ReplayTest, ExportKeepsEpochsApart) {
  const TempDir out;
  const Relay& relay = world().relay;
  const Outcome mixed = relay.Run("export", {"--out", out / "a"});
  EXPECT_EQ(mixed.status, 2);
  EXPECT_FALSE(FileExists(out / "a"));
  // Only the old primary has got as far as this file, so no name collides.
  CheckedOutput(relay.Run("export", {"--out", out / "a", "binlog.000002"}));
  const Outcome second = relay.Run("export", {"--out", out / "a", "--epoch", "2"});
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("binlog.000002 is from epoch 1"));
  CheckedOutput(relay.Run("export", {"--out", out / "a", "--epoch", "1"}));
}

}  // namespace
}  // namespace binrelay::harness
