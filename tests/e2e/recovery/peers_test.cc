// Two relays of one source name each other as peers, and hold every commit between them.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <atomic>
#include <list>
#include <thread>

#include "tests/e2e/writes.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string AddressAt(int port) { return fmt::format("127.0.0.1:{}", port); }

// Commits wait for one acknowledgement, for good.
Arguments WaitingForOneRelay(Series series) {
  if (series == Series::kMariaDb) {
    return {"--rpl-semi-sync-master-enabled=ON", "--rpl-semi-sync-master-timeout=3600000",
            "--rpl-semi-sync-master-wait-point=AFTER_SYNC"};
  }
  return {"--plugin-dir=" + BaseDir(series) + "/lib/plugin", "--plugin-load-add=semisync_source.so",
          "--rpl-semi-sync-source-enabled=ON", "--rpl-semi-sync-source-timeout=3600000"};
}

// Commits the rows (writer, 1), (writer, 2), ... on a thread, until it loses the server.
class CountingWriter {
 public:
  CountingWriter(const Server& primary, int writer)
      : client_(primary.root()), thread_([this, writer](const std::stop_token& stop) {
          ErrorOf([&] {
            for (int n = 1; !stop.stop_requested(); confirmed_ = n++) {
              client_.Execute(fmt::format("INSERT INTO test.counted VALUES ({}, {})", writer, n));
            }
          });
        }) {}

  int confirmed() const { return confirmed_; }
  void WaitForMore(int commits) const {
    WaitUntil("more is committed", [&, goal = confirmed_ + commits] { return confirmed_ >= goal; });
  }
  void Join() { thread_.join(); }

 private:
  Client client_;
  std::atomic<int> confirmed_ = 0;
  std::jthread thread_;
};

RelayStatus WaitUntilHolds(Relay& relay, const BinlogStatus& end) {
  return relay.WaitForStatus("holds " + end.gtid_set,
                             [&](const RelayStatus& status) { return status.durable == end; });
}

RelayStatus WaitUntilRefuses(Relay& relay, const std::string& text) {
  return relay.WaitForStatus("refuses the standby", [&](const RelayStatus& status) {
    return status.state == "stopped" && status.error.find(text) != std::string::npos;
  });
}

// Whether `relay` has the file in `epoch` as `server` has it on its disk, but for the in-use flag.
testing::AssertionResult HasCopy(const Relay& relay, int epoch, const Server& server,
                                 const std::string& file) {
  constexpr std::size_t kFlagsByte = 21;
  const TempDir out;
  CheckedOutput(relay.Run("export", {"--epoch", std::to_string(epoch), "--out", out.path(), file}));
  std::string original = ReadFile(server.PathOf(file));
  original[kFlagsByte] = 0;
  WriteFile(out / "original", original);
  return SameFile(out / "original", out / file);
}

struct RelayPair {
  explicit RelayPair(Series series, bool semi_sync = false)
      : primary(series, semi_sync ? WaitingForOneRelay(series) : Arguments()), standby(series) {
    standby.Execute("SET GLOBAL read_only = ON");
    // Both get the same flags, so each also has itself as a peer.
    flags = {"--failover", AddressAt(standby.port()), "--peer", AddressAt(first.port()),
             "--peer",     AddressAt(second.port())};
    if (semi_sync) flags.emplace_back("--semi-sync");
    for (Relay* relay : {&first, &second}) {
      relay->Stop();
      relay->options().flags = flags;
      relay->Start();
      relay->WaitForState("following");
    }
  }

  void Promote() {
    standby.StopReplication();
    standby.Execute("SET GLOBAL read_only = OFF");
  }

  Server primary;
  Replica standby;
  Relay first{primary.endpoint()};
  Relay second{primary.endpoint()};
  Arguments flags;
};

class SemiSyncPeersTest : public SeriesTest {};

