// An application moves to another server and back, by the commands that a DBA would run.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <future>
#include <thread>

#include "tests/e2e/apply/finish_rig.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// A lending library. `rank` and `groups` are names that MySQL 8 reserves. The order of the two
// triggers on loans decides the fee.
constexpr const char* kLibrarySchema = R"(
CREATE USER app IDENTIFIED BY 'secret';
GRANT SELECT, INSERT, UPDATE, DELETE, EXECUTE, TRIGGER, EVENT, SHOW VIEW ON brt.* TO app;
USE brt;
CREATE TABLE members (id INT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(40) NOT NULL UNIQUE,
  rank INT NOT NULL DEFAULT 0, owes DECIMAL(9,2) NOT NULL DEFAULT 0);
CREATE TABLE books (id INT PRIMARY KEY, title VARCHAR(60) NOT NULL, lent INT NOT NULL DEFAULT 0);
CREATE TABLE loans (id INT PRIMARY KEY AUTO_INCREMENT, member_id INT NOT NULL, book_id INT NOT NULL,
  fee DECIMAL(7,2) NOT NULL, FOREIGN KEY (member_id) REFERENCES members (id) ON DELETE CASCADE);
CREATE TABLE groups (name VARCHAR(20) PRIMARY KEY, size INT NOT NULL);
CREATE TABLE journal (what VARCHAR(80) NOT NULL);
DELIMITER //
CREATE DEFINER = app FUNCTION grade(rank INT) RETURNS VARCHAR(20) CHARSET utf8mb4 DETERMINISTIC
  RETURN IF(rank >= 3, 'habitué', 'new')//
CREATE DEFINER = app FUNCTION member_named(wanted VARCHAR(40) CHARSET utf8mb4) RETURNS INT
  READS SQL DATA RETURN (SELECT id FROM members WHERE name = wanted)//
CREATE DEFINER = app PROCEDURE lend(who VARCHAR(40), book INT)
BEGIN
  -- A member is made at the first loan.
  IF member_named(who) IS NULL THEN INSERT INTO members (name) VALUES (who); END IF;
  INSERT INTO loans (member_id, book_id, fee) VALUES (member_named(who), book, 1.50);
  UPDATE members SET rank = rank + 1 WHERE name = who;
  INSERT INTO groups (name, size) SELECT grade(rank), 1 FROM members WHERE name = who
    ON DUPLICATE KEY UPDATE size = size + 1;
END//
CREATE DEFINER = app TRIGGER a_double BEFORE INSERT ON loans FOR EACH ROW SET NEW.fee = NEW.fee * 2//
CREATE DEFINER = app TRIGGER b_add BEFORE INSERT ON loans FOR EACH ROW PRECEDES a_double
  SET NEW.fee = NEW.fee + 1//
CREATE DEFINER = app TRIGGER after_loan AFTER INSERT ON loans FOR EACH ROW
BEGIN
  UPDATE books SET lent = lent + 1 WHERE id = NEW.book_id;
  UPDATE members SET owes = owes + NEW.fee WHERE id = NEW.member_id;
  INSERT INTO journal VALUES (CONCAT('lent ', NEW.book_id, '; fee ', NEW.fee));
END//
CREATE DEFINER = app EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01 03:00:00'
  DO DELETE FROM journal//
DELIMITER ;
CREATE DEFINER = app VIEW standings AS SELECT name, grade(rank) AS grade, owes FROM members;
CREATE DEFINER = app VIEW regulars AS
  SELECT s.name, s.owes, g.size FROM standings s JOIN groups g ON g.name = s.grade
  WHERE s.grade <> 'new';
)";

// Returns all that the application sees of its work.
std::string UseLibrary(const Endpoint& server, const std::string& member, const char* ending) {
  Client client(server);
  RunAll(client, {"SET NAMES utf8mb4", "USE brt", "BEGIN"});
  for (int book = 1; book <= 4; ++book)
    client.Execute(fmt::format("CALL lend('{}', {})", member, book));
  std::string seen;
  for (const char* select :
       {"SELECT * FROM regulars ORDER BY name", "SELECT * FROM standings ORDER BY name",
        "SELECT * FROM loans ORDER BY id DESC LIMIT 6", "SELECT * FROM books WHERE id < 6",
        "SELECT what, COUNT(*) FROM journal GROUP BY what ORDER BY what"}) {
    seen += Cells(client, select) + "\n";
  }
  client.Execute(ending);
  return seen;
}

Endpoint AsApplication(Endpoint server) {
  server.user = "app";
  server.password = "secret";
  return server;
}

// Lends books for as long as it lasts.
class Borrowers {
 public:
  explicit Borrowers(const Endpoint& server)
      : work_(std::async(std::launch::async, [this, server] {
          Client client(server);
          for (int n = 0; !stops_; ++n) {
            client.Execute(fmt::format("CALL brt.lend('reader {}', {})", n % 30, n * 37 % 3000));
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
          }
        })) {}
  ~Borrowers() {
    stops_ = true;
    EXPECT_NO_THROW(work_.get());
  }

 private:
  std::atomic<bool> stops_ = false;
  std::future<void> work_;
};

