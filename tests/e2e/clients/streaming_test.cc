// Real CDC clients print through the relay what they print from the primary, and go on after a
// restart of the relay.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/e2e/clients/cdc_client.h"
#include "tests/e2e/clients/shop.h"

namespace binrelay::harness {
namespace {

struct Habits {
  bool by_gtid = false;
  bool needs_pass_through = false;
  bool takes_snapshot = false;
  bool exits_when_disconnected = false;
};

class StreamingTest : public SharedSeriesTest<RelayedPrimary> {
 protected:
  static void ExpectSameChanges(const CdcProgram& program, const Habits& habits) {
    REQUIRE_CLIENT(program);
    Server& primary = world().primary;
    Relay& relay = world().relay;
    const std::string test = testing::UnitTest::GetInstance()->current_test_info()->name();
    const Shop shop(primary, test.substr(0, test.find('/')));
    relay.WaitUntilCaughtUp(primary);
    const Endpoint source = CreateAccount(primary, shop.database(), kCdcRights);
    CdcClient direct(program, primary, {source, shop.database(), habits.by_gtid});
    CdcClient relayed(
        program, primary,
        {world().RelayEndpoint(habits.needs_pass_through), shop.database(), habits.by_gtid});
    direct.Start();
    relayed.Start();
    direct.WaitUntil("reads the binlog", [&] { return IsReading(source.user); });
    relayed.WaitUntil("reads the binlog", [&] { return IsReading(relayed); });
    const auto write_and_wait = [&](const std::string& tag) {
      shop.Insert(primary, tag);
      direct.WaitFor(tag);
      relayed.WaitFor(tag);
    };

    write_and_wait("#first");  // Some clients read the columns from the server at the first row.
    shop.AddColumn(primary);
    primary.Rotate();
    shop.Churn(primary, "up");
    const BinlogStatus before_stop = primary.Status();
    write_and_wait("#stop");
    if (habits.exits_when_disconnected)
      relayed.WaitUntil("saves its place", [&] { return HasSaved(relayed, before_stop); });

    relay.Stop();
    if (habits.exits_when_disconnected) relayed.WaitForExit();
    shop.Churn(primary, "down");
    primary.Rotate();
    relay.Start();
    if (habits.exits_when_disconnected) relayed.Start();
    write_and_wait("#last");

    std::vector<std::string> tags = {"#first",  "#up_a",   "#up_b",   "#up_c",   "#up_b", "#stop",
                                     "#down_a", "#down_b", "#down_c", "#down_b", "#last"};
    if (habits.takes_snapshot) tags.insert(tags.begin(), "#old");
    EXPECT_EQ(TagsOf(direct.Lines()), tags);
    EXPECT_THAT(WithoutRepeatOf("#stop", relayed.Lines()), testing::ContainerEq(direct.Lines()));
  }

 private:
  // Maxwell saves once a second, and may exit before its last try. It would then repeat more.
  static bool HasSaved(const CdcClient& maxwell, const BinlogStatus& place) {
    return world().primary.sql().Value(fmt::format("SELECT COUNT(*) FROM maxwell{}.positions WHERE "
                                                   "binlog_file = '{}' AND binlog_position >= {}",
                                                   maxwell.server_id(), place.file,
                                                   place.position)) == "1";
  }

  static bool IsReading(const std::string& user) {
    return std::ranges::any_of(
        world().primary.sql().Query("SHOW PROCESSLIST"), [&](const Client::Row& row) {
          return row.at("User") == user && row.at("Command").starts_with("Binlog Dump");
        });
  }

  static bool IsReading(const CdcClient& client) {
    return std::ranges::any_of(world().relay.Status().replicas, [&](const auto& replica) {
      return replica.server_id == client.server_id();
    });
  }
};

using enum Series;

class GoMySqlTest : public StreamingTest {};

TEST_P(GoMySqlTest, SyncerByPosition) { ExpectSameChanges(CdcProgram::GoMySql("syncer"), {}); }

TEST_P(GoMySqlTest, SyncerByGtid) {
  ExpectSameChanges(CdcProgram::GoMySql("syncer"), {.by_gtid = true});
}

TEST_P(GoMySqlTest, CanalByPosition) {
  ExpectSameChanges(CdcProgram::GoMySql("canal"), {.needs_pass_through = true});
}

TEST_P(GoMySqlTest, CanalByGtid) {
  ExpectSameChanges(CdcProgram::GoMySql("canal"), {.by_gtid = true, .needs_pass_through = true});
}

INSTANTIATE_FOR_ALL_SERIES(GoMySqlTest);

class PythonReplicationTest : public StreamingTest {};

TEST_P(PythonReplicationTest, ByPosition) {
  ExpectSameChanges(CdcProgram::Python(), {.needs_pass_through = true});
}

TEST_P(PythonReplicationTest, ByGtid) {
  ExpectSameChanges(CdcProgram::Python(), {.by_gtid = true, .needs_pass_through = true});
}

INSTANTIATE_FOR(PythonReplicationTest, SeriesToRun({kMySql84, kMariaDb}));

class BinlogConnectorTest : public StreamingTest {};

TEST_P(BinlogConnectorTest, ByPosition) {
  ExpectSameChanges(CdcProgram::Java("connectors", "PrintEvents"), {});
}

TEST_P(BinlogConnectorTest, ByGtid) {
  ExpectSameChanges(CdcProgram::Java("connectors", "PrintEvents"), {.by_gtid = true});
}

INSTANTIATE_FOR(BinlogConnectorTest, SeriesToRun({kMySql84, kMariaDb}));

class DebeziumTest : public StreamingTest {};

TEST_P(DebeziumTest, SnapshotAndStream) {
  ExpectSameChanges(CdcProgram::Java("debezium", "PrintChanges"),
                    {.needs_pass_through = true, .takes_snapshot = true});
}

INSTANTIATE_FOR(DebeziumTest, SeriesToRun({kMySql84, kMariaDb}));

// The pinned releases of Maxwell and Canal are older than MySQL 8.4.
class MaxwellTest : public StreamingTest {};

TEST_P(MaxwellTest, ByPosition) {
  ExpectSameChanges(CdcProgram::Java("maxwell", "PrintChanges"), {.exits_when_disconnected = true});
}

INSTANTIATE_FOR(MaxwellTest, SeriesToRun({kMySql57}, {kMySql57, kMariaDb}));

class CanalTest : public StreamingTest {};

TEST_P(CanalTest, ByPosition) {
  ExpectSameChanges(CdcProgram::Java("canal", "PrintChanges"), {.needs_pass_through = true});
}

INSTANTIATE_FOR(CanalTest, SeriesToRun({kMySql80}, {kMySql57, kMySql80, kMariaDb}));

}  // namespace
}  // namespace binrelay::harness