// One relay dies early, and the other with the primary. The standby reads the one that is behind.
TEST_P(SemiSyncPeersTest, NoAcknowledgedCommitIsLost) {
  RelayPair pair(GetParam(), true);
  pair.primary.Execute("CREATE DATABASE IF NOT EXISTS test");
  pair.primary.Execute("CREATE TABLE test.counted (writer INT, n INT, PRIMARY KEY (writer, n))");
  pair.standby.FollowByGtid(pair.first.endpoint());
  std::list<CountingWriter> writers;
  for (int i = 0; i < 3; ++i) writers.emplace_back(pair.primary, i);
  writers.front().WaitForMore(20);
  pair.second.Kill();
  writers.front().WaitForMore(20);
  pair.second.Start();
  writers.front().WaitForMore(20);
  pair.first.Kill();
  writers.front().WaitForMore(20);
  pair.second.Kill();
  pair.primary.Kill();
  for (CountingWriter& writer : writers) writer.Join();

  pair.first.Start();
  const BinlogStatus behind = pair.first.Status().stored;
  pair.second.Start();
  const BinlogStatus end = pair.second.Status().stored;
  EXPECT_NE(behind, end);
  EXPECT_EQ(WaitUntilHolds(pair.first, end).state, "connecting");
  EXPECT_EQ(pair.second.Status().state, "connecting");

  pair.standby.WaitUntilApplied(end);
  pair.Promote();
  int number = 0;
  for (const CountingWriter& writer : writers) {
    EXPECT_EQ(pair.standby.sql().Value(
                  fmt::format("SELECT COUNT(*) FROM test.counted WHERE writer = {} AND n <= {}",
                              number++, writer.confirmed())),
              std::to_string(writer.confirmed()));
  }
  pair.standby.Execute("INSERT INTO test.counted VALUES (9, 1)");
  for (Relay* relay : {&pair.first, &pair.second}) {
    relay->WaitUntilCaughtUp(pair.standby);
    EXPECT_EQ(relay->Run("verify").status, 0);
  }
}

// MariaDB 10.11 has been seen to stop answering logins when a semi-sync replica is killed under
// load.
INSTANTIATE_TEST_SUITE_P(, SemiSyncPeersTest, testing::Values(Series::kMySql84),
                         testing::PrintToStringParamName());

class PeersTest : public SeriesTest {};

TEST_P(PeersTest, AServerThatLacksWhatOnlyThePeerHasIsRefused) {
  RelayPair pair(GetParam());
  const std::string table = CreateTable(pair.primary, "t");
  pair.standby.FollowByGtid(pair.second.endpoint());
  pair.standby.WaitUntilCaughtUp(pair.primary);
  pair.second.WaitUntilCaughtUp(pair.primary);
  pair.second.Stop();
  InsertRows(pair.primary, table, 2);
  const std::string closed = pair.primary.Rotate();

  // A third begins so late that it cannot give the second what that lacks.
  Relay late({.source = pair.primary.endpoint().Url(), .flags = {"--start", "latest"}});
  late.WaitForState("following");
  const BinlogStatus end = InsertRows(pair.primary, table, 2).back();
  pair.first.WaitUntilCaughtUp(pair.primary);
  late.WaitUntilCaughtUp(pair.primary);
  pair.primary.Kill();
  pair.Promote();

  pair.second.options().flags = {"--failover", AddressAt(pair.standby.port()), "--peer",
                                 AddressAt(late.port())};
  pair.second.Start();
  EXPECT_NE(WaitUntilRefuses(pair.second, "which the peer").stored, end);
  late.Kill();
  WaitUntil("the peer is missed twice", [&] {
    const std::string log = pair.second.Log();
    return log.find("failover: cannot connect") != log.rfind("failover: cannot connect");
  });
  EXPECT_EQ(pair.second.Status().state, "stopped");
  pair.second.Stop();

  pair.second.options().flags = pair.flags;
  pair.second.Start();
  EXPECT_EQ(WaitUntilRefuses(pair.second, "it lacks the transactions").stored, end);
  EXPECT_TRUE(HasCopy(pair.second, 1, pair.primary, closed));
  EXPECT_TRUE(HasCopy(pair.second, 1, pair.primary, end.file));

  pair.standby.FollowByGtid(pair.second.endpoint());
  pair.standby.WaitUntilApplied(end);
  pair.Promote();
  pair.first.WaitUntilCaughtUp(pair.standby);
  pair.second.WaitUntilCaughtUp(pair.standby);
}