class WholeMigrationTest : public FinishRig {
 protected:
  void MoveAndFallBack() {
    CheckedOutput(RunMysql(source().series(), source().root(), kLibrarySchema));
    OnSource({"INSERT INTO books (id, title) SELECT n, CONCAT('Tome ', n) FROM (" +
              SelectNumbers(4) + ") numbers WHERE n < 3000"});
    target().Execute("CREATE DATABASE unrelated");
    ASSERT_NO_FATAL_FAILURE(CopyUnderWritesAndKills());
    const std::string printed = FinishAndMakeAccounts();
    ASSERT_FALSE(HasFailure());

    // The old primary says what is right, and keeps nothing of it.
    OnSource({"SET GLOBAL read_only = OFF"});
    const std::string expected = UseLibrary(source().root(), "Zoë", "ROLLBACK");
    OnSource({"SET GLOBAL read_only = ON"});
    EXPECT_THAT(expected, AllOf(HasSubstr("Zoë,habitué,20.00;"), HasSubstr("lent 4; fee 5.00")));
    EXPECT_EQ(UseLibrary(AsApplication(target().root()), "Zoë", "COMMIT"), expected);
    FallBack(printed);
  }

 private:
  void CopyUnderWritesAndKills() {
    const Borrowers borrowers(AsApplication(source().root()));
    Migration& relay = migration({"--snapshot", "--copy-rate", "1000"});
    AwaitCopiedBooks(1);
    relay.Kill();
    ASSERT_LT(std::stoi(OnTarget("SELECT COUNT(*) FROM brt.books")), 3000);
    EXPECT_THAT(Run({"cutover", "--patience", "100ms"}).err, HasSubstr("tables are being copied"));
    relay.Start();
    AwaitCopiedBooks(2000);
    target().server().Kill();
    target().server().Start();
    target().Execute("SET NAMES utf8mb4");
    AwaitCopiedBooks(3000);
    relay.Kill();
    relay.Start();
  }

  void AwaitCopiedBooks(int count) {
    WaitUntil("the target has those books", [&] {
      int found = 0;
      ErrorOf([&] { found = std::stoi(OnTarget("SELECT COUNT(*) FROM brt.books")); });
      return found >= count;
    });
  }

  std::string FinishAndMakeAccounts() {
    EXPECT_THAT(CheckedOutput(Run({"cutover"})),
                AllOf(HasSubstr("the target lacks the trigger brt.after_loan\n"),
                      HasSubstr("the target lacks the account 'app'@'%'\n")));
    const std::string first = CheckedOutput(Finish());
    CheckedOutput(
        RunMysql(Series::kMySql84, target().root(), Section(first, "to create the accounts")));
    target().Execute("ALTER USER app IDENTIFIED BY 'secret'");
    const std::string second = CheckedOutput(Finish());
    EXPECT_THAT(second,
                AllOf(Not(HasSubstr("stands in")), Not(HasSubstr("to create the accounts"))));
    EXPECT_THAT(CheckedOutput(Run({"diff", "--schema"})), HasSubstr("differences: 0\n"));
    return second;
  }

  Command Typed(const std::string& line) const {
    const std::string folder = std::filesystem::path(RelayProgram()).parent_path();
    return {
        {"sh", "-c", fmt::format("cd {} && PATH={}:$PATH && exec {}", dir_.path(), folder, line)}};
  }

  void FallBack(const std::string& printed) {
    CheckedOutput(
        RunMysql(source().series(), source().root(), Section(printed, "run on the old primary")));
    Process way_back(Typed(Section(printed, "start the way back")));
    target().Execute("CREATE TABLE unrelated.t (a INT)");
    UseLibrary(AsApplication(target().root()), "Émile", "COMMIT");
    WaitUntil("the old primary follows", [&] {
      if (!way_back.IsRunning()) throw std::runtime_error(way_back.Err());
      return source().sql().Value("SELECT COUNT(*) FROM members WHERE name = 'Émile'") == "1";
    });
    // What the second run did to the views has not come back.
    EXPECT_EQ(Cells(source().sql(),
                    "SELECT definer FROM information_schema.views WHERE table_schema = 'brt'"),
              "app@%;app@%;");
    // The old primary has no triggers now, and its event is disabled.
    EXPECT_THAT(CheckedOutput(Finish()),
                AllOf(Not(HasSubstr("replaced")), Not(HasSubstr("next id"))));
    EXPECT_EQ(OnTarget("SELECT status FROM information_schema.events"), "ENABLED");

    target().Execute("SET GLOBAL read_only = ON");
    EXPECT_THAT(CheckedOutput(RunCommand(Typed(Section(printed, "to fall back")))),
                AllOf(HasSubstr("installed the trigger brt.after_loan\n"),
                      Not(HasSubstr("its text differs"))));
    way_back.Signal(SIGTERM);
    EXPECT_EQ(way_back.Wait(), 0) << way_back.Err();
    EXPECT_TRUE(SameValues(target().root(), source().root()));
    OnSource({"SET GLOBAL read_only = OFF"});
    target().Execute("SET GLOBAL read_only = OFF");
    EXPECT_EQ(Cells(source().sql(), "SELECT status, definer FROM information_schema.events"),
              "ENABLED,app@%;");
    EXPECT_EQ(UseLibrary(AsApplication(source().root()), "Noël", "COMMIT"),
              UseLibrary(target().root(), "Noël", "ROLLBACK"));
  }

  TempDir dir_;
};

TEST_F(WholeMigrationTest, FromMySql57) {
  USE_SERVERS(Series::kMySql57, Series::kMySql84);
  MoveAndFallBack();
}

TEST_F(WholeMigrationTest, FromMariaDb) {
  USE_SERVERS(Series::kMariaDb, Series::kMySql84);
  MoveAndFallBack();
}

}  // namespace
}  // namespace binrelay::harness
