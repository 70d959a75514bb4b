// An encrypted store and its archive must open, whole, for good. See tests/formats/README.md.

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/e2e/recovery/archive_rig.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

namespace fs = std::filesystem;

class SecondFormatTest : public testing::Test {
 protected:
  SecondFormatTest() {
    fs::copy(SourcePath("tests/formats/2"), sample_.path(), fs::copy_options::recursive);
  }

  Arguments Flags() const {
    return {"--archive", "file://" + sample_ / "archive", "--key-file", sample_ / "keys"};
  }

  void ExpectHoldsTheBinlogs(const Arguments& place) const {
    const TempDir out;
    CheckedOutput(RunBinrelay(Concat(Concat({"verify"}, place), Flags())));
    CheckedOutput(RunBinrelay(Concat(Concat({"export", "--out", out.path()}, place), Flags())));
    EXPECT_EQ(ReadTree(out.path()).size(), 4U);
    for (const auto& binlog : fs::directory_iterator(sample_ / "binlogs")) {
      EXPECT_TRUE(SameFile(binlog.path(), out / binlog.path().filename()));
    }
  }

  void ExpectIsServed(bool has_folder) const {
    const Port no_source;
    Relay relay(Endpoint{no_source.number()});
    relay.Stop();
    fs::remove_all(relay.data_dir() + "/default");
    if (has_folder)
      fs::copy(sample_ / "default", relay.data_dir() + "/default", fs::copy_options::recursive);
    relay.options().flags = Flags();
    relay.Start();
    EXPECT_EQ(GtidsOf(DumpTransactions(relay.endpoint(), {})).size(), 7U);
    relay.Stop();
    ExpectHoldsTheBinlogs({"--data-dir", relay.data_dir()});
  }

 private:
  TempDir sample_;
};

TEST_F(SecondFormatTest, TheArchiveOpensAlone) { ExpectHoldsTheBinlogs({}); }
TEST_F(SecondFormatTest, TheStoreGoesOn) { ExpectIsServed(true); }
TEST_F(SecondFormatTest, TheArchiveIsTakenUp) { ExpectIsServed(false); }

}  // namespace
}  // namespace binrelay::harness
