// With the relay as its only semi-sync replica, a primary loses no commit that it has confirmed.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <thread>

#include "tests/e2e/compat/support.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

// Commits rows (writer, 1), (writer, 2), ... on a thread, until it has `count` or loses the server.
class Writer {
 public:
  Writer(const Server& primary, const std::string& table, int writer, int count)
      : client_(primary.root()), thread_([=, this] {
          ErrorOf([&] {
            for (int n = 1; n <= count; confirmed_ = n++) {
              client_.Execute(fmt::format("INSERT INTO {} VALUES ({}, {})", table, writer, n));
            }
          });
        }) {}

  // How many commits it has seen succeed.
  int confirmed() const { return confirmed_; }
  int Finish() {
    thread_.join();
    return confirmed_;
  }

 private:
  Client client_;
  std::atomic<int> confirmed_ = 0;
  std::jthread thread_;
};

void WaitForSemiSync(Relay& relay, const std::string& state) {
  relay.WaitForStatus("has semi-sync " + state, [&](const RelayStatus& status) {
    return status.state == "following" && status.semi_sync == state;
  });
}

struct SemiSyncPair {
  SemiSyncPlugin plugin;
  Server primary{plugin.series, plugin.SourceOptions()};
  Relay relay{{.source = primary.endpoint().Url(), .flags = {"--semi-sync"}}};

  explicit SemiSyncPair(Series series) : plugin(series) { WaitForSemiSync(relay, "active"); }

  std::string NewTable(const std::string& name) {
    primary.Execute("CREATE DATABASE IF NOT EXISTS test");
    primary.Execute("CREATE TABLE test." + name + " (writer INT, n INT, PRIMARY KEY (writer, n))");
    return "test." + name;
  }

  int Counter(const std::string& name) {
    return std::stoi(StatusValue(primary, plugin.SourceVariable(name)));
  }

  void WaitUntilACommitWaits() {
    WaitUntil("a commit waits", [&] { return Counter("wait_sessions") > 0; });
  }

  void Restart(const Arguments& flags, const std::string& parameters = "") {
    relay.Stop();
    relay.options() = {.source = primary.endpoint().Url(parameters), .flags = flags};
    relay.Start();
  }

