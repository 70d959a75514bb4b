// All that is left is a backup, an encrypted bucket and its key.

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/e2e/recovery/archive_rig.h"
#include "tests/e2e/recovery/recovery_rig.h"
#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/minio.h"

namespace binrelay::harness {
namespace {

TEST(DisasterTest, RecoversToJustBeforeAWrongDeleteByBothWaysAcrossAFailover) {
  REQUIRE_SERIES(DefaultSeries());
  REQUIRE_MINIO();
  const Minio minio;
  ExportEnvironment(minio.Environment());
  const TempDir dir;
  const Arguments history = {"--archive", Minio::Url("shop"), "--key-file", WriteKeys(dir, "1")};
  Server primary;
  Replica standby;
  MakeStandby(standby, primary);
  Relay relay({primary.endpoint().Url(), Concat(Concat(history, KeepingLittle()),
                                                {"--archive-max-delay", "200ms", "--failover",
                                                 "127.0.0.1:" + std::to_string(standby.port())})});

  const std::string table = CreateTable(primary, "orders");
  WriteBinlogs(primary, table, 1);
  const std::string backup = MakeBackup(primary, {"test"});
  WriteBinlogs(primary, table, 2);
  InsertRows(primary, table, 3);
  relay.WaitUntilCaughtUp(primary);
  FailOver(primary, standby);
  WriteBinlogs(standby, table, 1);
  InsertRows(standby, table, 3);
  const Contents before_accident = ReadContents(standby.root());
  const std::string accident = GtidOf(standby, "DELETE FROM " + table);
  InsertRows(standby, table, 1);
  WaitUntilArchived(relay, standby);

  standby.Kill();
  relay.Kill();
  std::filesystem::remove_all(relay.data_dir());

  const Arguments until = Concat(history, {"--until", accident});
  Replica spare;
  RestoreBackup(backup, spare);
  CheckedOutput(RunBinrelay(Concat({"replay", "--target", spare.root().Url()}, until)));
  EXPECT_TRUE(SameContents(before_accident, ReadContents(spare.root())));

  RestoreBackup(backup, spare);
  EXPECT_EQ(spare.sql().Value("SELECT COUNT(*) FROM " + table), "2");
  ReplayListener(until).Feed(spare);
  EXPECT_TRUE(SameContents(before_accident, ReadContents(spare.root())));
}

}  // namespace
}  // namespace binrelay::harness