TEST_P(PeersTest, ARelayAndItsConsumersCatchUpAcrossAFailover) {
  RelayPair pair(GetParam());
  const std::string table = CreateTable(pair.primary, "t");
  pair.standby.FollowByGtid(pair.first.endpoint());
  pair.second.WaitUntilCaughtUp(pair.primary);
  pair.second.Stop();
  const std::vector<BinlogStatus> old = InsertRows(pair.primary, table, 3);
  pair.standby.WaitUntilCaughtUp(pair.primary);
  pair.primary.Kill();
  pair.Promote();
  InsertRows(pair.standby, table, 2);
  const std::string closed = pair.standby.Rotate();
  const BinlogStatus end = InsertRows(pair.standby, table, 2).back();
  pair.first.WaitUntilCaughtUp(pair.standby);
  const auto expected =
      GtidsOf(DumpTransactions(pair.standby.endpoint(), DumpRequest::After(old[1])));
  ASSERT_EQ(expected.size(), 6U);
  pair.standby.Kill();

  // The consumer has read further from the first relay than the second has got.
  pair.first.Stop();
  pair.second.Start();
  Dump consumer(pair.second.endpoint(), DumpRequest::After(old[1]).Blocking(7));
  pair.first.Start();
  for (const std::string& gtid : expected) EXPECT_EQ(consumer.NextGtidEvent().Gtid(), gtid);

  EXPECT_EQ(WaitUntilHolds(pair.second, end).state, "connecting");
  EXPECT_TRUE(HasCopy(pair.second, 1, pair.primary, old.back().file));
  EXPECT_TRUE(HasCopy(pair.second, 2, pair.standby, closed));
  pair.standby.Start();
  InsertRows(pair.standby, table, 1);
  for (Relay* relay : {&pair.first, &pair.second}) {
    relay->WaitUntilCaughtUp(pair.standby);
    EXPECT_THAT(relay->HttpGet("/status"), testing::ContainsRegex("\"epoch\": ?2"));
  }
}

// The second changes servers without the end of the old primary's file, which the first has.
TEST_P(PeersTest, APeerThatLeftTheOldPrimaryEarlierIsJoinedByGtid) {
  RelayPair pair(GetParam());
  const std::string table = CreateTable(pair.primary, "t");
  pair.standby.FollowByGtid(pair.first.endpoint());
  pair.second.WaitUntilCaughtUp(pair.primary);
  pair.second.Stop();
  InsertRows(pair.primary, table, 2);
  pair.standby.WaitUntilCaughtUp(pair.primary);
  pair.first.Stop();
  pair.primary.Kill();
  pair.Promote();
  pair.second.Start();
  const BinlogStatus end = InsertRows(pair.standby, table, 2).back();
  pair.second.WaitUntilCaughtUp(pair.standby);
  pair.standby.Kill();

  pair.first.Start();
  EXPECT_EQ(WaitUntilHolds(pair.first, end).state, "connecting");
  EXPECT_TRUE(HasCopy(pair.first, 2, pair.standby, end.file));
}

INSTANTIATE_TEST_SUITE_P(, PeersTest, testing::Values(Series::kMySql57, Series::kMariaDb),
                         testing::PrintToStringParamName());

class PeerEdgesTest : public SeriesTest {};

