// binrelay cutover --finish, and what plain cutover says of it.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <chrono>
#include <future>

#include "tests/e2e/apply/finish_rig.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using enum Series;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class FinishTest : public FinishRig {
 protected:
  // Lets the target catch up, and spares each test the time until the applier sees its end.
  void Migrate(const Arguments& flags = {}) {
    migration(flags).WaitUntilApplied();
    migration().Stop();
  }
  void MakePrintedAccounts(const std::string& printed, Series client = kMySql84) {
    CheckedOutput(RunMysql(client, target().root(), Section(printed, "to create the accounts")));
  }
  std::string FromTarget(const std::string& select) { return Cells(target().sql(), select); }
  static std::string UrlOf(Endpoint server, const std::string& user) {
    server.user = user;
    server.password = "pw";
    return server.Url();
  }
  void CreateOneOfEach() {
    OnSource({"CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, n INT)",
              "CREATE FUNCTION f(x INT) RETURNS INT DETERMINISTIC RETURN x + 1",
              "CREATE PROCEDURE p() INSERT INTO t (n) VALUES (f(1))",
              "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n * 10",
              "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM t",
              "CREATE VIEW v AS SELECT n, '🦉' AS owl FROM t"});
  }
};

TEST_F(FinishTest, PlainCutoverListsWhatIsMissingOrHidden) {
  USE_SOURCE(kMySql57);
  SKIP_ON_SHARED_TIDB("it makes accounts");
  CreateOneOfEach();
  OnSource({"CREATE USER app_reader IDENTIFIED BY 'pw'", "GRANT SELECT ON brt.* TO app_reader",
            "GRANT REPLICATION CLIENT ON *.* TO app_reader"});
  Migrate();
  target().Execute("DROP VIEW brt.v");
  const std::string all = CheckedOutput(Run({"cutover"}));
  for (const std::string what : {"function brt.f", "procedure brt.p", "trigger brt.g",
                                 "event brt.e", "view brt.v", "account 'app_reader'@'%'"}) {
    EXPECT_THAT(all, HasSubstr("the target lacks the " + what + "\n"));
  }
  const std::string few = CheckedOutput(Run({"cutover"}, UrlOf(source().root(), "app_reader")));
  for (const std::string grant :
       {"SELECT ON mysql.proc", "TRIGGER ON `brt`.*", "EVENT ON `brt`.*", "SELECT ON mysql.*"}) {
    EXPECT_THAT(few, HasSubstr("GRANT " + grant + " TO 'app_reader'@'%'\n"));
  }
}

TEST_F(FinishTest, AnAccountThatTheTargetHidesIsNotCalledMissing) {
  USE_SERVERS(kMySql84, kMySql84);
  OnSource({"CREATE USER app"});
  Migrate();
  ExecuteOnTarget({"CREATE USER app", "CREATE USER app_reader IDENTIFIED BY 'pw'",
                   "GRANT ALL ON brt.* TO app_reader", "GRANT ALL ON binrelay.* TO app_reader"});
  EXPECT_THAT(CheckedOutput(Run({"cutover"}, "", UrlOf(target().root(), "app_reader"))),
              HasSubstr("the target may lack the account 'app'@'%'\n"));
}

TEST_F(FinishTest, ARowOfMysqlUserThatTheSourceIgnoresHidesNoOtherAccount) {
  USE_SERVERS(kMariaDb, kMySql84);
  OnSource({"CREATE USER app", "INSERT INTO mysql.global_priv VALUES ('%', 'unloaded', '{}')"});
  Migrate();
  const std::string printed = CheckedOutput(Finish());
  source().Execute("DELETE FROM mysql.global_priv WHERE user = 'unloaded'");
  EXPECT_THAT(printed, AllOf(HasSubstr("CREATE USER IF NOT EXISTS 'app'@'%'"),
                             testing::Not(HasSubstr("unloaded"))));
}

