// A relay and its archive on a real MinIO.

#include <gmock/gmock.h>

#include <filesystem>
#include <list>

#include "tests/e2e/operate/observing.h"
#include "tests/e2e/recovery/archive_rig.h"
#include "tests/e2e/recovery/faulty_proxy.h"
#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/minio.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

struct PrimaryAndBucket {
  PrimaryAndBucket() { ExportEnvironment(minio.Environment()); }

  Server primary;
  Minio minio;
};

class ArchiveTest : public SharedTest<PrimaryAndBucket> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(DefaultSeries());
    REQUIRE_MINIO();
    name_ = testing::UnitTest::GetInstance()->current_test_info()->name();
    proxy_.emplace(world().minio.port());
    StartAfresh(primary());
    start_ = primary().Status();
    table_ = CreateTable(primary(), name_);
  }

  static Server& primary() { return world().primary; }
  FaultyProxy& proxy() { return *proxy_; }
  const BinlogStatus& start() const { return start_; }
  const std::string& table() const { return table_; }

  Arguments Alone() const {
    return {"--archive", Minio::Url(name_), "--archive-endpoint", proxy_->endpoint()};
  }
  RelayOptions Archiving(const Arguments& more = KeepingLittle()) const {
    return {primary().endpoint().Url(),
            Concat(Concat(Alone(), {"--archive-max-delay", "200ms"}), more)};
  }
  std::vector<BinlogStatus> WriteFiles(int count, std::size_t rows = 2) const {
    return WriteBinlogs(primary(), table_, count, rows);
  }
  void ExpectServesAll(const Relay& relay) const {
    const DumpRequest all = DumpRequest::After(start_);
    EXPECT_TRUE(DumpTransactions(relay.endpoint(), all) ==
                DumpTransactions(primary().endpoint(), all));
  }

 private:
  std::string name_;
  std::string table_;
  BinlogStatus start_;
  std::optional<FaultyProxy> proxy_;
};

TEST_F(ArchiveTest, ReadersGetArchivedHistoryWithoutKnowingIt) {
  Relay relay(Archiving());
  const std::vector<BinlogStatus> starts = WriteFiles(3);
  InsertRows(primary(), table(), 3);
  WaitUntilArchived(relay, primary());
  WaitUntilLocalFilesAre(relay, 1);

  ExpectServesAll(relay);
  const DumpRequest by_position = DumpRequest::At(starts[1]);
  EXPECT_TRUE(DumpTransactions(relay.endpoint(), by_position) ==
              DumpTransactions(primary().endpoint(), by_position));
  Client client(relay.endpoint());
  EXPECT_EQ(client.Query("SHOW BINARY LOGS").size(), 4U);
  EXPECT_EQ(client.Value("SELECT @@GLOBAL.gtid_purged"),
            primary().sql().Value("SELECT @@GLOBAL.gtid_purged"));
  EXPECT_EQ(SourceJson(relay)["oldest"]["file"], start().file);
  EXPECT_EQ(Metric(relay, "archive_files"), 4);
  EXPECT_GT(Metric(relay, "oldest_time_seconds"), 1.7e9);

  const std::string changes = CheckedOutput(relay.Run("tail"));
  EXPECT_THAT(changes, HasSubstr("CREATE TABLE"));
  EXPECT_EQ(CheckedOutput(RunBinrelay(Concat({"tail"}, Alone()))), changes);
  const Arguments query = {"--position", start().file + ":4"};
  EXPECT_EQ(CheckedOutput(RunBinrelay(Concat(Concat({"locate"}, query), Alone()))),
            CheckedOutput(relay.Run("locate", query)));
  EXPECT_TRUE(ExportsBinlogsOf(primary(), start().file, Alone()));
  EXPECT_TRUE(ExportsBinlogsOf(primary(), start().file, {"--data-dir", relay.data_dir()}));
  EXPECT_THAT(CheckedOutput(relay.Run("verify")), HasSubstr("/default is sound: " + start().file));
}

