// One binlog file past 4 GiB, where the offsets in event headers wrap. This takes minutes and
// 9 GiB of temporary files, so the suite exists only if BINRELAY_TEST_LARGE_FILE is set.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/e2e/compat/support.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

constexpr std::uint64_t kFourGiB = std::uint64_t{1} << 32;

// A server would close the file right after the transaction that fills it. Commits that wait for
// semi-sync keep it open, which lets a second transaction start past 4 GiB.
class LargeFileTest : public SeriesTest {
 protected:
  // Returns once the transaction is in the binlog. The reply to its COMMIT is left to be read.
  static Client Commit(Server& primary, const std::string& statement, int times) {
    constexpr std::uint8_t kComQuery = 3;
    const std::uint64_t before = primary.Status().position;
    Client client(primary.root());
    client.Execute("BEGIN");
    for (int i = 0; i < times; ++i) client.Execute(statement);
    client.SendCommand(kComQuery, "COMMIT");
    WaitUntil("the transaction is logged", [&] { return primary.Status().position > before; });
    return client;
  }

  static RelayStatus WaitUntilStored(Relay& relay, Server& primary) {
    const BinlogStatus end = primary.Status();
    return relay.WaitForStatus("has stored it", [&](const RelayStatus& status) {
      return status.state == "following" && status.durable.file == end.file &&
             status.durable.position == end.position;
    });
  }
};

TEST_P(LargeFileTest, OffsetsPastFourGiBAreFetchedResumedServedAndAcknowledged) {
  const SemiSyncPlugin plugin(GetParam());
  Server primary(GetParam(), plugin.SourceOptions());
  Replica replica(GetParam());
  Relay relay({.source = primary.endpoint().Url("ssl-mode=DISABLED"), .flags = {"--semi-sync"}});
  const std::string table = CreateTable(primary, "t");
  primary.Execute("CREATE TABLE test.void (body LONGBLOB) ENGINE = BLACKHOLE");
  replica.FollowByGtid(relay.endpoint());
  replica.WaitUntilCaughtUp(primary);
  replica.StopReplication();
  relay.Stop();
  relay.options().flags = {};
  relay.Start();

  Client large = Commit(primary, "INSERT INTO test.void VALUES (REPEAT(UUID(), 30000))", 4000);
  const BinlogStatus past = WaitUntilStored(relay, primary).stored;
  ASSERT_GT(past.position, kFourGiB);

  relay.Kill();
  Client small = Commit(primary, "INSERT INTO " + table + " VALUES ('past 4 GiB')", 1);
  relay.Start();
  const BinlogStatus end = WaitUntilStored(relay, primary).stored;
  EXPECT_EQ(end.file, past.file);
  EXPECT_GT(end.position, past.position);

  // The replica claims the large transaction, so that its dump starts after that.
  replica.Execute(
      "SET GLOBAL gtid_purged = '+" +
      replica.sql().Value("SELECT GTID_SUBTRACT('" + past.gtid_set + "', @@GLOBAL.gtid_executed)") +
      "'");
  replica.StartReplication();
  replica.WaitUntilApplied(end);
  EXPECT_EQ(replica.sql().Value("SELECT body FROM " + table), "past 4 GiB");
  EXPECT_EQ(replica.ReplicaStatus().at("Read_Source_Log_Pos"), std::to_string(end.position));

  relay.Stop();
  relay.options().flags = {"--semi-sync"};
  relay.Start();
  for (Client* waiting : {&large, &small}) EXPECT_EQ(waiting->ReadPacket().at(0), '\0');
  InsertRows(primary, table, 1);
  replica.WaitUntilCaughtUp(primary);
  EXPECT_TRUE(SameContents(primary, replica));
  EXPECT_EQ(StatusValue(primary, plugin.SourceVariable("no_tx")), "0");

  const TempDir copies;
  CheckedOutput(RunRemoteMysqlbinlog(
      GetParam(), relay.endpoint(),
      {"--ssl-mode=DISABLED", "--raw", "--result-file=" + copies / "", past.file}));
  CheckedOutput(RunCommand({{"cmp", primary.PathOf(past.file), copies / past.file}}));
}

std::vector<Series> SeriesIfAskedFor() {
  if (std::getenv("BINRELAY_TEST_LARGE_FILE") == nullptr) return {};
  return {Series::kMySql84};
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(LargeFileTest);
INSTANTIATE_TEST_SUITE_P(, LargeFileTest, testing::ValuesIn(SeriesIfAskedFor()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace binrelay::harness
