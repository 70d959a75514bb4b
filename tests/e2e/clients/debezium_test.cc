// Debezium keeps its place when the relay's source changes, and when its place is only in the
// archive.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/e2e/clients/cdc_client.h"
#include "tests/e2e/clients/shop.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

// Closes the source's binlog file, and waits until only the archive has that and all before it.
void PurgeHistory(Server& source, Relay& relay) {
  const auto local_files = [&] {
    std::vector<std::string> paths;
    const auto folder = std::filesystem::path(relay.SegmentPath(1)).parent_path();
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().extension() == ".seg") paths.push_back(entry.path());
    }
    return paths;
  };
  source.Rotate();
  relay.WaitUntilCaughtUp(source);
  source.PurgeBefore(source.Status().file);
  WaitUntil("the relay has only its open file", [&] { return local_files().size() == 1; });
}

class DebeziumFailoverTest : public SeriesTest {};

TEST_P(DebeziumFailoverTest, ItCrossesAFailoverLiveAndFromTheArchive) {
  const CdcProgram program = CdcProgram::Java("debezium", "PrintChanges");
  REQUIRE_CLIENT(program);
  Server primary(GetParam());
  Replica standby(GetParam());
  CreateAccount(standby, "cdc", kCdcRights);
  standby.Execute("SET GLOBAL read_only = ON");
  standby.FollowByGtid(primary.endpoint());
  const TempDir archive;
  Relay relay(
      {.source = CreateAccount(primary, "cdc", kCdcRights).Url(),
       .flags = {"--failover", fmt::format("127.0.0.1:{}", standby.port()), "--archive",
                 "file://" + archive.path(), "--archive-max-delay", "200ms", "--max-size", "1B"}});
  // So the standby never has a file with the name in Debezium's offset.
  for (int i = 0; i < 5; ++i) primary.Rotate();
  const Shop shop(primary, "shop");
  relay.WaitUntilCaughtUp(primary);

  const CdcSettings settings = {{.port = relay.port(), .user = "cdc"}, "shop"};
  CdcClient live(program, primary, settings);
  CdcClient late(program, primary, settings);
  live.Start();
  late.Start();
  live.WaitFor("#old");
  late.WaitFor("#old");
  shop.Insert(primary, "#first");
  late.WaitFor("#first");
  late.Stop();

  shop.AddColumn(primary);
  shop.Churn(primary, "before");
  live.WaitFor("#before_c");
  standby.WaitUntilCaughtUp(primary);
  primary.Kill();
  standby.StopReplication();
  standby.Execute("SET GLOBAL read_only = OFF");
  shop.Churn(standby, "after");
  live.WaitFor("#after_c");

  PurgeHistory(standby, relay);
  late.Start();
  shop.Insert(standby, "#last");
  live.WaitFor("#last");
  late.WaitFor("#last");
  EXPECT_THAT(
      TagsOf(live.Lines()),
      testing::ElementsAre("#old", "#first", "#before_a", "#before_b", "#before_c", "#before_b",
                           "#after_a", "#after_b", "#after_c", "#after_b", "#last"));
  EXPECT_THAT(WithoutRepeatOf("#first", late.Lines()), testing::ContainerEq(live.Lines()));
}

INSTANTIATE_FOR(DebeziumFailoverTest, std::array{Series::kMySql84, Series::kMariaDb});

}  // namespace
}  // namespace binrelay::harness
