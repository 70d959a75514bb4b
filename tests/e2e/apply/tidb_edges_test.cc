// Everyday schema changes and odd values, from MySQL 8.4 to a real TiDB.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "tests/e2e/apply/pairs.h"
#include "tests/harness/os/files.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"
#include "tests/support/sql_cases.h"

namespace binrelay::harness {
namespace {

class TiDbEdgesTest : public PairTest {
 protected:
  void SetUp() override {
    if (!TargetIsTidb()) GTEST_SKIP() << "needs a real TiDB";
    REQUIRE_SERIES(Series::kMySql84);
  }

  // Returns the code of the error with which the applier stops, if it does.
  std::string Apply(const std::vector<std::string>& statements, const Arguments& flags = {}) {
    Use(Series::kMySql84, DefaultSeries());
    for (const std::string& sql : statements) {
      // A pause keeps the next change out of the same batch.
      sql.starts_with("do sleep") ? void(migration(flags).WaitUntilSettled())
                                  : source().Execute(sql);
    }
    const RelayStatus::Applier applier = migration(flags).WaitUntilSettled();
    if (applier.state == "stopped") return applier.error_code;
    EXPECT_TRUE(Converges());
    return "";
  }

  // Those about tables, each on a line.
  std::string StepsInLog() {
    constexpr std::string_view kMark = "debug: applier: running ";
    std::string steps;
    std::istringstream log(migration().Log());
    for (std::string line; std::getline(log, line);) {
      const std::size_t at = line.find(kMark);
      if (at == std::string::npos || line.find(" VIEW ") != std::string::npos ||
          line.find(" DATABASE ") != std::string::npos)
        continue;
      steps += line.substr(at + kMark.size()) + ";\n";
    }
    return steps;
  }
};

// With BINRELAY_REWRITE_GOLDEN set, it stores the steps that TiDB has accepted.
TEST_F(TiDbEdgesTest, EachCaseEndsEqualOrStopsAsListed) {
  std::string accepted;
  for (const test::SqlCase& each : test::ReadSqlCases("tests/cases/tidb/edges.sql")) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(Apply(each.statements), each.stop);
    if (each.stop == "server") {
      EXPECT_THAT(migration().WaitUntilStopped(),
                  testing::ContainsRegex("txn-entry-size-limit|source's collation"));
    }
    if (each.stop.empty()) accepted += fmt::format("-- case: {}\n{}", each.name, StepsInLog());
  }
  const std::string golden = SourcePath("tests/cases/tidb/accepted.sql");
  if (std::getenv("BINRELAY_REWRITE_GOLDEN") != nullptr && !HasFailure())
    WriteFile(golden, accepted);
  EXPECT_EQ(accepted, ReadFile(golden));
}

TEST_F(TiDbEdgesTest, ACaseThatStopsAtAnAlterEndsEqualByACopy) {
  int copied = 0;
  for (const test::SqlCase& each : test::ReadSqlCases("tests/cases/tidb/edges.sql")) {
    const auto alters = [](const std::string& sql) { return sql.starts_with("alter"); };
    if (each.stop.empty() || std::ranges::none_of(each.statements, alters)) continue;
    SCOPED_TRACE(each.name);
    EXPECT_EQ(Apply(each.statements, {"--on-unfaithful-ddl", "recopy"}), "");
    ++copied;
  }
  EXPECT_GE(copied, 7);
}

TEST_F(TiDbEdgesTest, TheGeneralCasesEndEqualOrAreRefusedByBinlogAndBySnapshot) {
  int equal = 0;
  for (const auto& file : std::filesystem::directory_iterator(SourcePath("tests/cases"))) {
    if (file.path().extension() != ".sql") continue;
    for (const Arguments& copy : {Arguments(), Arguments{"--snapshot"}}) {
      const std::string name = file.path().stem();
      // A snapshot reads a document as text, which does not keep a long decimal.
      if (name == "json_opaque_scalars" && !copy.empty()) continue;
      SCOPED_TRACE(name + (copy.empty() ? "" : " by snapshot"));
      Use(Series::kMySql84, DefaultSeries());
      CheckedOutput(RunMysql(source().series(), source().root(), ReadFile(file.path())));
      const RelayStatus::Applier applier =
          migration(Concat({"--clustered-keys", "false"}, copy)).WaitUntilSettled();
      if (applier.state == "stopped") {
        fmt::print("{} stops: {}\n", name, applier.error);
        EXPECT_NE(applier.error_code, "server");
        continue;
      }
      const Outcome diff = RunBinrelay({"diff", "--source", source().root().Url(), "--target",
                                        target().root().Url(), "--name", target().checkpoint()});
      EXPECT_EQ(diff.status, 0) << diff.out << diff.err;
      ++equal;
    }
  }
  EXPECT_GE(equal, 50);
}

TEST_F(TiDbEdgesTest, AKeyThatIsNotClusteredCanChange) {
  const std::vector<std::string> statements = {
      "CREATE TABLE t (a INT PRIMARY KEY, b VARCHAR(9) NOT NULL)",
      "INSERT INTO t VALUES (1, 'x')",
      "ALTER TABLE t MODIFY a INT UNSIGNED",
      "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (a, b)",
      "ALTER TABLE t MODIFY b VARCHAR(9) COLLATE utf8mb4_bin",
      "INSERT INTO t VALUES (1, 'X')"};
  EXPECT_EQ(Apply(statements), "unsupported_definition");
  EXPECT_THAT(migration().WaitUntilStopped(), testing::HasSubstr("clustered_keys = false"));
  EXPECT_EQ(Apply(statements, {"--clustered-keys", "false"}), "");
}

TEST_F(TiDbEdgesTest, ADefaultThatIsNotUtf8FillsRowsWithTheSourcesBytes) {
  ASSERT_EQ(Apply({"CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)",
                   "ALTER TABLE t ADD a VARBINARY(9) DEFAULT 0xff00fe",
                   "ALTER TABLE t ADD b BINARY(3) NOT NULL DEFAULT X'80'",
                   "ALTER TABLE t ADD c VARBINARY(9) DEFAULT b'111111111'",
                   "ALTER TABLE t ADD d VARBINARY(9) DEFAULT _latin1 0xe9",
                   "ALTER TABLE t ADD e VARCHAR(9) CHARSET latin1 DEFAULT 0xe9",
                   "ALTER TABLE t ADD f VARCHAR(9) CHARSET cp1251 DEFAULT X'e9'",
                   "ALTER TABLE t ADD g VARBINARY(9) DEFAULT 0xc3a9",
                   "ALTER TABLE t ADD h VARCHAR(9) DEFAULT 0xc3a9"}),
            "");
  EXPECT_EQ(OnTarget("SELECT CONCAT_WS(' ', HEX(a), HEX(b), HEX(c), HEX(d), HEX(e), HEX(f), "
                     "HEX(g), HEX(h)) FROM brt.t"),
            "FF00FE 800000 01FF E9 C3A9 D0B9 C3A9 C3A9");
  EXPECT_THAT(migration().Log(), testing::HasSubstr("the column a loses its DEFAULT"));
}

TEST_F(TiDbEdgesTest, AGeneratedQuotientIsNamedSinceItHasFewerDigits) {
  Use(Series::kMySql84, DefaultSeries());
  OnSource({"CREATE TABLE t (a INT PRIMARY KEY, third DOUBLE AS (a / 3), b INT AS (a * 2))",
            "INSERT INTO t (a) VALUES (1)"});
  migration().WaitUntilApplied();
  EXPECT_EQ(OnTarget("SELECT third FROM brt.t"), "0.3333");
  EXPECT_THAT(
      migration().Log(),
      testing::AllOf(testing::HasSubstr("the generated column third can get different values"),
                     testing::Not(testing::HasSubstr("the generated column b "))));
}

TEST_F(TiDbEdgesTest, WhatIsLeftOutIsLoggedAndShownByCheck) {
  ASSERT_EQ(Apply({"CREATE TABLE f (id INT PRIMARY KEY CHECK (id > 0), s TEXT CHARSET latin1, "
                   "FULLTEXT (s))",
                   "CREATE TABLE p (id INT) PARTITION BY RANGE (id) SUBPARTITION BY HASH (id) "
                   "SUBPARTITIONS 2 (PARTITION a VALUES LESS THAN (5))"}),
            "");
  const std::string checked =
      RunBinrelay({"check", "--source", source().root().Url(), "--target", target().root().Url()})
          .out;
  for (const char* loss : {"CHECK", "FULLTEXT", "subpartitions", "becomes latin1_bin"}) {
    EXPECT_THAT(migration().Log(),
                testing::ContainsRegex(std::string("translated for the target: [^\n]*") + loss));
    EXPECT_THAT(checked, testing::HasSubstr(loss));
  }
  EXPECT_THAT(checked, testing::HasSubstr("clustered_keys"));
}

}  // namespace
}  // namespace binrelay::harness
