// A target with local_infile gets its rows by LOAD DATA, and ends just as it would by INSERT.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/apply/dump_formats.h"
#include "tests/e2e/apply/pairs.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::uint64_t LoadsOn(TargetServer& target) {
  return std::stoull(target.sql().Query("SHOW GLOBAL STATUS LIKE 'Com_load'").at(0).at("Value"));
}

void CreateOddValues(Server& source) {
  RunAll(
      source.sql(),
      {"SET NAMES utf8mb4, sql_mode = ''",
       R"(CREATE TABLE t (id INT PRIMARY KEY, big BIGINT UNSIGNED, d DECIMAL(65,30), f FLOAT, g DOUBLE,
         day DATE, span TIME(6), at TIMESTAMP(3) NULL, s VARCHAR(30), c CHAR(9), l TEXT CHARACTER SET latin1,
         b BLOB, padded BINARY(4)))",
       R"(INSERT INTO t VALUES
         (0, 18446744073709551615, -0.000000000000000000000000000001, 3.4028234e38, 4.9e-324, '0000-00-00',
          '-838:59:58.999999', '1970-01-01 00:00:01.001', 'a\tb\nc\rd\\e\0f\Z', '\\N', 'NULL', '\\', 'a'),
         (1, 0, 12345678901234567890123456789012345.5, 0.1, -1.7976931348623157e308, '9999-12-31',
          '00:00:00', '0000-00-00 00:00:00', '"é😀'' ', '', '\\\\N\n', 'é\t', ''),
         (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
         (3, 1, 1, -0e0, -0e0, NULL, NULL, NULL, X'EFBBBF', ' x', '', '', X'00'),
         (4, 1, 1, 1, 1, NULL, NULL, NULL, 'from here on by INSERT', '', 'é', X'E25C09FF', X'FF'),
         (5, 1, 1, 1, 1, NULL, NULL, NULL, '', '', '', '', ''))",
       "CREATE TABLE lone (s VARCHAR(9))",
       "INSERT INTO lone VALUES (X'EFBBBF61'), (''), (NULL), (''), ('')",
       "CREATE TABLE members (e ENUM('2', '1'), y YEAR)", "INSERT INTO members VALUES ('1', 0)"});
}

class LoadDataCopyTest : public PairTest {};

TEST_F(LoadDataCopyTest, ASnapshotKeepsEveryBit) {
  for (const Series series : {DefaultSeries(), Series::kMySql57, Series::kMariaDb}) {
    SCOPED_TRACE(testing::PrintToString(series));
    USE_PAIR(series, series);
    CreateOddValues(source());
    target().Execute("SET GLOBAL local_infile = ON");
    const std::uint64_t before = LoadsOn(target());
    Migration relay(source(), target(),
                    {.flags = {"--snapshot"},
                     .target_url = target().root().Url("ssl-mode=DISABLED&compression=zlib"),
                     .source_url = source().root().Url()});
    EXPECT_TRUE(relay.Converges());
    EXPECT_EQ(LoadsOn(target()) - before, 2U);
    EXPECT_THAT(relay.Log(), Not(HasSubstr("sent as INSERTs")));
  }
}

TEST_F(LoadDataCopyTest, AValueThatWouldBeCutStopsASnapshot) {
  USE_PAIR(DefaultSeries(), DefaultSeries());
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, s TEXT)", "INSERT INTO t VALUES (1, 'too long')"});
  RunAll(target().sql(), {"SET GLOBAL local_infile = ON", "CREATE DATABASE brt",
                          "CREATE TABLE brt.t (id INT PRIMARY KEY, s VARCHAR(3))"});
  EXPECT_THAT(migration({"--snapshot"}).WaitUntilStopped(), HasSubstr("Data too long"));
  EXPECT_THAT(migration().Log(), HasSubstr("sent as INSERTs"));
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t"), "0");
}

// The target is set to keep no warning, and still counts them.
class LoadDataDumpTest : public DumpFormatsTest {
 protected:
  void SetUp() override {
    SKIP_ON_TIDB("it gets INSERTs");
    DumpFormatsTest::SetUp();
    if (!IsSkipped())
      world().Execute(
          "SET GLOBAL local_infile = ON, GLOBAL max_error_count = 0, GLOBAL sql_notes = 0");
    Write("brt.t-schema.sql", "CREATE TABLE `t` (`a` tinyint PRIMARY KEY, `s` varchar(3));\n");
  }
};

TEST_F(LoadDataDumpTest, WhatTheTargetWouldOnlyWarnOfIsAnError) {
  for (const auto& [row, error] : {std::pair{"2,four", "Data too long"},
                                   {"300,x", "Out of range"},
                                   {"1,x", "Duplicate entry"}}) {
    SCOPED_TRACE(row);
    world().Clear();
    Write("brt.t.000000000.csv", fmt::format("a,s\n1,one\n{}\n", row));
    EXPECT_THAT(Refusal(), AllOf(HasSubstr("sent as INSERTs"), HasSubstr(error)));
    EXPECT_EQ(Rows(), "NULL");
  }
}

TEST_F(LoadDataDumpTest, ANumberWithTwoPointsIsNotCut) {
  Write("brt.t-schema.sql", "CREATE TABLE `t` (`a` decimal(10,3), `s` text);\n");
  Write("brt.t.000000000.csv", "a,s\n1.234.567,x\n");
  EXPECT_THAT(Refusal(), HasSubstr("Incorrect decimal value"));
}

TEST_F(LoadDataDumpTest, ManyBatchesOverTlsLoadEachRowOnce) {
  Write("brt.t-schema.sql", "CREATE TABLE `t` (`a` int, `s` text);\n");
  std::string rows = "a,s\n";
  for (int i = 1; i <= 4000; ++i) rows += fmt::format("{},{:é>400}\n", i, "");
  Write("brt.t.000000000.csv", rows);
  const std::uint64_t before = LoadsOn(world());
  EXPECT_THAT(Load().err, Not(HasSubstr("sent as INSERTs")));
  EXPECT_EQ(LoadsOn(world()) - before, 4U);
  EXPECT_EQ(Value("SELECT CONCAT_WS(' ', COUNT(*), SUM(a)) FROM brt.t WHERE s = REPEAT('é', 400)"),
            "4000 8002000");
}

}  // namespace
}  // namespace binrelay::harness
