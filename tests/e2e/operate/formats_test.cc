// What released versions have stored must open, whole, for good. See tests/formats/README.md.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <stdexcept>
#include <string>

#include "tests/e2e/apply/rig.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

namespace fs = std::filesystem;

class FormatsTest : public SharedTest<TargetServer> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(Series::kMySql84);
    SKIP_ON_TIDB("the samples are of MySQL");
  }

  void ExpectEndsWithSourcesRows(const std::string& sample) {
    folder_ = SourcePath("tests/formats/" + sample);
    const Endpoint& target = world().root();
    world().Clear();
    RunScript(target, "target.sql");
    if (Has("dump")) {
      CheckedOutput(RunBinrelay({"load", "--dump", PathOf("dump"), "--target", target.Url()}));
    }
    if (Has("source.sql")) {
      CopyAgain();
    } else {
      ApplyFromStore();
    }
    EXPECT_EQ(RunScript(target, "query.sql"), ReadFile(PathOf("answer.txt")));
  }

 private:
  std::string PathOf(const std::string& name) const { return folder_ + "/" + name; }
  bool Has(const std::string& name) const { return fs::exists(PathOf(name)); }
  std::string Routes() const { return Has("routes.toml") ? ReadFile(PathOf("routes.toml")) : ""; }
  std::string RunScript(const Endpoint& server, const std::string& name) const {
    return CheckedOutput(RunMysql(Series::kMySql84, server, ReadFile(PathOf(name))));
  }

  // An unfinished copy is made again, which takes a source.
  void CopyAgain() const {
    Server source(Series::kMySql84);
    RunScript(source.root(), "source.sql");
    Relay relay(RelayOptions{.source = source.root().Url(),
                             .flags = {"--target", world().root().Url(), "--snapshot"},
                             .toml = Routes()});
    WaitUntilApplied(relay, 0);
  }

  void ApplyFromStore() const {
    const Port no_source, second_listener;
    const Endpoint gone{no_source.number()};
    Relay relay(gone);
    relay.Stop();
    PutStore(relay, "default");
    CheckedOutput(relay.Run("verify"));
    if (Has("binlogs")) ExpectExportsBinlogs(relay);
    if (Has("second")) {
      PutStore(relay, "second");
      relay.options().source_toml =
          fmt::format("[[source]]\nname = 'second'\nurl = '{}'\nlisten = '{}'", gone.Url(),
                      second_listener.address());
    }

    relay.options().toml = Routes();
    relay.options().flags = {"--target", world().root().Url()};
    relay.Start();
    WaitUntilApplied(relay, 0);
    if (Has("second")) WaitUntilApplied(relay, 1);
    EXPECT_FALSE(DumpTransactions(relay.endpoint(), {}).empty());
    relay.Stop();
    CheckedOutput(relay.Run("verify", {"--name", "default"}));
  }

  void PutStore(const Relay& relay, const std::string& source) const {
    fs::remove_all(relay.data_dir() + "/" + source);
    fs::copy(PathOf(source), relay.data_dir() + "/" + source, fs::copy_options::recursive);
  }

  void ExpectExportsBinlogs(const Relay& relay) const {
    const TempDir out;
    CheckedOutput(relay.Run("export", {"--out", out.path()}));
    for (const auto& binlog : fs::directory_iterator(PathOf("binlogs"))) {
      EXPECT_TRUE(SameFile(binlog.path(), out / binlog.path().filename()));
    }
  }

  static void WaitUntilApplied(Relay& relay, std::size_t source) {
    relay.WaitForStatus("has applied the rest", [&](const RelayStatus& /*first*/) {
      const RelayStatus status = relay.Status(source);
      if (status.applier.state == "stopped") throw std::runtime_error(status.applier.error);
      return !status.stored.file.empty() && status.applier.applied == status.stored;
    });
  }

  std::string folder_;
};

TEST_F(FormatsTest, AStoreAndACheckpointOpen) { ExpectEndsWithSourcesRows("1"); }
TEST_F(FormatsTest, DdlThatHadNotRunIsRun) { ExpectEndsWithSourcesRows("1-ddl-not-run"); }
TEST_F(FormatsTest, DdlThatHadRunIsNotRunAgain) { ExpectEndsWithSourcesRows("1-ddl-ran"); }
TEST_F(FormatsTest, AMergeGoesOn) { ExpectEndsWithSourcesRows("1-merge"); }
TEST_F(FormatsTest, AMergeGoesOnFromDdlThatHadRun) { ExpectEndsWithSourcesRows("1-merge-ddl-ran"); }
TEST_F(FormatsTest, ASnapshotIsCopiedAgain) { ExpectEndsWithSourcesRows("1-snapshot-copying"); }
TEST_F(FormatsTest, ASnapshotMovesTheRestOfItsRows) {
  ExpectEndsWithSourcesRows("1-snapshot-moving");
}
TEST_F(FormatsTest, AMergeOfManyShardsGoesOnOverALargeFrame) {
  ExpectEndsWithSourcesRows("2-many-shards");
}
TEST_F(FormatsTest, ALoadGoesOn) { ExpectEndsWithSourcesRows("1-load"); }

}  // namespace
}  // namespace binrelay::harness
