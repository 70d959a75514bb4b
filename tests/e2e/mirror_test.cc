// The relay gives back the primary's files byte for byte.

#include <gmock/gmock.h>

#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

// Files of several frames and of none but their header, closed by a rotation and by a shutdown.
struct SeveralFiles : PrimaryAndRelay {
  std::vector<std::string> closed;

  SeveralFiles() {
    RunShop(primary, 2000);
    primary.Rotate();
    primary.Rotate();
    RunSysbench(primary, 500);
    primary.Stop();
    primary.Start();
    InsertRows(primary, CreateTable(primary, "t"), 3, 1 << 20);
    primary.Rotate();
    InsertRows(primary, "test.t", 2);
    relay.WaitUntilCaughtUp(primary);
    closed = primary.Binlogs();
    closed.pop_back();
  }

  void ExpectCopiesIn(const TempDir& copies) {
    ASSERT_EQ(closed.size(), 4U);
    for (const std::string& file : closed)
      EXPECT_TRUE(SameFile(primary.PathOf(file), copies / file));
  }
};

using MirrorTest = SharedTest<SeveralFiles>;

TEST_F(MirrorTest, MysqlbinlogCopiesTheClosedFilesExactly) {
  const TempDir copies;
  CheckedOutput(
      RunRemoteMysqlbinlog(DefaultSeries(), world().relay.endpoint(),
                           Concat({"--raw", "--result-file=" + copies / ""}, world().closed)));
  world().ExpectCopiesIn(copies);
}

TEST_F(MirrorTest, ExportWritesTheClosedFilesExactlyAndTheOpenOneReadably) {
  const TempDir copies;
  CheckedOutput(world().relay.Run("export", {"--out", copies.path()}));
  world().ExpectCopiesIn(copies);
  const std::string open = copies / world().primary.Status().file;
  EXPECT_THAT(
      CheckedOutput(RunMysqlbinlog(DefaultSeries(), {"-v", "--verify-binlog-checksum", open})),
      testing::HasSubstr("INSERT INTO `test`.`t`"));
}

TEST_F(MirrorTest, ExportWritesOnlyTheFilesAskedFor) {
  const TempDir copies;
  const std::vector<std::string>& closed = world().closed;
  CheckedOutput(world().relay.Run("export", {"--out", copies.path(), closed[2]}));
  EXPECT_TRUE(SameFile(world().primary.PathOf(closed[2]), copies / closed[2]));
  EXPECT_FALSE(FileExists(copies / closed[0]));
  EXPECT_EQ(world().relay.Run("export", {"--out", copies.path(), "binlog.000099"}).status, 1);
}

TEST_F(MirrorTest, OneDumpAcrossAllFilesEqualsThePrimarys) {
  const std::vector<Event> expected = DumpTransactions(world().primary.endpoint(), {});
  ASSERT_GT(GtidsOf(expected).size(), 2000U);
  EXPECT_EQ(DumpTransactions(world().relay.endpoint(), {}), expected);
}

TEST_F(MirrorTest, VerifyPassesBesideTheRunningRelay) {
  const Outcome verify = world().relay.Run("verify");
  EXPECT_EQ(verify.status, 0) << verify.out << verify.err;
}

}  // namespace
}  // namespace binrelay::harness