TEST_P(PeerEdgesTest, AConsumerByPositionMovesToTheRelayThatIsBehind) {
  Server primary(GetParam());
  Relay ahead(primary.endpoint());
  CuttingProxy link(ahead.port());
  Relay behind({.source = primary.endpoint().Url(), .flags = {"--peer", AddressAt(link.port())}});
  const std::string table = CreateTable(primary, "t");
  behind.WaitUntilCaughtUp(primary);
  behind.Stop();
  const std::vector<BinlogStatus> places = InsertRows(primary, table, 3, 400'000);
  ahead.WaitUntilCaughtUp(primary);
  primary.Kill();

  link.Stall();
  behind.Start();
  Dump consumer(behind.endpoint(), DumpRequest::At(places[2]).Blocking(7));
  link.CutAfter(Direction::kToClient, 700'000);
  link.Resume();
  EXPECT_EQ(consumer.NextGtidEvent().start_position(), places[2].position);
  WaitUntilHolds(behind, places.back());
  EXPECT_EQ(link.faults(), 1);
  EXPECT_TRUE(HasCopy(behind, 1, primary, places.back().file));
  EXPECT_THAT(ahead.Status().replicas, testing::IsEmpty());
}

// The stranger has the source's server id and file names, and is further along.
TEST_P(PeerEdgesTest, PeersOfNoUseAreLeftAside) {
  Server primary(GetParam());
  Replica standby(GetParam());
  Server stranger(GetParam(), {fmt::format("--server-id={}", primary.port())});
  InsertRows(stranger, CreateTable(stranger, "other"), 20);
  Relay foreign(stranger.endpoint());
  foreign.WaitUntilCaughtUp(stranger);
  CuttingProxy hung(foreign.port());
  hung.Stall();
  const Port down;
  Arguments flags = {"--failover", AddressAt(standby.port())};
  for (const int port : {hung.port(), down.number(), foreign.port(), stranger.port()}) {
    flags = Concat(flags, {"--peer", AddressAt(port)});
  }
  standby.Execute("SET GLOBAL read_only = ON");
  Relay relay({.source = primary.endpoint().Url(), .flags = flags});
  standby.FollowByGtid(relay.endpoint());
  const std::string table = CreateTable(primary, "t");
  const BinlogStatus end = relay.WaitUntilCaughtUp(primary).stored;
  standby.WaitUntilApplied(end);

  const TempDir dir;
  WriteFile(dir / "config",
            fmt::format("[[source]]\nname = 'default'\nurl = '{}'\npeers = ['{}', '{}', '{}']\n",
                        primary.endpoint().Url(), AddressAt(relay.port()), AddressAt(down.number()),
                        AddressAt(stranger.port())));
  const std::string report = RunBinrelay({"check", "--config", dir / "config"}).out;
  EXPECT_THAT(report, HasSubstr(AddressAt(relay.port()) + ": nothing to change"));
  const auto wait_for_log = [&](const std::string& text) {
    WaitUntil("it logs " + text, [&] { return relay.Log().find(text) != std::string::npos; });
  };
  for (const int port : {down.number(), stranger.port()}) {
    EXPECT_THAT(report, HasSubstr(AddressAt(port) + ":\n  advice: this peer cannot be used"));
    wait_for_log(AddressAt(port) + " cannot be used in a failover");
  }
  EXPECT_THAT(relay.Log(), Not(HasSubstr(AddressAt(foreign.port()))));

  primary.Kill();
  wait_for_log(AddressAt(stranger.port()) + ": it is not a relay");
  EXPECT_EQ(relay.Status().stored, end);
  standby.StopReplication();
  standby.Execute("SET GLOBAL read_only = OFF");
  InsertRows(standby, table, 1);
  relay.WaitUntilCaughtUp(standby);
  EXPECT_THAT(relay.Log(), HasSubstr(AddressAt(hung.port()) + " before the failover"));
  EXPECT_THAT(relay.Log(), Not(HasSubstr("caught up with it")));
}

INSTANTIATE_TEST_SUITE_P(, PeerEdgesTest, testing::Values(Series::kMariaDb),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace binrelay::harness
