// What is purged, what is kept, and what consumers are told afterwards.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <future>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/compat/support.h"
#include "tests/e2e/full_disk.h"
#include "tests/e2e/operate/observing.h"
#include "tests/e2e/writes.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

constexpr const char* kAccounts =
    "[[account]]\nuser = 'repl'\npassword = 'open-sesame'\n"
    "[[account]]\nuser = 'dba'\npassword = 'open-sesame'\nadmin = true\n";
constexpr unsigned kCannotServe = 1236, kInUse = 1378;
constexpr rlim_t kRoom = 100'000;

class RetentionTest : public ApplyTest {
 protected:
  void SetUp() override {
    ApplyTest::SetUp();
    if (!IsSkipped()) source().Execute("CREATE TABLE brt.t (body LONGBLOB)");
  }

  static RelayOptions WithAccounts(const Arguments& flags = {}) {
    return {source().endpoint().Url(), flags, kAccounts};
  }

  static Arguments PurgingAtOnce() { return {"--max-size", "1KB", "--reconnect-grace", "1ms"}; }

  // Closes `count` files, each with `rows` times 100 KB. Returns where each began, and the end.
  static std::vector<BinlogStatus> WriteFiles(int count, std::size_t rows = 1) {
    std::vector<BinlogStatus> starts = {source().Status()};
    for (; count > 0; --count) {
      InsertRows(source(), "brt.t", rows, 100'000);
      source().Rotate();
      starts.push_back(source().Status());
    }
    return starts;
  }

  static std::string Oldest(const Relay& relay) {
    return SourceJson(relay)["store"]["oldest_file"];
  }

  static void WaitUntilOldestIs(const Relay& relay, const std::string& file) {
    WaitUntil("all before " + file + " is purged",
              [&] { return SourceJson(relay)["store"]["oldest_file"] == file; });
  }

  static void WaitUntilHeldFor(const Relay& relay, const std::string& holder) {
    WaitUntil("purging waits for " + holder, [&] {
      return SourceJson(relay)["store"]["held"].dump().find(holder) != std::string::npos;
    });
  }

  // Closes two files, and fills the open one beyond kRoom. Returns that one's name.
  static std::string FillStore(Migration& migration) {
    WriteFiles(2);
    const std::string open_file = InsertRows(source(), "brt.t", 2, kRoom).back().file;
    migration.WaitUntilCaughtUp(source());
    migration.WaitUntilApplied();
    return open_file;
  }

  // The relay can then fetch nothing, so its applier has to wait. Returns once it says so.
  static void RestartOnFullDisk(Migration& migration, const Arguments& flags) {
    migration.options().flags =
        Concat(Concat(migration.options().flags, flags), {"--min-free", "100000TB"});
    LimitFileSize(getpid(), kRoom);  // For the relay to inherit.
    migration.Start();
    LimitFileSize(getpid(), RLIM_INFINITY);
    migration.WaitForStatus("has a waiting applier", [](const RelayStatus& status) {
      return status.applier.error.find("waiting for the ") != std::string::npos;
    });
  }

  static Client Admin(const Relay& relay) { return Client({.port = relay.port(), .user = "dba"}); }

  static testing::AssertionResult Refuses(const Relay& relay, const DumpRequest& request,
                                          const std::string& text) {
    return FailsWith([&] { DumpTransactions(relay.endpoint(), request); }, kCannotServe, text);
  }
};

TEST_F(RetentionTest, AnAdminPurgesAndAllThatDescribesTheStoreFollows) {
  const auto starts = WriteFiles(3);
  Relay relay(WithAccounts());
  relay.WaitUntilCaughtUp(source());
  const std::string purge = "PURGE BINARY LOGS TO '" + starts[2].file + "'";
  Client reader(relay.endpoint());
  EXPECT_TRUE(FailsWith(reader, purge, 1235, "admin account"));
  Client admin = Admin(relay);
  EXPECT_TRUE(FailsWith(admin, "PURGE BINARY LOGS TO 'binlog.000099'", 1373));
  EXPECT_TRUE(FailsWith(admin, purge + " AND MORE", 1064));
  admin.Execute("PURGE BINARY LOGS BEFORE NOW() - INTERVAL 1 DAY");
  admin.Execute("PURGE BINARY LOGS BEFORE DATE_SUB(CURRENT_TIMESTAMP, INTERVAL '1' MONTH)");
  admin.Execute("PURGE MASTER LOGS BEFORE '2001-01-01 00:00:00+01:00'");
  EXPECT_EQ(Oldest(relay), starts[0].file);

  admin.Execute(purge);
  EXPECT_EQ(source().Binlogs().front(), starts[0].file);
  EXPECT_FALSE(FileExists(relay.SegmentPath(2)));
  EXPECT_EQ(Metric(relay, "purged_files_total"), 2);
  for (int life = 0; life < 2; ++life, relay.Kill(), relay.Start()) {
    Client client(relay.endpoint());
    EXPECT_EQ(client.Query("SHOW BINARY LOGS").at(0).at("Log_name"), starts[2].file);
    if (!client.IsMariaDb()) {
      EXPECT_EQ(client.Value("SELECT @@GLOBAL.gtid_purged"), starts[2].gtid_set);
    }
    EXPECT_TRUE(Refuses(relay, DumpRequest::After(starts[1]), "purged"));
    EXPECT_TRUE(Refuses(relay, DumpRequest::At(starts[1]), "Could not find first log"));
    EXPECT_EQ(DumpTransactions(relay.endpoint(), DumpRequest::After(starts[2])),
              DumpTransactions(source().endpoint(), DumpRequest::After(starts[2])));
    EXPECT_THAT(CheckedOutput(relay.Run("verify")), HasSubstr("sound: " + starts[2].file));
    EXPECT_EQ(relay.Run("locate", {"--position", starts[1].file + ":4"}).status, 1);
  }
  Admin(relay).Execute("PURGE BINARY LOGS BEFORE '2200-01-01 00:00:00Z'");
  EXPECT_EQ(Oldest(relay), starts[3].file);
}

TEST_F(RetentionTest, EachLimitPurgesOnlyWhatItMust) {
  const auto starts = WriteFiles(5);
  Relay relay({source().endpoint().Url(),
               {},
               "[retention]\nmax_age = '1 day'\nmin_free = '1KB'\nmax_size = '250KB'\n"
               "reconnect_grace = '1ms'"});
  relay.WaitUntilCaughtUp(source());
  WaitUntilOldestIs(relay, starts[3].file);
  EXPECT_LE(SourceJson(relay)["store"]["disk_bytes"], 250'000);

  ReplaceInConfig(relay, "1 day", "1s");
  Reload(relay);
  WaitUntilOldestIs(relay, starts[5].file);

  const auto later = WriteFiles(1);
  ReplaceInConfig(relay, "max_age = '1s'\nmin_free = '1KB'", "min_free = '100000TB'");
  Reload(relay);
  WaitUntilOldestIs(relay, later[1].file);
  WaitUntilHeldFor(relay, "still writing");
}

TEST_F(RetentionTest, AFileBegunInTheFutureDoesNotStopPurgingByAge) {
  Client traveller(source().root());
  RunAll(traveller, {"SET timestamp = 2100000000", "FLUSH BINARY LOGS"});
  const auto starts = WriteFiles(1);
  const Relay relay(WithAccounts({"--max-age", "1s", "--reconnect-grace", "1ms"}));
  WaitUntilOldestIs(relay, starts[1].file);
}

TEST_F(RetentionTest, AConnectedReaderKeepsWhatItHasYetToRead) {
  const auto starts = WriteFiles(2, 200);  // More than the sockets hold.
  Relay relay(WithAccounts());
  relay.WaitUntilCaughtUp(source());
  Dump slow(relay.endpoint(), DumpRequest::At(starts[0]).Blocking(/*id=*/42));
  slow.NextGtidEvent();

  Client admin = Admin(relay);
  EXPECT_TRUE(
      FailsWith(admin, "PURGE BINARY LOGS TO '" + starts[2].file + "'", kInUse, "server id 42"));
  ReplaceInConfig(relay, "[[account]]",
                  "[retention]\nmax_size = '1MB'\nreconnect_grace = '1ms'\n[[account]]");
  Reload(relay);
  WaitUntilHeldFor(relay, "the reader with server id 42");
  EXPECT_EQ(Metric(relay, "retention_held"), 1);
  EXPECT_THAT(RunBinrelay({"status", "--http", relay.http_address()}).out,
              HasSubstr("server id 42"));
  EXPECT_EQ(Oldest(relay), starts[0].file);

  for (int left = 399; left > 0; --left) slow.NextGtidEvent();
  WaitUntilOldestIs(relay, starts[2].file);
  InsertRows(source(), "brt.t", 1);
  EXPECT_EQ(slow.NextGtidEvent().start_position(), starts[2].position);
}

TEST_F(RetentionTest, AReaderThatWasCutOffIsWaitedForUnlessRoomIsShort) {
  const auto starts = WriteFiles(2, 200);
  Relay relay({source().endpoint().Url(), {}, "[retention]\nreconnect_grace = '1ms'"});
  relay.WaitUntilCaughtUp(source());
  {
    Dump slow(relay.endpoint(), DumpRequest::At(starts[1]).Blocking(/*id=*/42));
    slow.NextGtidEvent();
    ReplaceInConfig(relay, "'1ms'", "'1ms'\nmax_size = '1MB'");
    Reload(relay);
    WaitUntilOldestIs(relay, starts[1].file);
    ReplaceInConfig(relay, "'1ms'", "'1h'");
    Reload(relay);
  }
  WaitUntilHeldFor(relay, "server id 42, which may reconnect");
  relay.Stop();
  relay.options().toml = "[retention]\nreconnect_grace = '1h'\nmax_size = '1MB'";
  relay.Start();
  WaitUntilHeldFor(relay, "before the relay's start");
  EXPECT_EQ(Oldest(relay), starts[1].file);

  ReplaceInConfig(relay, "'1h'", "'1h'\nmin_free = '100000TB'");
  Reload(relay);
  WaitUntilOldestIs(relay, starts[2].file);
}

TEST_F(RetentionTest, TheApplierKeepsAllAfterItsCheckpointAlsoWhileTheTargetIsAway) {
  SKIP_ON_TIDB("it is reached through a proxy on loopback");
  CuttingProxy route(target().root().port);
  Endpoint routed = target().root();
  routed.port = route.port();
  Migration migration(source(), target(),
                      {.mode = "causal", .flags = PurgingAtOnce(), .target_url = routed.Url()});
  const auto applied = WriteFiles(2);
  WaitUntilOldestIs(migration, applied[2].file);

  const Port nowhere;
  route.Retarget(nowhere.number());
  route.CutAll();
  const auto waiting = WriteFiles(2);
  for (int life = 0; life < 2; ++life, migration.Kill(), migration.Start()) {
    migration.WaitUntilCaughtUp(source());
    WaitUntilHeldFor(migration, "the applier");
    EXPECT_EQ(Oldest(migration), waiting[0].file);
  }
  route.Retarget(target().root().port);
  EXPECT_TRUE(migration.Converges());
  WaitUntilOldestIs(migration, waiting[2].file);
}

TEST_F(RetentionTest, AnUndecidedXaTransactionKeepsItsRowsUntilTheyAreApplied) {
  const auto starts = WriteFiles(1);
  Client branch(source().root());
  RunAll(branch,
         {"XA START 'x'", "INSERT INTO brt.t VALUES ('late')", "XA END 'x'", "XA PREPARE 'x'"});
  Migration migration(world(), {.flags = PurgingAtOnce()});
  WriteFiles(2);
  WaitUntilHeldFor(migration, "the undecided XA transaction");
  EXPECT_EQ(Oldest(migration), starts[1].file);
  migration.WaitUntilApplied();

  // Decided in the store, but not yet at the applier's checkpoint.
  migration.Stop();
  branch.Execute("XA COMMIT 'x'");
  const auto ends = WriteFiles(1);
  migration.Start();
  EXPECT_TRUE(migration.Converges());
  WaitUntilOldestIs(migration, ends[1].file);
}

TEST_F(RetentionTest, AnApplierThatIsAheadOfAFullDiskLetsOlderFilesGo) {
  Migration migration(world());
  const std::string open_file = FillStore(migration);
  LimitFileSize(migration.process().pid(), kRoom);
  InsertRows(source(), "brt.t", 1);  // It is applied from memory, and lost with the process.
  migration.WaitUntilApplied();
  migration.Kill();
  WriteFiles(1);

  RestartOnFullDisk(migration, {});
  WaitUntilOldestIs(migration, open_file);
  LimitFileSize(migration.process().pid(), RLIM_INFINITY);
  EXPECT_TRUE(migration.Converges());
}

TEST_F(RetentionTest, AnApplierWhoseFirstStartIsNotFetchedLetsOlderFilesGo) {
  for (const bool is_latest : {true, false}) {
    Migration migration(world());
    const std::string open_file = FillStore(migration);
    migration.Kill();
    target().Execute("DELETE FROM binrelay.checkpoint");
    source().Rotate();
    const BinlogStatus end = source().Status();

    RestartOnFullDisk(
        migration,
        {"--start", is_latest ? "latest" : fmt::format("{}:{}", end.file, end.position)});
    WaitUntilOldestIs(migration, open_file);
    LimitFileSize(migration.process().pid(), RLIM_INFINITY);
    migration.WaitUntilApplied();
    InsertRows(source(), "brt.t", 1);
    EXPECT_TRUE(migration.Converges());
  }
}

TEST_F(RetentionTest, AConsumerOfAPurgedHistoryIsNotTakenForOneOfTheNew) {
  Relay relay(WithAccounts());
  const BinlogStatus old_end = InsertRows(source(), "brt.t", 2).back();
  relay.WaitUntilCaughtUp(source());
  relay.Stop();
  ResetSource(source());
  source().Execute("CREATE TABLE brt.t (body LONGBLOB)");
  InsertRows(source(), "brt.t", 1, 300);
  relay.Start();
  relay.WaitForState("stopped");
  CheckedOutput(relay.Run("accept-history", {"--start", "earliest"}));
  relay.WaitUntilCaughtUp(source());

  Client admin = Admin(relay);
  EXPECT_TRUE(FailsWith(admin, "PURGE BINARY LOGS TO '" + old_end.file + "'", 1235, "older epoch"));
  admin.Execute("PURGE BINARY LOGS BEFORE '2200-01-01 00:00:00Z'");
  EXPECT_EQ(SourceJson(relay)["store"]["files"], 1);
  for (int life = 0; life < 2; ++life, relay.Stop(), relay.Start()) {
    EXPECT_TRUE(Refuses(relay, DumpRequest::After(old_end), "ambiguous"));
    EXPECT_TRUE(Refuses(relay, DumpRequest::At({old_end.file, 4}), "ambiguous"));
  }
}

TEST_F(RetentionTest, ReadersThatComeAndGoWhilePurgingRunsGetNoGap) {
  Relay relay(WithAccounts());
  relay.WaitUntilCaughtUp(source());
  std::atomic<bool> is_over = false;
  auto reading = std::async(std::launch::async, [&] {
    int dumps = 0;
    for (; !is_over; ++dumps) {
      const std::vector<std::string> gtids = GtidsOf(DumpTransactions(relay.endpoint(), {}));
      const auto number = [](const std::string& gtid) {
        return std::stoull(gtid.substr(gtid.find_last_of(":-") + 1));
      };
      EXPECT_TRUE(gtids.empty() ||
                  number(gtids.back()) - number(gtids.front()) + 1 == gtids.size());
      CheckedOutput(relay.Run("verify"));
    }
    return dumps;
  });
  Client admin = Admin(relay);
  for (int round = 0; round < 20; ++round) {
    const auto starts = WriteFiles(2);
    relay.WaitUntilCaughtUp(source());
    const auto purge = [&] { admin.Execute("PURGE BINARY LOGS TO '" + starts[1].file + "'"); };
    EXPECT_THAT(ErrorOf(purge).number(), testing::AnyOf(0, kInUse));
  }
  is_over = true;
  EXPECT_GT(reading.get(), 0);
  EXPECT_GT(Metric(relay, "purged_files_total"), 0);
}

}  // namespace
}  // namespace binrelay::harness
