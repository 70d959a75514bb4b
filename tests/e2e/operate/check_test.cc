// binrelay check: each finding is named, and its statement makes it go away.

#include <gmock/gmock.h>

#include <sstream>

#include "tests/e2e/apply/fake_tidb.h"
#include "tests/e2e/apply/rig.h"
#include "tests/e2e/compat/support.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using testing::Not;

Outcome Check(const Endpoint& source, const Arguments& flags = {}) {
  return RunBinrelay(Concat({"check", "--source", source.Url()}, flags));
}

// Runs each fix on the server under whose heading it stands.
void FollowAdvice(const std::string& report, Server& source, Server& target) {
  std::istringstream lines(report);
  Server* server = &source;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("target")) server = &target;
    if (line.starts_with("    ") && !line.starts_with("    --")) server->Execute(line);
  }
}

class CheckTest : public SeriesTest {};
INSTANTIATE_FOR_ALL_SERIES(CheckTest);

TEST_P(CheckTest, ItsStatementsFixAllThatItFinds) {
  const bool is_mariadb = GetParam() == Series::kMariaDb;
  Server source(GetParam(), {"--binlog-format=MIXED", "--binlog-row-image=MINIMAL",
                             "--loose-gtid-mode=OFF", "--loose-binlog-expire-logs-seconds=3600",
                             "--loose-rpl-semi-sync-master-timeout=100",
                             "--loose-rpl-semi-sync-source-timeout=100",
                             "--plugin-dir=" + BaseDir(GetParam()) + "/lib/plugin"});
  Server target(GetParam(), {"--max-allowed-packet=4M", "--read-only"});
  const std::string tables = "CREATE TABLE `a'b`.t (id INT PRIMARY KEY) ENGINE = MyISAM";
  RunAll(source.sql(), {"CREATE DATABASE `a'b`", tables, "CREATE TABLE `a'b`.`key less` (v INT)"});
  RunAll(target.sql(), {"CREATE DATABASE `a'b`", tables});
  const Endpoint reader = CreateAccount(source, "bare", "USAGE");
  const Arguments flags = {"--target", CreateAccount(target, "writer", "USAGE").Url(), "--snapshot",
                           "--semi-sync"};

  // Rights come first, and show the tables to the next run.
  std::string reports;
  for (int run = 0; run < 3; ++run) {
    const Outcome outcome = Check(reader, flags);
    EXPECT_EQ(outcome.status, 1) << outcome.out << outcome.err;
    FollowAdvice(outcome.out, source, target);
    reports += outcome.out;
  }
  for (const char* finding :
       {"fault: the account lacks the privilege to replicate",
        "fault: the account may not read the current binlog position",
        "fault: binlog_format is MIXED", "binlog_row_image is MINIMAL", "sync_binlog is 0",
        "commits do not wait", "a'b.key less has no key", "advice: a'b.t has the engine MyISAM",
        "GRANT LOCK TABLES", "fault: the account cannot see any included table",
        "fault: the target is read-only", "max_allowed_packet",
        "lacks privileges on the database binrelay",
        "fault: a'b.t: the table's engine is MyISAM"}) {
    EXPECT_THAT(reports, HasSubstr(finding));
  }
  EXPECT_EQ(reports.find("gtid_mode is OFF") == std::string::npos, is_mariadb);
  EXPECT_EQ(reports.find("after 3600 seconds") == std::string::npos,
            GetParam() == Series::kMySql57);

  const Outcome last = Check(reader, flags);
  EXPECT_EQ(last.status, 0) << last.err;
  EXPECT_THAT(last.out, Not(testing::ContainsRegex("  (fault|advice):")));
  EXPECT_TRUE(target.sql().Query("SHOW DATABASES LIKE 'binrelay'").empty());

  // What it has granted is enough for the work.
  RunAll(source.sql(),
         {"INSERT INTO `a'b`.t VALUES (1)", "CREATE VIEW `a'b`.v AS SELECT id FROM `a'b`.t"});
  Relay relay({reader.Url(), Arguments(flags.begin(), flags.end() - 1)});
  relay.WaitForStatus("has applied all", [&](const RelayStatus& status) {
    return status.applier.applied == source.Status();
  });
  EXPECT_EQ(target.sql().Value("SELECT id FROM `a'b`.v"), "1");
}

