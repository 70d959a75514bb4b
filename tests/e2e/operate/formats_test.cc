// What released versions have stored must open, whole, for good. See tests/formats/README.md.

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/server.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"
#include "tests/harness/relay.h"

namespace binrelay::harness {
namespace {

namespace fs = std::filesystem;

void ExpectOpens(const std::string& folder) {
  Server target(Series::kMySql84);
  CheckedOutput(RunMysql(target.series(), target.root(), ReadFile(folder + "/target.sql")));
  const Port no_source;
  Relay relay(Endpoint{no_source.number()});
  relay.Stop();
  fs::remove_all(relay.data_dir() + "/default");
  fs::copy(folder + "/default", relay.data_dir() + "/default", fs::copy_options::recursive);

  const TempDir out;
  CheckedOutput(relay.Run("verify"));
  CheckedOutput(relay.Run("export", {"--out", out.path()}));
  for (const auto& binlog : fs::directory_iterator(folder + "/binlogs")) {
    EXPECT_TRUE(SameFile(binlog.path(), out / binlog.path().filename()));
  }

  relay.options().toml = ReadFile(folder + "/routes.toml");
  relay.options().flags = {"--target", target.root().Url()};
  relay.Start();
  relay.WaitForStatus("has applied the rest", [](const RelayStatus& status) {
    if (status.applier.state == "stopped") throw std::runtime_error(status.applier.error);
    return status.applier.applied == status.stored;
  });
  EXPECT_EQ(
      CheckedOutput(RunMysql(target.series(), target.root(), ReadFile(folder + "/query.sql"))),
      ReadFile(folder + "/answer.txt"));
  EXPECT_FALSE(DumpTransactions(relay.endpoint(), {}).empty());
  relay.Stop();
  CheckedOutput(relay.Run("verify"));
}

TEST(FormatsTest, EveryReleasedStoreAndCheckpointOpens) {
  REQUIRE_SERIES(Series::kMySql84);
  int versions = 0;
  for (const auto& entry : fs::directory_iterator(SourcePath("tests/formats"))) {
    if (!entry.is_directory()) continue;
    SCOPED_TRACE(entry.path());
    ExpectOpens(entry.path());
    ++versions;
  }
  EXPECT_GT(versions, 0);
}

}  // namespace
}  // namespace binrelay::harness