TEST_F(ArchiveTest, TheApplierReadsIt) {
  Relay relay(Archiving());
  WriteFiles(2);
  WaitUntilArchived(relay, primary());
  WaitUntilLocalFilesAre(relay, 1);
  relay.Stop();

  Server target;
  target.Execute("CREATE DATABASE IF NOT EXISTS test");
  relay.options() = Archiving({"--target", target.root().Url()});
  proxy().Refuse(503, "SlowDown", {.method = "GET", .containing = ".seg", .times = 12});
  relay.Start();
  relay.WaitForStatus("has applied all", [](const RelayStatus& status) {
    return status.applier.applied == status.stored;
  });
  EXPECT_EQ(target.sql().Value("SELECT COUNT(*) FROM " + table()), "4");
}

TEST_F(ArchiveTest, ASeekReadsAFewRangesOfALargeFile) {
  Relay relay(Archiving());
  const BinlogStatus middle = InsertRows(primary(), table(), 24, 1'000'000)[12];
  primary().Rotate();
  WaitUntilArchived(relay, primary());
  relay.Stop();

  const int requests = proxy().requests();
  const std::uint64_t bytes = proxy().reply_bytes();
  const std::string position = middle.file + ":" + std::to_string(middle.position);
  const auto found = nlohmann::json::parse(
      CheckedOutput(RunBinrelay(Concat({"locate", "--position", position}, Alone()))));
  EXPECT_EQ(found["position"], middle.position);
  EXPECT_LE(proxy().requests() - requests, 8);  // Six of them open the archive.
  EXPECT_LT(proxy().reply_bytes() - bytes, 1'500'000U);
  EXPECT_TRUE(ExportsBinlogsOf(primary(), start().file, Alone()));
}

TEST_F(ArchiveTest, WhileItRefusesNothingIsPurgedAndAllIsServed) {
  Relay relay(Archiving());
  WaitUntilArchived(relay, primary());
  proxy().Refuse(403, "AccessDenied");
  WriteFiles(2);
  relay.WaitUntilCaughtUp(primary());
  WaitForArchiveError(relay, "archive_refused");
  WaitUntil("retention waits", [&] {
    return SourceJson(relay)["store"]["held"].dump().find("the archive") != std::string::npos;
  });
  EXPECT_EQ(Metric(relay, "archive_up"), 0);
  EXPECT_GT(Metric(relay, "archive_lag_seconds"), 0);

  relay.Kill();
  relay.Start();
  WaitForArchiveError(relay, "archive_refused");
  EXPECT_EQ(SourceJson(relay)["store"]["local_files"], 3);
  ExpectServesAll(relay);

  proxy().Heal();
  proxy().LoseReply({.method = "PUT", .containing = "manifest", .times = 3});
  WaitUntilArchived(relay, primary());
  WaitUntilLocalFilesAre(relay, 1);
  ExpectServesAll(relay);
}

TEST_F(ArchiveTest, AStalledBucketHoldsUpOnlyThoseWhoNeedIt) {
  Relay relay(Archiving(Concat(KeepingLittle(), {"--loops", "1"})));
  const std::vector<BinlogStatus> starts = WriteFiles(2);
  WaitUntilArchived(relay, primary());
  WaitUntilLocalFilesAre(relay, 1);

  proxy().Stall();
  const int requests = proxy().requests({.method = "GET"});
  std::list<Dump> cold;
  for (std::uint32_t id = 100; id < 112; ++id) {
    cold.emplace_back(
        relay.endpoint(),
        (id % 2 == 0 ? DumpRequest::At(starts[0]) : DumpRequest::After(start())).Blocking(id));
  }
  WaitUntil("a reader asks the bucket",
            [&] { return proxy().requests({.method = "GET"}) > requests; });
  const BinlogStatus before = InsertRows(primary(), table(), 2).front();
  relay.WaitUntilCaughtUp(primary());
  EXPECT_EQ(GtidsOf(DumpTransactions(relay.endpoint(), DumpRequest::After(before))).size(), 2U);

  // Had the live reader waited for a worker, some of these would have timed out by now.
  proxy().Heal();
  for (Dump& dump : cold) EXPECT_NE(dump.NextGtidEvent().Gtid(), "");
}

