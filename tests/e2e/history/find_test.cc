// binrelay find, on servers as they are by default.

#include <fmt/core.h>

#include "tests/e2e/history/changes_rig.h"

namespace binrelay::harness {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

TEST_P(ChangesTest, FindListsAWrongDeleteWithItsPlaceAndSql) {
  Execute({"CREATE TABLE t (id INT PRIMARY KEY, a INT)", "CREATE TABLE u (id INT)",
           "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)", "CREATE USER ann IDENTIFIED BY 'secret'",
           "BEGIN", "UPDATE t SET a = 1 WHERE id = 1", "INSERT INTO u VALUES (1)", "COMMIT"});
  const BinlogStatus before = server().Status();
  Execute({"DELETE FROM t\nWHERE id > 1 AND '\"é\x1b' <> ''"});
  const BinlogStatus after = server().Status();
  Execute({"TRUNCATE t", "DROP TABLE u"});

  const JsonLines deletes = Find({"--op", "delete"});
  ASSERT_THAT(deletes, SizeIs(1));
  const json& wrong = deletes[0];
  EXPECT_EQ(wrong["tables"], json({{db() + ".t", {{"insert", 0}, {"update", 0}, {"delete", 2}}}}));
  EXPECT_EQ(wrong["sql"], "DELETE FROM t\nWHERE id > 1 AND '\"é\x1b' <> ''");
  EXPECT_EQ(wrong["position"], before.position);
  EXPECT_EQ(wrong["end"], after.position);
  EXPECT_EQ(wrong["gtid"], IsMariaDb() ? json(after.gtid_set) : json());
  EXPECT_THAT(Run("find", {"--op", "delete"}).out,
              testing::AllOf(HasSubstr(fmt::format("  {}  {}.t: 2 deleted  DELETE FROM t WHERE id",
                                                   PositionOf(wrong), db())),
                             Not(HasSubstr("\x1b"))));
  if (IsMariaDb()) {
    EXPECT_EQ(Find({"--gtid", after.gtid_set}), deletes);
  }

  EXPECT_THAT(Run("find", {}).out, Not(HasSubstr("USER")));
  EXPECT_THAT(Find({"--min-rows", "3"}), SizeIs(1));
  EXPECT_EQ(MembersOf(Find({"--op", "update", "--op", "insert", "--exclude", "*.t"}), "/sql"),
            R"j("INSERT INTO u VALUES (1)")j");
  EXPECT_EQ(MembersOf(Find({"--op", "ddl", "--include", db() + ".t"}), "/sql"),
            R"j("CREATE TABLE t (id INT PRIMARY KEY, a INT)" "TRUNCATE t")j");
  // The history of a row ends with what emptied its table.
  EXPECT_THAT(MembersOf(Find({"--where", "a=1"}), "/sql"),
              R"("UPDATE t SET a = 1 WHERE id = 1" "TRUNCATE t")");

  const std::string inside = fmt::format("{}:{}", before.file, before.position + 20);
  EXPECT_EQ(Find({"--since", inside}).at(0), wrong);
  EXPECT_THAT(Find({"--until", PositionOf(wrong)}).back()["tables"], SizeIs(2));
  EXPECT_EQ(Run("find", {"--since", "binlog.000099:4"}).status, 1);
  EXPECT_EQ(Run("find", {"--op", "drop"}).status, 2);
}

TEST_P(ChangesTest, FindTakesValuesAsAUserTypesThem) {
  Execute(
      {"CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, n BIGINT, d DECIMAL(9,3), f FLOAT, "
       "l VARCHAR(9) CHARSET latin1, w CHAR(9) CHARSET utf16, e ENUM('new','payé') CHARSET "
       "latin1, s SET('a','b','c'), day DATE, at DATETIME(3), ts TIMESTAMP NULL, tm TIME, "
       "b BINARY(4), bits BIT(9), y YEAR, note TEXT)",
       "SET time_zone = '+00:00'",
       "INSERT INTO t VALUES (1, 5, 1, 1, 'x', 'x', 'new', 'b', '2020-01-01', '2020-01-01', "
       "'2020-01-01', '1:00:00', 'x', 1, 2020, 'NULL')",
       "INSERT INTO t VALUES (3000000000, -5, 19.9, 0.1, 'Zoë', '日本', 'payé', 'a,c', "
       "'2024-03-01', '2024-03-01 12:00:00.5', '2024-03-01 12:00:00', '-838:59:59', X'ff01', "
       "257, 2024, NULL)"});
  const JsonLines second = {Find({}).back()};
  for (const char* where : {"id=3000000000",
                            "ID = 3000000000",
                            "@1=3000000000",
                            "n=-5",
                            "d=19.90",
                            "f=0.1",
                            "l=Zoë",
                            "l='Zoë'",
                            "w=日本",
                            "e=payé",
                            "e=2",
                            "s=c,a",
                            "day=2024-03-01",
                            "at=2024-03-01T12:00:00.500",
                            "ts=2024-03-01 13:00:00+01:00",
                            "tm=-838:59:59",
                            "b=0xff010000",
                            "bits=b'100000001'",
                            "y=2024",
                            "note=NULL"}) {
    EXPECT_EQ(Find({"--where", where}), second) << where;
  }
  EXPECT_THAT(Find({"--where", "note='NULL'", "--where", "id=1"}), SizeIs(1));
  EXPECT_THAT(Find({"--where", "n=-5", "--where", "id=1"}), IsEmpty());
  EXPECT_THAT(Find({"--where", "n=-5", "--where", "n=5"}), SizeIs(2));

  Execute({"UPDATE t SET id = 2 WHERE id = 1", "DELETE FROM t WHERE id = 2"});
  EXPECT_THAT(Find({"--where", "id=1"}), SizeIs(2));
  EXPECT_THAT(Find({"--where", "id=2"}), SizeIs(2));
  for (const auto& [where, words] :
       {std::pair("di=1", "has that column"), std::pair("id=-1", "is not an integer"),
        std::pair("e=old", "one of the column's labels"), std::pair("day=soon", "is not a date"),
        std::pair("id>=1", "is not COLUMN=VALUE")}) {
    const Outcome refused = Run("find", {"--where", where});
    EXPECT_EQ(refused.status, 2) << where;
    EXPECT_THAT(refused.err, HasSubstr(words));
  }
}

TEST_P(ChangesTest, FindNamesTheColumnThatAMinimalImageLacks) {
  Execute({"CREATE TABLE t (id INT PRIMARY KEY, note INT)", "INSERT INTO t VALUES (1, 7)",
           "SET binlog_row_image = MINIMAL", "DELETE FROM t"});
  const Outcome found = Run("find", {"--op", "delete", "--where", "note=7"});
  EXPECT_EQ(found.out, "");
  EXPECT_THAT(found.err, HasSubstr(".t that were logged without the column note,"));
}

TEST_P(ChangesTest, FindTakesUuidsAddressesAndDocuments) {
  const std::string uuid = "6ccd780c-baba-1026-9564-5b8c656024db";
  if (IsMariaDb()) {
    Execute({"CREATE TABLE t (u UUID, ip INET6, j JSON)",
             "INSERT INTO t VALUES ('" + uuid + R"(', '2001:db8::', '{"a":1}'))"});
  } else {
    Execute({"CREATE TABLE t (u BINARY(16), ip VARBINARY(16), j JSON)",
             "INSERT INTO t VALUES (UNHEX(REPLACE('" + uuid +
                 R"(', '-', '')), INET6_ATON('2001:db8::'), '{"a":  1}'))"});
  }
  EXPECT_THAT(Find({"--where", "u=" + uuid, "--where", "ip=2001:db8::", "--where", R"(j={"a":1})"}),
              SizeIs(1));
}

TEST_P(ChangesTest, FindCountsRowsWhereTheyCommit) {
  if (GetParam() == Series::kMySql84) Execute({"SET binlog_transaction_compression = ON"});
  Execute({"CREATE TABLE t (id INT, b LONGBLOB)", "CREATE TABLE big (b LONGBLOB)", "XA START 'no'",
           "INSERT INTO t VALUES (9, '')", "XA END 'no'", "XA PREPARE 'no'", "XA ROLLBACK 'no'",
           "XA START 'x'", "INSERT INTO t VALUES (1, ''), (2, '')", "XA END 'x'",
           "XA PREPARE 'x'"});
  // Several frames, with the row of `t` in the last.
  server().Execute("BEGIN");
  for (int i = 0; i < 4; ++i) {
    server().Execute("INSERT INTO " + db() + ".big VALUES (REPEAT('x', 700000))");
  }
  server().Execute("INSERT INTO " + db() + ".t VALUES (3, '')");
  server().Execute("COMMIT");
  server().Rotate();
  Execute({"XA COMMIT 'x'", "DELETE FROM t"});

  const JsonLines found = Find({"--include", "*.t", "--min-rows", "1"});
  EXPECT_EQ(MembersOf(found, "/tables/" + db() + ".t/insert"), "1 2 0");
  EXPECT_EQ(MembersOf(found, "/tables/" + db() + ".t/delete"), "0 0 3");
  EXPECT_EQ(Find({"--since", PositionOf(found.at(1))}).at(0), found.at(1));
  EXPECT_EQ(MembersOf(Find({"--include", "*.big"}), "/tables/" + db() + ".big/insert"), "4");
}

TEST_P(ChangesTest, AStatementCountsOnlyInsideTheFilter) {
  const std::string file = server().PathOf("../" + db() + ".csv");
  WriteFile(file, "7\n");
  Execute({"CREATE TABLE t (id INT)", "CREATE TABLE s (id INT)", "SET binlog_format = STATEMENT",
           "INSERT INTO s VALUES (1)", "LOAD DATA INFILE '" + file + "' INTO TABLE s",
           "DELETE a FROM s AS a JOIN s AS b USING (id) WHERE id = 1", "SET binlog_format = ROW",
           "INSERT INTO t VALUES (1)"});
  EXPECT_EQ(MembersOf(Find({"--include", "*.s"}), "/logged_as_statement"), "true true true");
  EXPECT_THAT(MembersOf(Find({"--op", "delete"}), "/sql"), testing::StartsWith("\"DELETE a FROM"));
  EXPECT_EQ(MembersOf(Find({"--include", "*.t"}), "/logged_as_statement"), "");
  EXPECT_THAT(Run("find", {"--min-rows", "1"}).err, HasSubstr("logged as statements"));

  EXPECT_EQ(MembersOf(Tail({"--exclude", "*.s"}), "/after"), R"({"@1":1})");
  EXPECT_EQ(MembersOf(Tail({"--op", "update"}), "/op"), R"("synced")");
  const Outcome ended = Run("tail", {"--include", "*.s"});
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.err, HasSubstr("INSERT INTO s VALUES (1). Set binlog_format = ROW"));
}

