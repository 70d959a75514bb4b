// The names, filters, SQL and checkpoint of binrelay tail, on servers as they are by default.

#include <fmt/core.h>

#include <csignal>

#include "tests/e2e/history/changes_rig.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using nlohmann::json;
using testing::HasSubstr;

TEST_P(ChangesTest, TailHasRightValuesAndNamesOnRequest) {
  Execute(
      {"CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, l VARCHAR(9) CHARSET latin1, e "
       "ENUM('a','b'), b VARBINARY(9))"});
  server().Rotate();  // So that --source has only the server to ask for the definition.
  const BinlogStatus start = server().Status();
  Execute({"INSERT INTO t VALUES (3000000000, 'é', 'b', 'x')"});
  server().Rotate();
  const json found = Find({"--op", "insert"}).at(0);

  for (const Arguments& from : {Arguments(), Arguments{"--source", server().endpoint().Url()}}) {
    const Arguments inserts = Concat(from, {"--op", "insert", "--since", start.file + ":4"});
    EXPECT_EQ(
        Tail(inserts).at(0),
        json({{"op", "insert"},
              {"schema", db()},
              {"table", "t"},
              {"after", json::parse(R"({"@1":3000000000,"@2":"é","@3":2,"@4":{"base64":"eA=="}})")},
              {"key", {"@1"}},
              {"time", found["time"]},
              {"gtid", found["gtid"]},
              {"file", start.file},
              {"position", start.position}}));
    const JsonLines named = Tail(Concat(inserts, {"--names", "--where", "e=b"}));
    EXPECT_EQ(MembersOf(named, "/after"),
              R"({"b":{"base64":"eA=="},"e":"b","id":3000000000,"l":"é"})");
    EXPECT_EQ(MembersOf(named, "/key"), R"(["id"])");
    EXPECT_EQ(MembersOf(named, "/force"), "false true");  // Its transaction, and the file's end.
  }
}

TEST_P(ChangesTest, AnUnknownDefinitionIsSaidOnce) {
  Execute({"SET sql_log_bin = 0", "CREATE TABLE t (id INT)", "SET sql_log_bin = 1",
           "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2)", "DROP TABLE t"});
  const Outcome tail = Run("tail", {"--names"});
  EXPECT_EQ(MembersOf(ParseJsonLines(tail.out), "/after/@1"), "1 2");
  EXPECT_THAT(tail.err, HasSubstr(db() + ".t is unknown"));
  EXPECT_EQ(std::ranges::count(tail.err, '\n'), 1) << tail.err;
  EXPECT_EQ(Run("tail", {"--format", "sql"}).status, 1);

  const Outcome by_name = Run("find", {"--where", "id=1"});
  EXPECT_EQ(by_name.status, 2);
  EXPECT_THAT(by_name.err, HasSubstr("such as @1"));
  EXPECT_EQ(MembersOf(Find({"--where", "@1=1", "--op", "insert"}), "/sql"),
            R"j("INSERT INTO t VALUES (1)")j");
}

TEST_P(ChangesTest, AFollowerLearnsWhatTheRelayReadsFromTheSourceLater) {
  relay().WaitUntilCaughtUp(server());
  relay().Stop();
  const Arguments filter = {"--names", "--include", db() + ".t"};
  const Process follower(
      {Concat({RelayProgram(), "tail", "--follow", "--data-dir", relay().data_dir()}, filter)});
  WaitUntil("tail has caught up", [&] { return !follower.Out().empty(); });
  Execute({"SET sql_log_bin = 0", "CREATE TABLE t (id INT)", "SET sql_log_bin = 1",
           "INSERT INTO t VALUES (1)"});
  relay().Start();
  WaitUntil("the relay knows it", [&] { return MembersOf(Tail(filter), "/after/id") == "1"; });
  Execute({"INSERT INTO t VALUES (2)"});
  WaitUntil("tail prints it", [&] { return follower.Out().find(":2}") != std::string::npos; });
  EXPECT_THAT(follower.Out(), HasSubstr(R"({"id":2})"));
}

TEST_P(ChangesTest, TailAsSqlMakesTheSameTables) {
  Execute({"SET sql_mode = ANSI_QUOTES",
           "CREATE TABLE \"t\" (id INT UNSIGNED PRIMARY KEY, s TEXT CHARSET latin1, f FLOAT) -- x",
           "CREATE PROCEDURE p() BEGIN SELECT 1; SELECT '$$'; END",
           "INSERT INTO t VALUES (3000000000, 'é'';\\n', 0.1), (1, NULL, 2)", "BEGIN",
           "UPDATE t SET id = 2, s = '\\\\' WHERE id = 1", "INSERT INTO t (id) VALUES (4), (5)",
           "DELETE FROM t WHERE id = 4", "COMMIT", "CREATE TABLE copy SELECT * FROM t",
           "ALTER TABLE t ADD at TIMESTAMP NULL", "UPDATE t SET at = NOW()",
           "DELETE FROM copy WHERE f < 1"});
  const std::string script = CheckedOutput(Run("tail", {"--format", "sql"}));
  const Contents original = ReadContents(server().root());
  Execute({"DROP DATABASE " + db()});
  CheckedOutput(RunMysql(GetParam(), server().root(), script));
  EXPECT_TRUE(SameContents(original, ReadContents(server().root()))) << script;
}

TEST_P(ChangesTest, TailGoesOnFromItsCheckpoint) {
  const TempDir dir;
  Execute({"CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)"});
  const Arguments saved = {"--checkpoint", dir / "place"};
  const Arguments from_server = Concat(saved, {"--source", server().endpoint().Url()});
  EXPECT_EQ(MembersOf(Tail(saved), "/after/@1"), "1");
  EXPECT_EQ(CheckedOutput(Run("tail", Concat(saved, {"--start", "earliest"}))), "");
  server().Rotate();
  Execute({"INSERT INTO t VALUES (2)"});
  EXPECT_EQ(MembersOf(Tail(from_server), "/after/@1"), "2");
  Execute({"INSERT INTO t VALUES (3)"});
  EXPECT_EQ(MembersOf(Tail(Concat(saved, {"--source", relay().endpoint().Url()})), "/after/@1"),
            "3");

  // Output that could not be written does not count.
  Execute({"INSERT INTO t VALUES (4)"});
  relay().WaitUntilCaughtUp(server());
  const Arguments tail = Concat({RelayProgram(), "tail", "--data-dir", relay().data_dir()}, saved);
  EXPECT_EQ(RunCommand({Concat({"sh", "-c", R"("$@" >/dev/full)", "sh"}, tail)}).status, 1);

  Process follower({Concat(tail, {"--follow"})});
  Execute({"INSERT INTO t VALUES (5)"});
  WaitUntil("tail prints it", [&] { return follower.Out().find(":5}") != std::string::npos; });
  follower.Signal(SIGTERM);
  EXPECT_EQ(follower.Wait(), 128 + SIGTERM);
  EXPECT_EQ(MembersOf(ParseJsonLines(follower.Out()), "/after/@1"), "4 5");
  EXPECT_EQ(CheckedOutput(Run("tail", saved)), "");

  WriteFile(dir / "place", "notes");
  EXPECT_EQ(Run("tail", saved).status, 2);
  EXPECT_EQ(ReadFile(dir / "place"), "notes");
}

}  // namespace
}  // namespace binrelay::harness