TEST_F(FinishTest, AGrantOnASuperReadOnlySourceComesWithTheWayToRunIt) {
  USE_SERVERS(kMySql84, kMySql84);
  OnSource({"CREATE TABLE t (a INT)", "CREATE USER app_reader IDENTIFIED BY 'pw'",
            "GRANT SELECT, REPLICATION CLIENT ON *.* TO app_reader"});
  Migrate();
  source().Execute("SET GLOBAL super_read_only = ON");
  EXPECT_THAT(Run({"cutover", "--finish"}, UrlOf(source().root(), "app_reader")).out,
              HasSubstr("TO 'app_reader'@'%'. Switch super_read_only off there for the GRANT"));
}

TEST_F(FinishTest, APreparedXaTransactionFailsCutover) {
  USE_SOURCE(kMySql84);
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY)", "XA START 'x'", "INSERT INTO t VALUES (1)",
            "XA END 'x'", "XA PREPARE 'x'"});
  migration();
  const Outcome seen = Run({"cutover"});
  const Outcome denied = Run({"cutover"}, source().endpoint().Url());
  OnSource({"XA COMMIT X'78',X'',1"});
  EXPECT_EQ(seen.status, 1);
  EXPECT_THAT(seen.err, HasSubstr("has 1 prepared XA transaction, such as X'78',X'',1."));
  EXPECT_EQ(denied.status, 1);
  EXPECT_THAT(denied.err, HasSubstr("has 1 prepared XA transaction. "));
  CheckedOutput(Run({"cutover"}, source().endpoint().Url()));
  EXPECT_EQ(OnTarget("SELECT COUNT(*) FROM brt.t"), "1");
}

TEST_F(FinishTest, TheHeartbeatOfRdsIsNoWrite) {
  USE_SOURCE(kMySql57);
  OnSource({"CREATE TABLE mysql.rds_heartbeat2 (id INT PRIMARY KEY)", "CREATE TABLE t (id INT)"});
  Migrate();
  OnSource({"INSERT INTO mysql.rds_heartbeat2 VALUES (1)", "SET binlog_format = STATEMENT",
            "INSERT INTO mysql.rds_heartbeat2 VALUES (2)", "SET binlog_format = ROW"});
  EXPECT_EQ(Run({"cutover", "--patience", "100ms"}).status, 0);
  OnSource({"INSERT INTO t VALUES (1)"});
  EXPECT_EQ(Run({"cutover", "--patience", "100ms"}).status, 1);
  OnSource({"DROP TABLE mysql.rds_heartbeat2"});
}

TEST_F(FinishTest, WantsAReadOnlySourceAndEndsTheApplierForGood) {
  USE_SOURCE(kMySql57);
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT)", "INSERT INTO t VALUES (1)"});
  migration();
  const Outcome refused = Run({"cutover", "--finish"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("SET GLOBAL super_read_only = ON"));
  OnSource({"INSERT INTO t VALUES (2)"});
  EXPECT_THAT(CheckedOutput(Run({"cutover", "--finish", "--allow-writable-source"})),
              HasSubstr("the next id of brt.t is "));

  OnSource({"INSERT INTO t VALUES (70000)"});
  migration().Kill();
  migration().Start();
  migration().WaitForStatus("is finished",
                            [](const auto& now) { return now.applier.state == "finished"; });
  EXPECT_THAT(CheckedOutput(Run({"cutover", "--finish"})), Not(HasSubstr("the next id")));
  EXPECT_THAT(Run({"cutover"}).err, HasSubstr("the applier is finished"));
  EXPECT_EQ(FromTarget("SELECT id FROM brt.t ORDER BY id"), "1;2;");
}

