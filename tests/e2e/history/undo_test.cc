// Conflicts, refusals and warnings of undo.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/e2e/history/undo_site.h"
#include "tests/harness/fixture.h"
#include "tests/harness/programs.h"

namespace binrelay::test {
namespace {

using harness::Arguments;
using harness::Concat;
using harness::Outcome;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Undo : public harness::SharedTest<UndoSite> {
 protected:
  static UndoSite& Begin(const std::string& suffix = "") {
    world().Begin(testing::UnitTest::GetInstance()->current_test_info()->name() + suffix);
    return world();
  }

  template <class Check>
  static void BothWays(const Check& check) {
    for (const UndoWay way : {UndoWay::kScript, UndoWay::kTarget}) {
      const std::string name = way == UndoWay::kScript ? "Script" : "Target";
      SCOPED_TRACE(name);
      check(Begin(name), way);
    }
  }

  static void ExpectRefusal(const Arguments& flags, const std::string& cause) {
    const Outcome refused = world().Binrelay("undo", flags);
    EXPECT_EQ(refused.status, 1);
    EXPECT_EQ(refused.out, "");
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
};

TEST_F(Undo, ListsConflictsAndOverwritesOnlyIfAsked) {
  BothWays([](UndoSite& site, UndoWay way) {
    site.Run({"CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9), u INT UNIQUE)",
              "INSERT t VALUES (1,'a',1), (2,'b',2), (3,'c',3), (4,'d',4), (5,'e',5), (6,'f',6)"});
    const Arguments range =
        site.RangeOf({"UPDATE t SET v = 'x' WHERE id <= 2", "DELETE FROM t WHERE id IN (3, 4)",
                      "UPDATE t SET u = 50 WHERE id = 5", "INSERT t VALUES (7,'g',7)"});
    site.Run({"UPDATE t SET v = 'X' WHERE id = 2", "INSERT t VALUES (3,'new',30), (8,'h',4)",
              "UPDATE t SET u = 5 WHERE id = 6", "UPDATE t SET v = 'g ' WHERE id = 7"});

    const Outcome first = site.Undo(way, range);
    EXPECT_EQ(first.status, 1);
    for (const int id : {2, 3, 4, 5, 7}) {
      EXPECT_THAT(first.out, HasSubstr(fmt::format(".t, key `id`={}, ", id)));
    }
    EXPECT_THAT(first.out, AllOf(HasSubstr("undid 1 of 6"), Not(HasSubstr("`id`=1"))));
    EXPECT_THAT(first.err, HasSubstr("left 5 conflicting rows"));
    EXPECT_EQ(site.Rows("SELECT * FROM t ORDER BY id"),
              "1,a,1;2,X,2;3,new,30;5,e,50;6,f,5;7,g ,7;8,h,4");

    const Outcome second = site.Undo(way, Concat(range, {"--overwrite"}));
    EXPECT_EQ(second.status, 0) << second.err;
    EXPECT_THAT(second.out, AllOf(HasSubstr("overwritten: "), HasSubstr("undid 5 of 6")));
    EXPECT_EQ(site.Rows("SELECT * FROM t ORDER BY id"), "1,a,1;2,b,2;3,c,3;4,d,4;5,e,5");
  });
}

TEST_F(Undo, IsHarmlessTheSecondTimeOverAnOpenRange) {
  BothWays([](UndoSite& site, UndoWay way) {
    site.Run({"CREATE TABLE bag (v INT)", "CREATE TABLE moved (id INT PRIMARY KEY)",
              "INSERT bag VALUES (1), (1), (1), (2)", "INSERT moved VALUES (1)"});
    const harness::Contents before = site.Contents();
    const Arguments since = {"--since", site.Now()};
    site.Run({"DELETE FROM bag WHERE v = 1 LIMIT 2", "INSERT bag VALUES (2)",
              "UPDATE moved SET id = 2", "INSERT moved VALUES (1)"});
    for (int run = 0; run < 3; ++run) {
      const Outcome undone = site.Undo(way, since);
      EXPECT_EQ(undone.status, 0) << undone.err;
      EXPECT_THAT(undone.out, HasSubstr(run == 0 ? "undid 5 of 5" : "undid 0 of 5"));
      EXPECT_EQ(site.Contents(), before);
    }
  });
}

TEST_F(Undo, MindsForeignKeysAndWarnsOfWhatItCannotKnow) {
  BothWays([](UndoSite& site, UndoWay way) {
    const std::string child =
        "CREATE TABLE child (id INT PRIMARY KEY, p INT, CONSTRAINT owner FOREIGN KEY (p) "
        "REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE)";
    site.Run({"CREATE TABLE parent (id INT PRIMARY KEY)", child,
              "CREATE TABLE notes (id INT PRIMARY KEY) ENGINE = MyISAM",
              "CREATE TRIGGER greet AFTER INSERT ON parent FOR EACH ROW SET @greeted = 1",
              "INSERT parent VALUES (1), (2)", "INSERT child VALUES (10, 1), (20, 2)"});
    const Arguments range =
        site.RangeOf({"DELETE FROM parent WHERE id = 1", "UPDATE parent SET id = 5",
                      "INSERT parent VALUES (3)", "INSERT notes VALUES (1)"});
    site.Run({"INSERT child VALUES (30, 3)"});
    const Outcome undone = site.Undo(way, range);
    EXPECT_EQ(undone.status, 0) << undone.out << undone.err;
    EXPECT_THAT(undone.err, AllOf(HasSubstr("may have removed rows of"), HasSubstr("key owner"),
                                  HasSubstr("trigger greet"), HasSubstr("cannot roll back")));
    EXPECT_EQ(site.Rows("SELECT * FROM parent ORDER BY id"), "1;2");
    EXPECT_EQ(site.Rows("SELECT * FROM child ORDER BY id"), "20,2;30,3");
  });
}

TEST_F(Undo, ReversesXaAndCompressedTransactionsLargerThanItsMemory) {
  BothWays([](UndoSite& site, UndoWay way) {
    site.Run({"CREATE TABLE t (id INT PRIMARY KEY, n INT, pad TEXT)",
              "INSERT t VALUES (1, 0, REPEAT('a', 3000)), (2, 0, REPEAT('b', 3000))"});
    if (site.source().series() != harness::Series::kMariaDb) {
      site.Run({"SET binlog_transaction_compression = ON"});
    }
    const harness::Contents before = site.Contents();
    std::vector<std::string> mistakes(200, "UPDATE t SET n = n + 1");
    mistakes.front() = "XA START 'x'";
    mistakes.insert(mistakes.end(), {"XA END 'x'", "XA PREPARE 'x'", "XA COMMIT 'x'",
                                     "DELETE FROM t WHERE id = 1"});
    EXPECT_THAT(CheckedOutput(site.Undo(way, site.RangeOf(mistakes))),
                HasSubstr("undid 399 of 399"));
    EXPECT_EQ(site.Contents(), before);
  });
}

TEST_F(Undo, ReversesPartialJsonUpdates) {
  REQUIRE_SERIES(harness::Series::kMySql84);
  UndoSite& site = Begin();
  site.Run({"CREATE TABLE t (id INT PRIMARY KEY, j JSON)",
            "INSERT t VALUES (1, JSON_OBJECT('a', 1, 'b', REPEAT('b', 99)))",
            "SET binlog_row_value_options = PARTIAL_JSON"});
  const harness::Contents before = site.Contents();
  const Arguments range = site.RangeOf({"UPDATE t SET j = JSON_SET(j, '$.a', 2)"});
  EXPECT_THAT(CheckedOutput(site.Binrelay("undo", range)), HasSubstr("JSON_REPLACE("));
  CheckedOutput(site.Undo(UndoWay::kTarget, range));
  EXPECT_EQ(site.Contents(), before);
}

TEST_F(Undo, TakesOnlyTheRowsThatMatch) {
  UndoSite& site = Begin();
  site.Run({"CREATE TABLE t (id INT PRIMARY KEY)", "INSERT t VALUES (41), (42), (43)"});
  const Arguments range = site.RangeOf({"DELETE FROM t"});
  CheckedOutput(site.Undo(UndoWay::kScript, Concat(range, {"--where", "id=42"})));
  EXPECT_EQ(site.Rows("SELECT * FROM t"), "42");
  ExpectRefusal(Concat(range, {"--where", "id=44"}), "nothing to undo");
}

TEST_F(Undo, ChangesNothingIfItFailsOrIsCutShort) {
  UndoSite& site = Begin();
  site.Run({"CREATE TABLE t (id INT PRIMARY KEY)", "INSERT t VALUES (1), (2)"});
  const Arguments range = site.RangeOf({"DELETE FROM t"});
  const std::string script = CheckedOutput(site.Binrelay("undo", range));
  CheckedOutput(harness::RunMysql(site.source().series(), site.source().root(),
                                  script.substr(0, script.rfind("COMMIT"))));
  EXPECT_EQ(site.Rows("SELECT * FROM t"), "");

  site.Run(
      {"CREATE TRIGGER no BEFORE INSERT ON t FOR EACH ROW IF NEW.id = 1 THEN SIGNAL SQLSTATE "
       "'45000'; END IF"});
  const Outcome failed = site.Undo(UndoWay::kTarget, range);
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, AllOf(HasSubstr("`id`=1"), HasSubstr("Nothing was committed")));
  EXPECT_EQ(site.Rows("SELECT * FROM t"), "");
}

TEST_F(Undo, RefusesWhatTheBinlogLacks) {
  UndoSite& site = Begin();
  site.Run({"CREATE TABLE t (id INT PRIMARY KEY, v INT, b BLOB)", "INSERT t VALUES (1, 1, 'b')"});
  for (const std::string image : {"MINIMAL", "NOBLOB"}) {
    ExpectRefusal(site.RangeOf({"UPDATE t SET v = v + 1", "SET binlog_row_image = " + image,
                                "UPDATE t SET v = v + 1", "SET binlog_row_image = FULL"}),
                  "binlog_row_image = FULL");
  }
  ExpectRefusal(site.RangeOf({"SET binlog_format = STATEMENT", "DELETE FROM t"}),
                "logged as a statement");
  const Outcome unfiltered = site.Binrelay("undo", {});
  EXPECT_EQ(unfiltered.status, 2);
  EXPECT_THAT(unfiltered.err, HasSubstr("needs a filter"));
}

TEST_F(Undo, RefusesDdlInTheRangeAndLaterDdlThatChangesColumns) {
  UndoSite& site = Begin();
  site.Run({"CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9))", "INSERT t VALUES (1, 'long')"});
  const Arguments range = site.RangeOf({"DELETE FROM t"});
  site.Run({"ALTER TABLE t ADD extra INT DEFAULT 7 FIRST"});
  ExpectRefusal({range[0], range[1]}, "ADD extra");
  ExpectRefusal({range[0], range[1], "--op", "delete"}, "ADD extra");

  const Outcome undone = site.Undo(UndoWay::kScript, range);
  EXPECT_THAT(undone.err, HasSubstr("altered since"));
  EXPECT_EQ(site.Rows("SELECT * FROM t"), "7,1,long");

  ExpectRefusal(site.RangeOf({"TRUNCATE t"}), "TRUNCATE");
  site.Run({"INSERT t VALUES (7, 1, 'long')"});
  const Arguments second = site.RangeOf({"DELETE FROM t"});
  site.Run({"ALTER TABLE t MODIFY v VARCHAR(2)"});
  ExpectRefusal(second, "MODIFY v");
}

TEST_F(Undo, TakesAnUnknownDefinitionFromTheTarget) {
  UndoSite& site = Begin();
  site.Run({"SET sql_log_bin = 0", "CREATE TABLE t (id INT PRIMARY KEY, e ENUM('a'))",
            "INSERT t VALUES (1, 'a')", "SET sql_log_bin = 1"});
  const Arguments range = site.RangeOf({"DELETE FROM t"});
  ExpectRefusal(range, "use --target");
  EXPECT_THAT(site.Undo(UndoWay::kTarget, range).err, HasSubstr("only the target knows"));
  EXPECT_EQ(site.Rows("SELECT * FROM t"), "1,a");
}

// DDL that is not logged stands for DDL that the relay has yet to store.
TEST_F(Undo, RefusesAServerWhoseColumnsWouldChangeTheRows) {
  UndoSite& site = Begin();
  const std::vector<std::pair<std::string, std::string>> changes = {
      {"ENUM('1', 'open')", "ENUM('new', '1', 'open')"},
      {"SET('1', 'b')", "SET('b', '1')"},
      {"VARCHAR(9)", "VARCHAR(2)"},
      {"VARCHAR(9) CHARSET utf8mb4", "VARCHAR(9) CHARSET latin1"},
      {"BINARY(2)", "BINARY(3)"},
      {"INT", "BIGINT UNSIGNED"},
      {"INT UNSIGNED", "INT"},
      {"DECIMAL(6,2)", "DECIMAL(6,3)"},
      {"TIME(3)", "TIME"},
      {"INT", "INT NOT NULL"}};
  int number = 0;
  for (const auto& [then, now] : changes) {
    SCOPED_TRACE(now);
    const std::string table = fmt::format("t{}", ++number);
    site.Run({fmt::format("CREATE TABLE {} (id INT PRIMARY KEY, v {})", table, then),
              "INSERT " + table + " VALUES (1, '1')"});
    const Arguments range = site.RangeOf({"DELETE FROM " + table});
    site.Run({"SET sql_log_bin = 0", fmt::format("ALTER TABLE {} MODIFY v {}", table, now),
              "SET sql_log_bin = 1"});
    EXPECT_THAT(site.Undo(UndoWay::kTarget, range).err, HasSubstr("on the target the column `v`"));
    EXPECT_THAT(site.Undo(UndoWay::kScript, range).err, HasSubstr("no longer fit the rows"));
    EXPECT_EQ(site.Rows("SELECT * FROM " + table), "");
  }
}

TEST_F(Undo, AcceptsWiderColumnsAndASwappedTable) {
  BothWays([](UndoSite& site, UndoWay way) {
    site.Run(
        {"CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, v VARCHAR(9) CHARSET utf8, e "
         "ENUM('it''s', 'é'), d DECIMAL(4,1), c CHAR(3), at TIME(1), b VARBINARY(3))",
         "INSERT t VALUES (1, 'ж', 'é', 1.5, 'c', '1:00:00.5', 'b'), (2, 'v', 1, 2, '', 0, '')"});
    const std::vector<std::string> mistakes = {"UPDATE t SET d = 9 WHERE id = 1",
                                               "DELETE FROM t WHERE id = 2"};
    Arguments range = site.RangeOf(mistakes);
    site.Run(
        {"ALTER TABLE t MODIFY id BIGINT, MODIFY v VARCHAR(50) CHARSET utf8mb4, MODIFY e "
         "ENUM('it''s', 'é', 'new'), MODIFY d DECIMAL(6,2), MODIFY c TEXT, MODIFY at TIME(2), "
         "MODIFY b BLOB"});
    const std::string rows = "1,ж,é,1.50,c,01:00:00.50,b;2,v,it's,2.00,,00:00:00.00,";
    CheckedOutput(site.Undo(way, range));
    EXPECT_EQ(site.Rows("SELECT * FROM t ORDER BY id"), rows);

    const auto swap = [&site](const std::string& alteration) {
      site.Run({"CREATE TABLE _t_gho LIKE t", "ALTER TABLE _t_gho " + alteration,
                "INSERT _t_gho SELECT * FROM t", "RENAME TABLE t TO _t_del, _t_gho TO t",
                "DROP TABLE _t_del"});
    };
    range = site.RangeOf(mistakes);
    swap("MODIFY v VARCHAR(60) CHARSET utf8mb4");
    EXPECT_THAT(site.Undo(way, range).err, HasSubstr("has this name now"));
    EXPECT_EQ(site.Rows("SELECT * FROM t ORDER BY id"), rows);
    swap("MODIFY v VARCHAR(5) CHARSET utf8mb4");
    ExpectRefusal(range, "is now varchar(5)");
  });
}

TEST_F(Undo, TakesChildrenAlongWhenItOverwritesTheirParent) {
  BothWays([](UndoSite& site, UndoWay way) {
    site.Run({"CREATE TABLE p (id INT PRIMARY KEY, u INT UNIQUE, v INT)",
              "CREATE TABLE c (p INT, u INT, FOREIGN KEY (p) REFERENCES p (id) ON UPDATE CASCADE, "
              "FOREIGN KEY (u) REFERENCES p (u) ON UPDATE CASCADE)",
              "INSERT p VALUES (1, 1, 0), (2, 2, 0)", "INSERT c VALUES (1, 1), (2, 2)"});
    const harness::Contents before = site.Contents();
    const Arguments range = site.RangeOf({"UPDATE p SET id = id + 10"});
    site.Run({"UPDATE p SET v = 1, u = u + 20", "INSERT p VALUES (2, 9, 9)"});
    CheckedOutput(site.Undo(way, Concat(range, {"--overwrite"})));
    EXPECT_EQ(site.Contents(), before);
  });
}

TEST_F(Undo, CommitsNothingIfATriggerRewritesARow) {
  BothWays([](UndoSite& site, UndoWay way) {
    const auto expect_no_change = [&](const Arguments& flags) {
      const harness::Contents before = site.Contents();
      const Outcome failed = site.Undo(way, flags);
      EXPECT_EQ(failed.status, 1);
      EXPECT_THAT(failed.err, AllOf(HasSubstr("stored other values than the undo wrote"),
                                    HasSubstr("--exclude")));
      EXPECT_EQ(site.Contents(), before);
    };
    for (const std::string t : {"keyed", "bag"}) {
      site.Run({fmt::format("CREATE TABLE {} (id INT {}, v INT, u CHAR(36))", t,
                            t == "bag" ? "" : "PRIMARY KEY"),
                fmt::format(
                    "CREATE TRIGGER {0}_u BEFORE UPDATE ON {0} FOR EACH ROW SET NEW.u = UUID()", t),
                fmt::format(
                    "CREATE TRIGGER {0}_i BEFORE INSERT ON {0} FOR EACH ROW SET NEW.u = UUID()", t),
                "INSERT " + t + " VALUES (1, 1, '')"});
      const Arguments updates =
          site.RangeOf({"UPDATE " + t + " SET v = 2", "UPDATE " + t + " SET v = 3"});
      expect_no_change(updates);
      expect_no_change(site.RangeOf({"DELETE FROM " + t}));
      if (t == "keyed") expect_no_change(Concat(updates, {"--overwrite"}));
    }
  });
}

TEST_F(Undo, SaysSoIfTheRangeIsNotAllStored) {
  UndoSite& site = Begin();
  site.Run({"CREATE TABLE t (id INT PRIMARY KEY)", "INSERT t VALUES (1)"});
  const Arguments only_t = {"--include", "SaysSoIfTheRangeIsNotAllStored.t"};
  EXPECT_THAT(site.Binrelay("undo", Concat(only_t, {"--since", "2001-01-01 00:00:00"})).err,
              HasSubstr("Earlier changes are not undone"));
  ExpectRefusal(Concat(only_t, {"--since", "2037-01-01 00:00:00"}), "after the newest stored");
}

TEST(UndoOnMySql96, WarnsOfCascadedRowsThatTheFilterLeavesOut) {
  REQUIRE_SERIES(harness::Series::kMySql96);
  UndoSite site(harness::Series::kMySql96);
  site.Begin("db");
  site.Run({"CREATE TABLE p (id INT PRIMARY KEY)",
            "CREATE TABLE c (n INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE "
            "CASCADE)",
            "INSERT p VALUES (1)", "INSERT c VALUES (10, 1)"});
  const Arguments range = site.RangeOf({"DELETE FROM p"});
  for (const Arguments& filter : {Arguments{"--include", "db.p"}, Arguments{"--where", "id=1"}}) {
    EXPECT_THAT(site.Binrelay("undo", Concat(range, filter)).err,
                HasSubstr("may have removed rows of db.c"));
  }
  EXPECT_EQ(site.Undo(UndoWay::kTarget, range).err, "");
  EXPECT_EQ(site.Rows("SELECT * FROM c"), "10,1");
}

}  // namespace
}  // namespace binrelay::test
