// binrelay tail, and the library behind it.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "apply/stream/read_changes.h"
#include "tests/e2e/apply/rig.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using Lines = std::vector<json>;

Lines LinesOf(const Outcome& outcome) {
  Lines lines;
  std::istringstream text(CheckedOutput(outcome));
  for (std::string line; std::getline(text, line);) lines.push_back(json::parse(line));
  return lines;
}

// A GTID set cannot say whether the end of a file has been seen.
Lines FromFirstChange(Lines lines) {
  lines.erase(lines.begin(),
              std::ranges::find_if(lines, [](const json& line) { return line["op"] != "synced"; }));
  return lines;
}

class TailTest : public SharedTest<Server> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(DefaultSeries());
    ResetSource(world());
    world().Execute("SET GLOBAL binlog_row_metadata = FULL");
    world().Execute(
        "CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, d DECIMAL(30,10), s TEXT CHARSET "
        "latin1, b BLOB)");
    world().Execute(
        "INSERT INTO t VALUES (18446744073709551615, 12345678901234567890.0123456789, "
        "'é\"\\n', X'ff00')");
    RunAll(world().sql(),
           {"BEGIN", "INSERT INTO t (id) VALUES (1), (2)", "UPDATE t SET d = 1 WHERE id = 1",
            "COMMIT", "FLUSH BINARY LOGS", "DELETE FROM t WHERE id = 2", "CREATE TABLE u (a INT)",
            "INSERT INTO u VALUES (1)"});
    relay_.emplace(world().endpoint()).WaitUntilCaughtUp(world());
  }

  Relay& relay() { return relay_.value(); }
  Lines Tail(const std::string& start = "earliest") {
    return LinesOf(relay().Run("tail", {"--start", start}));
  }

 private:
  std::optional<Relay> relay_;
};

TEST_F(TailTest, PrintsEveryChangeWithoutLoss) {
  const Lines lines = Tail();
  std::string ops;
  for (const json& line : lines)
    ops += line["op"].get<std::string>() + (line.value("force", false) ? "! " : " ");
  ASSERT_EQ(ops,
            "ddl synced! ddl synced! insert synced insert insert update synced synced! delete "
            "synced ddl synced! insert synced ");
  json row = lines[4];
  for (const char* name : {"time", "gtid", "file", "position"}) EXPECT_EQ(row.erase(name), 1U);
  EXPECT_EQ(
      row,
      json::parse(R"({"op":"insert","schema":"brt","table":"t","after":{"id":18446744073709551615,
    "d":"12345678901234567890.0123456789","s":"é\"\n","b":{"base64":"/wA="}},"key":["id"]})"));
  EXPECT_EQ(lines.back()["position"], world().Status().position);
}

TEST_F(TailTest, ResumesFromEitherCoordinateOfAnySyncedLine) {
  const Lines all = Tail();
  ASSERT_EQ(all.size(), 17U);
  for (auto line = all.begin(); line != all.end(); ++line) {
    if ((*line)["op"] != "synced") continue;
    SCOPED_TRACE(line->dump());
    const Lines rest = FromFirstChange({line + 1, all.end()});
    const std::string position =
        fmt::format("{}:{}", line->value("file", ""), line->value("position", 0));
    for (const std::string& start : {position, line->value("gtid_set", "")}) {
      EXPECT_EQ(FromFirstChange(Tail(start)), rest) << start;
      EXPECT_EQ(FromFirstChange(LinesOf(
                    RunBinrelay({"tail", "--source", world().endpoint().Url(), "--start", start}))),
                rest)
          << start << ", from the server";
    }
  }
}

TEST_F(TailTest, PassesOverStatementsOnSystemTablesAndChecksums) {
  RunAll(world().sql(),
         {"CREATE TABLE IF NOT EXISTS mysql.rds_heartbeat2 (id INT PRIMARY KEY, value BIGINT)",
          "CREATE TABLE sums (db CHAR(9), tbl CHAR(9), this_cnt INT, this_crc CHAR(9))",
          "SET SESSION binlog_format = STATEMENT",
          "INSERT INTO mysql.rds_heartbeat2 VALUES (1, 5) ON DUPLICATE KEY UPDATE value = 6",
          "UPDATE mysql.rds_heartbeat2 AS h SET h.value = 7",
          "DELETE h FROM mysql.rds_heartbeat2 h JOIN mysql.rds_heartbeat2 g USING (id)",
          "DELETE FROM `brt`.`sums` WHERE db = 'brt' AND tbl = 't'",
          "REPLACE INTO `brt`.`sums` (db, tbl, this_cnt, this_crc) SELECT 'brt', 't', 1, 'ab'",
          "SET SESSION binlog_format = ROW", "INSERT INTO u VALUES (2)"});
  relay().WaitUntilCaughtUp(world());
  const Outcome passed = relay().Run("tail", {});
  const Lines lines = LinesOf(passed);
  EXPECT_EQ(lines.at(lines.size() - 2)["after"]["a"], 2);
  EXPECT_THAT(passed.err, HasSubstr("brt.sums, because pt-table-checksum"));

  RunAll(world().sql(), {"SET SESSION binlog_format = STATEMENT",
                         "UPDATE mysql.rds_heartbeat2 h JOIN u SET u.a = h.value",
                         "SET SESSION binlog_format = ROW"});
  relay().WaitUntilCaughtUp(world());
  const Outcome ended = relay().Run("tail", {});
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.err, HasSubstr("JOIN u SET u.a = h.value. Set binlog_format = ROW"));
}