class CheckFindingsTest : public ApplyTest {};

TEST_F(CheckFindingsTest, ALoginThatFailsIsAFaultAndShowsNoPassword) {
  const Port nowhere;
  const Outcome outcome = Check({.port = source().port(), .password = "not-it"},
                                {"--target", Endpoint{nowhere.number()}.Url()});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("Access denied"));
  EXPECT_THAT(outcome.out, HasSubstr("connection refused"));
  EXPECT_THAT(outcome.out + outcome.err, Not(testing::ContainsRegex("not-it|open-sesame")));
}

TEST_F(CheckFindingsTest, RowsInTheTargetAreAFaultOnlyUntilTheSnapshotIsTaken) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)"});
  RunAll(target().sql(), {"CREATE DATABASE brt", "CREATE TABLE brt.t (id INT PRIMARY KEY)",
                          "INSERT INTO brt.t VALUES (7)"});
  const Arguments flags = {"--target", target().root().Url(), "--snapshot"};
  EXPECT_THAT(Check(source().root(), flags).out, HasSubstr("fault: brt.t has rows"));
  target().Execute("DELETE FROM brt.t");
  Relay relay({source().root().Url(), flags});
  relay.WaitForStatus("has copied", [](const RelayStatus& status) {
    return status.applier.applied == source().Status();
  });
  CheckedOutput(Check(source().root(), flags));
}

TEST_F(CheckFindingsTest, NoStatementIsOfferedWhereACounterCannotBeTheKey) {
  OnSource({"CREATE TABLE counting (n INT AUTO_INCREMENT, KEY (n))",
            "CREATE TABLE taken (row_id INT)", "CREATE TABLE parts (n INT) PARTITION BY HASH (n)"});
  const std::string report = Check(source().root(), {"--target", target().root().Url()}).out;
  EXPECT_THAT(report, HasSubstr("brt.parts has no key"));
  EXPECT_THAT(report, Not(HasSubstr("ADD COLUMN")));
}

TEST_F(CheckFindingsTest, AdviceAloneIsNoFailure) {
  const Outcome outcome = Check(source().endpoint());
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("advice: sync_binlog"));
  EXPECT_THAT(Check(source().endpoint(), {"--target", source().root().Url()}).out,
              HasSubstr("fault: the target is the same server as the source"));
}

TEST_F(CheckFindingsTest, WhatTiDbWouldRefuseOrGetTranslatedIsNamed) {
  SKIP_ON_TIDB("it has a proxy play TiDB");
  OnSource({"CREATE TABLE places (id INT PRIMARY KEY, at POINT)",
            "CREATE TABLE wide (id INT PRIMARY KEY, v CHAR(3) CHARSET utf16)"});
  const FakeTiDb tidb(target().root(), {});
  const Outcome outcome = Check(source().endpoint(), {"--target", tidb.Url()});
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("fault: TiDB v8.5.0 cannot take brt.places"));
  EXPECT_THAT(outcome.out, HasSubstr("advice: brt.wide is translated"));
  EXPECT_EQ(Check(source().endpoint(), {"--target", tidb.Url(), "--exclude", "brt.places"}).status,
            0);
}

TEST(CheckServersTest, EncryptedBinlogsAndNoBinlogAreNamed) {
  REQUIRE_SERIES(Series::kMySql80);
  const TempDir keys;
  Server source(Series::kMySql80,
                {"--early-plugin-load=keyring_file.so", "--keyring-file-data=" + keys / "ring",
                 "--binlog-encryption=ON"});
  EXPECT_THAT(CheckedOutput(Check(source.endpoint())), HasSubstr("stores them unencrypted"));
  source.Stop();
  source.Start({"--skip-log-bin", "--log-replica-updates=OFF"});
  EXPECT_THAT(Check(source.endpoint()).out, HasSubstr("fault: the source writes no binlog"));
}

}  // namespace
}  // namespace binrelay::harness