  // Each commit must be durable in the relay by the time that it returns.
  void ExpectCommitsAreAcknowledged(const std::string& name) {
    const std::string table = CreateTable(primary, name);
    const int acknowledged = Counter("yes_tx");
    const int abandoned = Counter("no_tx");
    for (const std::size_t bytes : {100UL, 300'000UL, 100UL, 100UL}) {
      const BinlogStatus end = InsertRows(primary, table, 1, bytes).back();
      EXPECT_EQ(relay.Status().durable.gtid_set, end.gtid_set);
    }
    EXPECT_EQ(Counter("yes_tx"), acknowledged + 4);
    EXPECT_EQ(Counter("no_tx"), abandoned);
  }
};

using SemiSyncSeriesTest = SharedSeriesTest<SemiSyncPair>;

TEST_P(SemiSyncSeriesTest, CommitsAreAcknowledgedOverEveryKindOfLink) {
  int number = 0;
  for (const char* link : {"ssl-mode=DISABLED", "ssl-mode=DISABLED&compression=zlib", ""}) {
    SCOPED_TRACE(link);
    world().Restart({"--semi-sync"}, link);
    world().ExpectCommitsAreAcknowledged(fmt::format("link{}", ++number));
  }
}

// The transaction is already stored, so the relay meets it only while it checks its own tail.
TEST_P(SemiSyncSeriesTest, ACommitThatWaitsIsReleasedByARestartedRelay) {
  const std::string table = world().NewTable("waiting");
  world().Restart({});
  WaitForSemiSync(world().relay, "off");
  Writer writer(world().primary, table, 1, 1);
  world().WaitUntilACommitWaits();
  world().relay.WaitForStatus("has the transaction", [&](const RelayStatus& status) {
    return status.durable.position == world().primary.Status().position;
  });
  EXPECT_EQ(writer.confirmed(), 0);
  world().Restart({"--semi-sync"});
  EXPECT_EQ(writer.Finish(), 1);
}

// The replica has semi-sync enabled too, and learns of most commits with the primary dead.
TEST_P(SemiSyncSeriesTest, KillingPrimaryAndRelayLosesNoConfirmedCommit) {
  const auto doomed = TakeWorld();
  const std::string table = doomed->NewTable("promised");
  Replica replica(series(), doomed->plugin.ReplicaOptions());
  replica.FollowByGtid(doomed->relay.endpoint());
  replica.WaitUntilCaughtUp(doomed->primary);
  replica.StopReplication();

  std::list<Writer> writers;
  for (int i = 0; i < 4; ++i) writers.emplace_back(doomed->primary, table, i, 1'000'000);
  WaitUntil("every writer has committed", [&] {
    return std::ranges::all_of(writers, [](const Writer& w) { return w.confirmed() >= 50; });
  });
  doomed->relay.Kill();
  doomed->primary.Kill();

  doomed->relay.Start();
  replica.StartReplication();
  replica.WaitUntilApplied(doomed->relay.Status().stored);
  int number = 0;
  for (Writer& writer : writers) {
    const int confirmed = writer.Finish();
    EXPECT_EQ(
        replica.sql().Value(fmt::format("SELECT COUNT(*) FROM {} WHERE writer = {} AND n <= {}",
                                        table, number++, confirmed)),
        std::to_string(confirmed));
  }
}

INSTANTIATE_FOR_ALL_SERIES(SemiSyncSeriesTest);

struct DefaultPair : SemiSyncPair {
  DefaultPair() : SemiSyncPair(DefaultSeries()) {}
};

using SemiSyncTest = SharedTest<DefaultPair>;

TEST_F(SemiSyncTest, ConcurrentCommitsAcrossFilesAreAllAcknowledged) {
  const std::string table = world().NewTable("busy");
  const int abandoned = world().Counter("no_tx");
  world().primary.Execute("SET GLOBAL max_binlog_size = 16384");
  std::list<Writer> writers;
  for (int i = 0; i < 8; ++i) writers.emplace_back(world().primary, table, i, 50);
  for (Writer& writer : writers) EXPECT_EQ(writer.Finish(), 50);
  world().primary.Execute("SET GLOBAL max_binlog_size = DEFAULT");
  EXPECT_GT(world().primary.Binlogs().size(), 4U);
  EXPECT_EQ(world().Counter("no_tx"), abandoned);
}

TEST_F(SemiSyncTest, ASwitchedOffPluginShowsInTheStatus) {
  const std::string enable = "SET GLOBAL " + world().plugin.SourceVariable("enabled");
  world().primary.Execute(enable + " = OFF");
  WaitForSemiSync(world().relay, "disabled_on_source");
  EXPECT_THAT(world().relay.Log(), HasSubstr("semi-sync is disabled on the source"));
  world().primary.Execute(enable + " = ON");
  world().ExpectCommitsAreAcknowledged("enabled_again");
}

// Only MariaDB counts the acknowledgements that it gets.
TEST(GroupCommitTest, CommitsThatArriveTogetherShareAnAcknowledgement) {
  REQUIRE_SERIES(Series::kMariaDb);
  SemiSyncPair pair(Series::kMariaDb);
  const std::string table = pair.NewTable("together");
  CuttingProxy link(pair.primary.port());
  pair.relay.Stop();
  pair.relay.options().source = link.endpoint().Url();
  pair.relay.options().source_toml = "silence_timeout = '600s'";
  pair.relay.Start();
  pair.NewTable("attached");

  // With AFTER_SYNC, a commit that waits would hold back the others.
  pair.primary.Execute("SET GLOBAL rpl_semi_sync_master_wait_point = AFTER_COMMIT");
  constexpr int kCommits = 8;
  const int requested = pair.Counter("request_ack");
  const int received = pair.Counter("get_ack");
  link.Stall();
  std::list<Writer> writers;
  for (int i = 1; i <= kCommits; ++i) {
    writers.emplace_back(pair.primary, table, i, 1);
    WaitUntil("the commit is sent", [&] { return pair.Counter("request_ack") == requested + i; });
  }
  link.Resume();
  for (Writer& writer : writers) EXPECT_EQ(writer.Finish(), 1);
  EXPECT_LT(pair.Counter("get_ack") - received, kCommits);
}

// MariaDB has semi-sync built in.
TEST(SemiSyncPluginTest, AMissingPluginGivesAWarningAndIsUsedOnceInstalled) {
  REQUIRE_SERIES(Series::kMySql84);
  Server primary(Series::kMySql84);
  Relay relay(
      {.source = primary.endpoint().Url("compression=zstd"), .source_toml = "semi_sync = true"});
  const std::string table = CreateTable(primary, "t");
  EXPECT_EQ(relay.WaitUntilCaughtUp(primary).semi_sync, "unsupported_by_source");
  EXPECT_THAT(relay.Log(), HasSubstr("the source has no semi-sync plugin"));

  primary.Execute("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
  primary.Execute("SET GLOBAL rpl_semi_sync_source_timeout = 3600000");
  primary.Execute("SET GLOBAL rpl_semi_sync_source_enabled = ON");
  InsertRows(primary, table, 3);
  EXPECT_EQ(StatusValue(primary, "Rpl_semi_sync_source_yes_tx"), "3");
  WaitForSemiSync(relay, "active");
}

}  // namespace
}  // namespace binrelay::harness