TEST_F(ArchiveTest, AnEmptyFolderTakesUpTheHistory) {
  Relay relay(Archiving());
  WriteFiles(2);
  InsertRows(primary(), table(), 30, 50'000);
  WaitUntilArchived(relay, primary());
  relay.Kill();
  std::filesystem::remove_all(relay.data_dir());
  const DumpRequest all = DumpRequest::After(start());
  const BinlogStatus end = primary().Status();
  std::vector<Event> expected = DumpTransactions(primary().endpoint(), all);
  WaitUntil("the source has only its open file", [&] {
    primary().PurgeBefore(end.file);
    return primary().Binlogs().size() == 1;
  });
  InsertRows(primary(), table(), 2);
  for (const Event& event : DumpTransactions(primary().endpoint(), DumpRequest::At(end)))
    expected.push_back(event);

  proxy().Refuse(403, "AccessDenied");
  const Outcome blind =
      relay.Run("serve", Concat({"--source", primary().endpoint().Url(), "--listen", "127.0.0.1:0",
                                 "--http", "127.0.0.1:0"},
                                Alone()));
  EXPECT_EQ(blind.status, 1);
  EXPECT_THAT(blind.err, HasSubstr("a first start must look for history in the archive"));
  proxy().Heal();

  relay.Start();
  WaitUntilArchived(relay, primary());
  EXPECT_TRUE(DumpTransactions(relay.endpoint(), all) == expected);
  CheckedOutput(relay.Run("verify"));
}

TEST_F(ArchiveTest, OfTwoRelaysOneWritesAndTheOtherSaysSo) {
  Relay first(Archiving());
  WriteFiles(1);
  WaitUntilArchived(first, primary());
  Relay second(Archiving());
  EXPECT_THAT(WaitForArchiveError(second, "archive_in_use"),
              HasSubstr(std::to_string(first.port())));
  Relay stranger(primary().endpoint());
  stranger.WaitUntilCaughtUp(primary());
  stranger.Stop();
  stranger.options() = Archiving();
  stranger.Start();
  WaitForArchiveError(stranger, "archive_of_other_history");

  WriteFiles(1);
  WaitUntilArchived(first, primary());
  first.Kill();
  WriteFiles(1);
  WaitUntilArchived(second, primary());
  first.Start();
  WaitForArchiveError(first, "archive_in_use");
  first.WaitUntilCaughtUp(primary());
  stranger.WaitUntilCaughtUp(primary());
  EXPECT_EQ(SourceJson(stranger)["store"]["local_files"], 4);
  for (const Relay* relay : {&first, &second, &stranger}) ExpectServesAll(*relay);
  EXPECT_TRUE(ExportsBinlogsOf(primary(), start().file, Alone()));
}

TEST_F(ArchiveTest, OnlyItsOwnMaxAgeDeletes) {
  RelayOptions options = Archiving({});
  options.toml = "[[account]]\nuser = 'repl'\npassword = 'open-sesame'\nadmin = true\n";
  Relay relay(options);
  const std::vector<BinlogStatus> starts = WriteFiles(3);
  WaitUntilArchived(relay, primary());
  Client(relay.endpoint()).Execute("PURGE BINARY LOGS TO '" + starts[2].file + "'");
  WaitUntilLocalFilesAre(relay, 2);
  ExpectServesAll(relay);
  relay.Stop();

  relay.options().flags = Archiving({"--archive-max-age", "1ms", "--reconnect-grace", "1ms"}).flags;
  relay.Start();
  WaitUntil("the old files have expired", [&] {
    const nlohmann::json source = SourceJson(relay);
    return source["archive"]["files"] == 1 && source["oldest"]["file"] == starts[2].file;
  });
  EXPECT_EQ(
      ErrorOf([&] { DumpTransactions(relay.endpoint(), DumpRequest::After(start())); }).number(),
      1236U);
  relay.Stop();
  EXPECT_THAT(CheckedOutput(RunBinrelay(Concat({"verify"}, Alone()))),
              HasSubstr("sound: " + starts[3].file));
  EXPECT_TRUE(ExportsBinlogsOf(primary(), starts[2].file, {"--data-dir", relay.data_dir()}));
}

}  // namespace
}  // namespace binrelay::harness
