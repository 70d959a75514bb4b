// MariaDB's UUID, INET6 and INET4 on a target that keeps them as text.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>

#include "tests/e2e/apply/rig.h"
#include "tests/e2e/apply/small_dump.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

struct FromMariaDb : Servers {
  FromMariaDb() : Servers{Server(Series::kMariaDb), TargetServer(Series::kMySql84)} {}
};

class MariaDbTypesTest : public SharedTest<FromMariaDb> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(Series::kMariaDb);
    REQUIRE_SERIES(Series::kMySql84);
    SKIP_ON_SHARED_TIDB("its ledger would stay behind");
    world().Reset();
    RunAll(source(), {"SET GLOBAL binlog_row_metadata = NO_LOG",
                      "CREATE TABLE t (u UUID PRIMARY KEY, six INET6, four INET4)",
                      "CREATE TABLE bare (u UUID, six INET6, four INET4)"});
    const BinlogStatus end = world().source.Status();
    start_ = fmt::format("{}:{}", end.file, end.position);
    CreateOnTarget();
  }

  static Client& source() { return world().source.sql(); }
  static Client& target() { return world().target.sql(); }
  MigrationOptions AfterDdl() const { return {.flags = {"--start", start_}}; }

  static void CreateOnTarget() {
    const std::string columns =
        "u CHAR(36) COMMENT 'the id binrelay:type=uuid', six VARCHAR(45) COMMENT "
        "'binrelay:type=inet6', four VARCHAR(15) COMMENT 'binrelay:type=inet4'";
    RunAll(target(), {"CREATE DATABASE brt CHARACTER SET ascii",
                      "CREATE TABLE brt.t (" + columns + ", PRIMARY KEY (u))",
                      "CREATE TABLE brt.bare (" + columns + ")"});
  }

  // Every pattern of zero groups in an address, and UUIDs of each version and variant.
  static void WriteRows() {
    std::string rows = "('00000000-0000-0000-0000-000000000000', '::ffff:1.2.3.0', NULL)";
    for (int zeros = 0; zeros < 256; ++zeros) {
      std::string six;
      for (int group = 0; group < 8; ++group) {
        six += fmt::format("{}{:x}", group == 0 ? "" : ":",
                           (zeros >> group & 1) != 0 ? 0 : 0xab00 >> group);
      }
      rows += fmt::format(",('123e4567-e89b-{:x}2d3-{:x}456-4266554400{:02x}', '{}', '{}.0.{}.0')",
                          zeros % 8, zeros / 16, zeros, six, zeros, zeros % 2);
    }
    for (const std::string table : {"t", "bare"}) {
      RunAll(source(), {fmt::format("INSERT INTO {} VALUES {}", table, rows),
                        "UPDATE " + table + " SET four = '1.2.3.4' WHERE four < '20.0.0.0'",
                        "DELETE FROM " + table + " WHERE four = '77.0.1.0'"});
    }
  }

  static void ExpectSameText() {
    for (const std::string table : {"t", "bare"}) {
      const std::string select =
          "SELECT CONCAT_WS(' ', u, six, four) AS line FROM brt." + table + " ORDER BY 1";
      EXPECT_THAT(target().Query(select),
                  testing::UnorderedElementsAreArray(source().Query(select)));
    }
    EXPECT_THAT(RunBinrelay({"diff", "--source", world().source.root().Url(), "--target",
                             world().target.root().Url(), "--name", world().target.checkpoint()})
                    .out,
                HasSubstr("rows: 512; differences: 0"));
  }

 private:
  std::string start_;
};

TEST_F(MariaDbTypesTest, TheBinlogAndASnapshotGiveTheTextThatMariaDbPrints) {
  WriteRows();
  Migration(world(), AfterDdl()).WaitUntilApplied();
  ExpectSameText();

  world().target.Clear();
  CreateOnTarget();
  Migration(world(), {.flags = {"--snapshot"}, .source_url = world().source.root().Url()})
      .WaitUntilApplied();
  ExpectSameText();
}

TEST_F(MariaDbTypesTest, ALoadTakesTheTextAsItIs) {
  const SmallDump dump(
      "brt", "t", "u uuid, six inet6, four inet4",
      "/*!40101 SET NAMES binary*/;\nINSERT INTO t VALUES "
      "(\"123e4567-e89b-12d3-a456-426655440000\",\"2001:db8::ff00:4\",\"1.2.3.4\");\n");
  CheckedOutput(
      RunBinrelay({"load", "--dump", dump.path(), "--target", world().target.root().Url()}));
  EXPECT_EQ(target().Value("SELECT CONCAT_WS(' ', u, six, four) FROM brt.t"),
            "123e4567-e89b-12d3-a456-426655440000 2001:db8::ff00:4 1.2.3.4");
}

TEST_F(MariaDbTypesTest, WithoutTheMarkTheApplierStopsAndNamesIt) {
  for (const std::string metadata : {"NO_LOG", "FULL"}) {
    SCOPED_TRACE(metadata);
    target().Execute("ALTER TABLE brt.t MODIFY u CHAR(36)");
    RunAll(source(), {"SET GLOBAL binlog_row_metadata = " + metadata, "DELETE FROM t",
                      "INSERT INTO t (u) VALUES ('61626364-6566-1768-e96a-6b6c6d6e6f70')"});
    Migration migration(world(), AfterDdl());
    EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("binrelay:type=uuid"));
    target().Execute("ALTER TABLE brt.t MODIFY u CHAR(36) COMMENT 'binrelay:type=uuid'");
    migration.Decide({"resume"});
    migration.WaitUntilApplied();
    EXPECT_EQ(target().Value("SELECT u FROM brt.t"), "61626364-6566-1768-e96a-6b6c6d6e6f70");
  }
}

}  // namespace
}  // namespace binrelay::harness