TEST_F(TailTest, AStartThatIsNotThereIsAnError) {
  for (const Arguments& where : {Arguments{"--data-dir", relay().data_dir()},
                                 Arguments{"--source", world().endpoint().Url()}}) {
    const Outcome outcome = RunBinrelay(Concat({"tail", "--start", "binlog.000099:4"}, where));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("binlog.000099"));
  }
}

TEST_F(TailTest, FollowsAFolderAndAServer) {
  for (const Arguments& where : {Arguments{"--data-dir", relay().data_dir()},
                                 Arguments{"--source", world().endpoint().Url()}}) {
    const TempDir scratch;
    const Process tail(
        {Concat({RelayProgram(), "tail", "--follow"}, where), {"TMPDIR=" + scratch.path()}});
    const auto prints = [&tail](const std::string& text) {
      WaitUntil("tail prints " + text, [&] { return tail.Out().find(text) != std::string::npos; });
    };
    prints(R"("after":{"a":1})");
    world().Execute(fmt::format("INSERT INTO u VALUES ({})", tail.pid()));
    prints(fmt::format(R"("after":{{"a":{}}})", tail.pid()));
  }
}

TEST_F(TailTest, FollowingAServerOutlastsAMissingPrivilege) {
  Server primary;
  RunAll(primary.sql(),
         {"CREATE DATABASE brt", "CREATE TABLE brt.u (a INT)", "INSERT INTO brt.u VALUES (1)"});
  const TempDir scratch;
  Process tail({{RelayProgram(), "tail", "--follow", "--source", primary.endpoint().Url()},
                {"TMPDIR=" + scratch.path()}});
  const auto prints_or_ends = [&tail](const std::string& text) {
    WaitUntil("tail prints " + text,
              [&] { return !tail.IsRunning() || tail.Out().find(text) != std::string::npos; });
  };
  const auto logins = [&primary] {
    return primary.sql().Value(
        "SELECT COUNT(*) FROM mysql.general_log WHERE command_type = 'Connect'");
  };
  prints_or_ends(":1}");
  RunAll(primary.sql(), {"SET GLOBAL log_output = 'TABLE', general_log = ON",
                         "REVOKE REPLICATION SLAVE ON *.* FROM repl"});
  for (const Client::Row& row : primary.sql().Query("SHOW PROCESSLIST")) {
    if (row.at("User") == "repl") ErrorOf([&] { primary.Execute("KILL " + row.at("Id")); });
  }
  WaitUntil("tail has tried several times",
            [&] { return !tail.IsRunning() || std::stoi(logins()) > 3; });
  RunAll(primary.sql(),
         {"GRANT REPLICATION SLAVE ON *.* TO repl", "INSERT INTO brt.u VALUES (77)"});
  prints_or_ends(":77}");
  EXPECT_THAT(tail.Out(), HasSubstr(":77}")) << tail.Err();
}

TEST_F(TailTest, EveryCaseIsValidJson) {
  REQUIRE_SERIES(Series::kMySql84);
  RunCases(world());
  relay().WaitUntilCaughtUp(world());
  EXPECT_EQ(Tail().back()["position"], world().Status().position);
}

class FailsAtUpdate final : public ChangeHandler {
 public:
  Status OnRow(const RowChange& change) override {
    return change.op == RowOp::kUpdate ? Status::Io("no updates") : Status::Ok();
  }
  Status OnDdl(const Statement& /*statement*/) override { return Status::Ok(); }
  Status OnSynced(const Position& /*position*/, const GtidSet& gtids, bool /*force*/) override {
    kept.push_back(gtids);
    return Status::Ok();
  }

  std::vector<GtidSet> kept;
};

TEST_F(TailTest, AHandlersErrorStopsTheStreamBeforeItsTransactionCounts) {
  FailsAtUpdate handler;
  EXPECT_THAT(ReadChanges(relay().data_dir() + "/default", {}, handler).ToString(),
              HasSubstr("no updates"));
  const Lines lines = Tail();
  ASSERT_EQ(handler.kept.size(), 3U);
  for (std::size_t i = 0; i < 3; ++i)
    EXPECT_EQ(handler.kept[i].ToString(), lines[2 * i + 1].value("gtid_set", ""));
}

TEST_F(TailTest, TheExampleCountsRows) {
  EXPECT_THAT(CheckedOutput(RunCommand({{BINRELAY_EXAMPLE, relay().data_dir() + "/default"}})),
              HasSubstr("brt.t 5\nbrt.u 1\nup to "));
}

}  // namespace
}  // namespace binrelay::harness
