// A link to the target that cuts every connection after so many bytes.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <optional>
#include <string>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

class PoorLinkTest : public ModeTest {
 protected:
  void SetUp() override {
    SKIP_ON_TIDB("the proxy reaches only this machine");
    ModeTest::SetUp();
  }

  static MigrationOptions Through(const CuttingProxy& proxy) {
    const Endpoint near{.port = proxy.port(), .user = "root", .password = ""};
    return {.mode = GetParam(),
            .flags = {"--workers", "2"},
            .target_url = near.Url("ssl-mode=DISABLED")};
  }

  // Each is a transaction, which the applier finds as a backlog.
  static void InsertRowsWhileStopped(Migration& migration, int count, int bytes) {
    migration.WaitUntilApplied();
    migration.Stop();
    for (int i = 0; i < count; ++i) {
      OnSource({fmt::format("INSERT INTO t (s) VALUES (REPEAT('x', {}))", bytes)});
    }
  }
};
INSTANTIATE_FOR_BOTH_MODES(PoorLinkTest);

TEST_P(PoorLinkTest, ABacklogGetsThroughInSmallerBatches) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, s TEXT)"});
  CuttingProxy proxy(target().root().port);
  Migration migration(world(), Through(proxy));
  InsertRowsWhileStopped(migration, 300, 5000);
  proxy.CutEachAfter(100'000);
  migration.Start();
  EXPECT_TRUE(migration.Converges());
  EXPECT_GE(proxy.faults(), 7);
}

TEST_P(PoorLinkTest, ATransactionThatNeverGetsThroughIsALastingError) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, s MEDIUMTEXT)"});
  CuttingProxy proxy(target().root().port);
  Migration migration(world(), Through(proxy));
  InsertRowsWhileStopped(migration, 5, 10);
  OnSource({"INSERT INTO t (s) VALUES (REPEAT('x', 300000))"});
  proxy.CutEachAfter(100'000);
  migration.Start();
  const auto says_so = [](const RelayStatus& status) {
    return status.applier.state == "connecting" &&
           status.applier.error.starts_with("no progress at");
  };
  migration.WaitForStatus("reports that it gets nowhere", says_so);
  EXPECT_EQ(target().sql().Value("SELECT COUNT(*) FROM brt.t"), "5");

  // A lock holds the next attempt in the middle of applying.
  Client holder(target().root());
  holder.Execute("LOCK TABLES brt.t READ");
  proxy.CutEachAfter(std::nullopt);
  WaitUntil("the applier waits for the table", [] {
    return !target()
                .sql()
                .Query(
                    "SELECT 1 FROM information_schema.processlist WHERE state LIKE '%metadata "
                    "lock'")
                .empty();
  });
  EXPECT_TRUE(says_so(migration.Status()));
  holder.Execute("UNLOCK TABLES");
  EXPECT_TRUE(migration.Converges());
  EXPECT_EQ(migration.Status().applier.error, "");
}

}  // namespace
}  // namespace binrelay::harness