TEST_F(FinishTest, ProgramsKeepTheSessionsThatMadeThem) {
  USE_SERVERS(kMySql57, kMySql84);
  OnSource(
      {"CREATE TABLE t (s VARCHAR(9), b VARCHAR(9) COLLATE utf8mb4_bin)",
       "INSERT INTO t VALUES ('a', 'a')",
       "SET sql_mode = 'ORACLE,NO_AUTO_CREATE_USER,NO_BACKSLASH_ESCAPES'",
       R"(CREATE FUNCTION modes() RETURNS TEXT READS SQL DATA RETURN (SELECT "s" || '\' FROM t))",
       "SET sql_mode = DEFAULT, NAMES latin1",
       "CREATE FUNCTION `caf\xe9`() RETURNS TEXT NO SQL RETURN CONCAT(HEX('\xe9'), COLLATION(''))",
       "SET NAMES utf8mb4",
       R"(CREATE FUNCTION casts() RETURNS TEXT READS SQL DATA BEGIN
          DECLARE n INT DEFAULT (SELECT COUNT(*) FROM t WHERE s = CONVERT('A' USING utf8mb4));
          RETURN (SELECT CONCAT(n, COUNT(*)) FROM t WHERE b = CAST('A' AS CHAR CHARSET utf8mb4));
          END)",
       "ALTER DATABASE brt CHARACTER SET latin1",
       "CREATE FUNCTION of_database(x CHAR(1)) RETURNS TEXT NO SQL RETURN COLLATION(x)",
       "ALTER DATABASE brt CHARACTER SET utf8mb4",
       R"(CREATE PROCEDURE words(OUT rank INT) BEGIN DECLARE rows, offset INT DEFAULT 0;
          GET DIAGNOSTICS rows = NUMBER; lead: LOOP LEAVE lead; END LOOP;
          SELECT 7 INTO rank FROM t LIMIT 1 OFFSET offset; END)",
       "SET time_zone = '+05:30'",
       "CREATE EVENT later ON SCHEDULE AT '2037-01-01 10:00:00' DISABLE COMMENT 'x' DO DO 1",
       "CREATE EVENT often ON SCHEDULE EVERY 1 SECOND DO INSERT INTO t VALUES ('tick', '')"});
  const std::string select = "SELECT brt.modes(), brt.café(), brt.casts(), brt.of_database('')";
  ASSERT_EQ(Cells(source().sql(), select), "a\\,E9latin1_swedish_ci,10,latin1_swedish_ci;");
  Migrate();
  EXPECT_THAT(CheckedOutput(Finish()), HasSubstr("although the source's is off"));
  WaitUntil("the event runs", [&] { return OnTarget("SELECT COUNT(*) FROM brt.t") != "1"; });
  ExecuteOnTarget(
      {"DROP EVENT brt.often", "DELETE FROM brt.t WHERE s = 'tick'", "CALL brt.words(@n)"});
  EXPECT_EQ(FromTarget(select), Cells(source().sql(), select));
  EXPECT_EQ(OnTarget("SELECT @n"), "7");
  EXPECT_EQ(FromTarget("SELECT time_zone, execute_at, status, event_comment FROM "
                       "information_schema.events"),
            "+05:30,2037-01-01 10:00:00,DISABLED,x;");
  EXPECT_EQ(OnTarget("SELECT default_collation_name FROM information_schema.schemata WHERE "
                     "schema_name = 'brt'"),
            "utf8mb4_general_ci");
}

TEST_F(FinishTest, ReplacesOnlyItsOwnAndCanBeRunAgain) {
  USE_SERVERS(kMySql57, kMySql84);
  const std::string function = "CREATE FUNCTION {}() RETURNS INT DETERMINISTIC RETURN {}";
  const auto make = [&](const char* name, int value) {
    return fmt::format(fmt::runtime(function), name, value);
  };
  OnSource({"CREATE TABLE t (a INT)", make("changes", 1), make("goes", 1), make("edited", 1),
            "CREATE VIEW v AS SELECT changes() AS n",
            "CREATE TRIGGER z BEFORE INSERT ON t FOR EACH ROW SET NEW.a = NEW.a + 1",
            "CREATE TRIGGER y BEFORE INSERT ON t FOR EACH ROW SET NEW.a = NEW.a * 2",
            "CREATE PROCEDURE sorted() SELECT a FROM t GROUP BY a DESC"});
  migration({"--snapshot"}).WaitUntilApplied();
  EXPECT_EQ(FromTarget("SELECT n, brt.goes() FROM brt.v"), "1,1;");
  OnSource({"DROP FUNCTION changes", make("changes", 2), "DROP FUNCTION goes", make("by_hand", 2)});
  ExecuteOnTarget({"DROP FUNCTION brt.edited", make("brt.edited", 8), make("brt.by_hand", 9),
                   "DROP VIEW brt.v"});
  Migrate();
  const Outcome first = Finish();
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.out,
              AllOf(HasSubstr("cannot install the procedure brt.sorted: "),
                    HasSubstr("brt.edited is left as it is: it was changed on the"),
                    HasSubstr("brt.by_hand is left as it is: binrelay did not create it")));
  EXPECT_EQ(FromTarget("SELECT n, brt.edited(), brt.by_hand() FROM brt.v"), "2,8,9;");
  EXPECT_EQ(ErrorOf([&] { OnTarget("SELECT brt.goes()"); }).number(), 1305U);

  // As after a kill between a DROP and its CREATE.
  ExecuteOnTarget({"DROP TRIGGER brt.z", "UPDATE binrelay.programs SET made_digest = ''",
                   "DELETE FROM binrelay.programs WHERE name = 'edited'",
                   "CREATE PROCEDURE brt.sorted() SELECT 1"});
  OnSource({"DROP TRIGGER z", "DROP TRIGGER y"});
  CheckedOutput(Finish());
  target().Execute("INSERT INTO brt.t VALUES (3)");
  EXPECT_EQ(OnTarget("SELECT a FROM brt.t"), "8");
}