// MySQL 8 logs the time of the commit, which a session cannot set.
TEST_P(ChangesTest, ATimeNamesTheFirstTransactionAtOrAfterIt) {
  const bool sets_times = GetParam() != Series::kMySql84;
  Execute({"CREATE TABLE t (id INT)"});
  for (const int second : {10, 30, 20, 40}) {
    if (sets_times) Execute({fmt::format("SET timestamp = {}", 2'000'000'000 + second)});
    Execute({fmt::format("INSERT INTO t VALUES ({})", second)});
  }
  const JsonLines all = Find({"--op", "insert"});
  ASSERT_THAT(all, SizeIs(4));
  const Arguments range = {"--since", all[1]["time"], "--until", all[3]["time"]};
  EXPECT_EQ(Find(range), JsonLines({all[1], all[2]}));
  EXPECT_EQ(MembersOf(Tail(range), "/after/@1"), "30 20");
  for (const char* command : {"find", "tail"}) {
    EXPECT_EQ(Run(command, {"--since", all[3]["time"], "--until", all[1]["time"]}).status, 2);
    EXPECT_EQ(Run(command, {"--until", "binlog.000099:4"}).out, "");
    EXPECT_THAT(Run(command, {"--since", "2037-01-01"}).err, HasSubstr("after the newest"));
  }
}

}  // namespace
}  // namespace binrelay::harness