TEST_F(FinishTest, ASecondRunRestoresDefinersAndKeepsGrants) {
  USE_SERVERS(kMySql57, kMySql84);
  OnSource({"CREATE USER app_owner, app_caller", "GRANT ALL ON brt.* TO app_owner",
            "CREATE TABLE t (a INT, b INT)",
            "CREATE DEFINER = app_owner FUNCTION who() RETURNS TEXT NO SQL RETURN CURRENT_USER()",
            "CREATE DEFINER = app_owner TRIGGER z BEFORE INSERT ON t FOR EACH ROW SET NEW.a = 1",
            "CREATE TRIGGER y BEFORE INSERT ON t FOR EACH ROW SET NEW.a = NEW.a * 2",
            "CREATE DEFINER = app_owner VIEW v AS SELECT a, '🦉' AS owl FROM t",
            "CREATE DEFINER = app_owner VIEW by_hand AS SELECT 1",
            "GRANT EXECUTE ON FUNCTION who TO app_caller", "GRANT SELECT ON v TO app_caller",
            "GRANT INSERT (b) ON t TO app_caller"});
  ExecuteOnTarget({"CREATE USER app_mover IDENTIFIED BY 'pw'", "GRANT ALL ON brt.* TO app_mover",
                   "GRANT ALL ON binrelay.* TO app_mover", "CREATE USER app_other",
                   "GRANT SESSION_VARIABLES_ADMIN ON *.* TO app_mover"});
  const std::string mover = UrlOf(target().root(), "app_mover");
  Migration(source(), target(), {.target_url = mover}).WaitUntilApplied();
  target().Execute("CREATE OR REPLACE DEFINER = app_other VIEW brt.by_hand AS SELECT 2");
  OnSource({"SET GLOBAL read_only = ON"});
  const Outcome weak = Run({"cutover", "--finish"}, "", mover);
  EXPECT_EQ(weak.status, 1);
  EXPECT_THAT(weak.out, AllOf(HasSubstr("SET GLOBAL log_bin_trust_function_creators = ON"),
                              HasSubstr("GRANT SELECT ON mysql.* TO 'app_mover'@'%'"),
                              HasSubstr("new-primary.password"), HasSubstr("--include 'brt.*'"),
                              Not(HasSubstr(":pw@"))));

  const std::string first = CheckedOutput(Finish());
  EXPECT_THAT(first, AllOf(HasSubstr("stands in for 'app_owner'@'%' as the definer of 3 "),
                           HasSubstr("the view brt.by_hand is left as it is")));
  MakePrintedAccounts(first);
  // The application is writing already, and no row may miss the trigger that is replaced.
  auto second = std::async(std::launch::async, [this] { return Finish(); });
  while (second.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    target().Execute("INSERT INTO brt.t (b) VALUES (0)");
  EXPECT_THAT(CheckedOutput(second.get()), AllOf(HasSubstr("replaced the trigger brt.z\n"),
                                                 Not(HasSubstr("to create the accounts"))));
  target().Execute("DROP USER app_mover");
  Client caller({.port = target().root().port, .user = "app_caller", .password = ""});
  RunAll(caller, {"SET NAMES utf8mb4", "INSERT INTO brt.t (b) VALUES (0)"});
  EXPECT_EQ(Cells(caller, "SELECT DISTINCT brt.who(), a, owl FROM brt.v"), "app_owner@%,2,🦉;");
  EXPECT_THAT(CheckedOutput(Finish()), Not(HasSubstr("replaced")));
}

TEST_F(FinishTest, ThePrintedAccountsWorkOnEachTarget) {
  SKIP_ON_SHARED_TIDB("it makes accounts");
  for (const auto& [from, to] : {std::pair(kMariaDb, kMySql84), std::pair(kMySql84, kMariaDb),
                                 std::pair(kMySql84, kMySql84)}) {
    SCOPED_TRACE(NameOf(from) + " to " + NameOf(to));
    REQUIRE_SERIES(from);
    REQUIRE_SERIES(to);
    UseServers(from, to);
    OnSource({"CREATE TABLE t (a INT, b INT)", "INSERT INTO t VALUES (1, 2)",
              "CREATE ROLE app_role", "GRANT SELECT ON brt.* TO app_role",
              "CREATE USER `app's` IDENTIFIED BY 'pw' WITH MAX_USER_CONNECTIONS 5",
              "GRANT app_role TO `app's`",
              fmt::format("GRANT UPDATE {} ON t TO `app's`", TargetIsTidb() ? "" : "(b)"),
              "GRANT REPLICATION CLIENT, PROCESS ON *.* TO `app's` WITH GRANT OPTION",
              fmt::format("SET DEFAULT ROLE app_role {} `app's`", from == kMariaDb ? "FOR" : "TO"),
              "CREATE USER app_locked REQUIRE SSL ACCOUNT LOCK"});
    Migrate();
    const std::string printed = CheckedOutput(Finish());
    MakePrintedAccounts(printed, TargetIsTidb() ? kMySql84 : to);
    if (from != to && !TargetIsTidb()) {
      EXPECT_THAT(printed, HasSubstr("Set its password with ALTER USER"));
      target().Execute("ALTER USER `app's` IDENTIFIED BY 'pw' ACCOUNT UNLOCK");
    }
    // TiDB takes a password of caching_sha2_password only over TLS.
    if (TargetIsTidb() && from == kMySql84)
      target().Execute("ALTER USER `app's` IDENTIFIED WITH 'mysql_native_password' BY 'pw'");
    Client app({.port = target().root().port, .user = "app's", .password = "pw"});
    app.Execute("UPDATE brt.t SET b = 3");
    EXPECT_EQ(Cells(app, "SELECT * FROM brt.t"), "1,3;");
    EXPECT_EQ(ErrorOf([&] { app.Execute("DELETE FROM brt.t"); }).number(), 1142U);
    EXPECT_THAT(FromTarget("SHOW CREATE USER app_locked"),
                AllOf(HasSubstr("REQUIRE SSL"), HasSubstr("ACCOUNT LOCK")));
  }
}

TEST_F(FinishTest, UnderRoutesItInstallsWhatIsSafe) {
  USE_SERVERS(kMySql57, kMySql84);
  OnSource(
      {"CREATE TABLE t (a INT)", "CREATE TABLE old (a INT)", "CREATE TABLE secret (a INT)",
       "CREATE TABLE part_1 (id INT PRIMARY KEY)", "CREATE TABLE part_2 (id INT PRIMARY KEY)",
       "CREATE TRIGGER copies AFTER INSERT ON old FOR EACH ROW INSERT INTO brt.t VALUES (NEW.a)",
       "CREATE TRIGGER hidden BEFORE INSERT ON secret FOR EACH ROW SET NEW.a = 1",
       "CREATE TRIGGER of_one BEFORE INSERT ON part_1 FOR EACH ROW SET NEW.id = 1",
       "CREATE PROCEDURE renamed() SELECT * FROM t, old",
       "CREATE PROCEDURE excluded() DELETE FROM secret",
       "CREATE PROCEDURE dynamic() BEGIN PREPARE s FROM 'DELETE FROM brt.t'; EXECUTE s; END"});
  const TempDir dir;
  WriteFile(dir / "routes.toml",
            "[target]\nexclude = ['brt.secret']\n[[route]]\nfrom = 'brt.*'\nto = 'brt2.*'\n"
            "[[route]]\nfrom = 'brt.old'\nto = 'brt2.new'\n"
            "[[route]]\nfrom = 'brt.part_*'\nto = 'brt2.whole'\n");
  const Arguments routes = {"--config", dir / "routes.toml"};
  Migrate(routes);
  const Outcome outcome = Finish(routes);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(
      outcome.out,
      AllOf(HasSubstr("brt2.renamed: it refers to brt.old, which is brt2.new on the target"),
            HasSubstr("brt2.excluded: it refers to brt.secret, which is not included"),
            HasSubstr("brt2.dynamic: it runs SQL from a string"),
            HasSubstr("brt2.of_one: it exists on only 1 of its table's 2 shards"),
            HasSubstr("cannot divide rows among shards"), Not(HasSubstr("hidden"))));
  target().Execute("INSERT INTO brt2.new VALUES (4)");
  EXPECT_EQ(OnTarget("SELECT a FROM brt2.t"), "4");
}

TEST_F(FinishTest, WhatWouldFailOnlyWhenItRunsIsAFault) {
  USE_SERVERS(kMariaDb, kMySql84);
  OnSource({"CREATE TABLE t (a INT)", "CREATE PROCEDURE calls() SELECT NVL(a, 0) FROM t",
            "SET sql_mode = 'EMPTY_STRING_IS_NULL'", "CREATE PROCEDURE mode() SELECT ''"});
  Migrate();
  const Outcome outcome = Finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("it calls NVL(), which MySQL 8.4 lacks"),
                    HasSubstr("it uses the sql_mode EMPTY_STRING_IS_NULL, which MySQL 8.4 lacks")));
}

TEST_F(FinishTest, AViewGetsItsDefinerOnAnyTarget) {
  SKIP_ON_SHARED_TIDB("it makes accounts");
  USE_SOURCE(kMySql84);
  OnSource({"CREATE USER app", "GRANT ALL ON brt.* TO app", "CREATE TABLE t (n INT)",
            "INSERT INTO t VALUES (1)",
            "CREATE DEFINER = app VIEW v AS SELECT n + 1, CONCAT('it''s ', n) AS s FROM t",
            "CREATE FUNCTION f() RETURNS INT DETERMINISTIC RETURN 7",
            "CREATE VIEW calls AS SELECT f() AS n", "CREATE VIEW above AS SELECT n FROM calls",
            "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE ON REPLICA DO DO 1"});
  Migrate({"--snapshot"});
  const std::string first = CheckedOutput(Finish());
  EXPECT_THAT(first, HasSubstr(TargetIsTidb() ? "TiDB cannot take the view brt.above"
                                              : "the event brt.e is disabled, as on a replica"));
  MakePrintedAccounts(first);
  CheckedOutput(Finish());
  EXPECT_EQ(OnTarget("SELECT definer FROM information_schema.views WHERE table_name = 'v'"),
            "app@%");
  EXPECT_EQ(FromTarget("SELECT `n + 1`, s FROM brt.v"), "2,it's 1;");
  EXPECT_THAT(CheckedOutput(Run({"diff", "--schema"})), HasSubstr("differences: 0\n"));
}

TEST_F(FinishTest, InstallsOneOfEachOrListsWhatTiDbCannotTake) {
  USE_SOURCE(kMySql84);
  CreateOneOfEach();
  Migrate();
  target().Execute("DROP VIEW brt.v");
  const std::string printed = CheckedOutput(Finish());
  for (const std::string what :
       {"function brt.f", "procedure brt.p", "trigger brt.g", "event brt.e"})
    EXPECT_THAT(printed,
                HasSubstr((TargetIsTidb() ? "TiDB cannot take the " : "installed the ") + what));
  EXPECT_THAT(printed, HasSubstr(TargetIsTidb() ? "can start at the TSO " : "binrelay serve"));
  target().Execute(TargetIsTidb() ? "INSERT INTO brt.t (n) VALUES (20)" : "CALL brt.p()");
  EXPECT_EQ(FromTarget("SELECT * FROM brt.v"), "20,🦉;");
}

}  // namespace
}  // namespace binrelay::harness
