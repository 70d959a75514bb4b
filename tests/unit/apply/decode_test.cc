// Row events, JSON and statements that no real server would log, or only with much coaxing.

#include <fmt/core.h>

#include "apply/dialect/plan/as_written.h"
#include "protocol/rows/inflate.h"
#include "protocol/rows/json.h"
#include "protocol/rows/rows_event.h"
#include "tests/support/event_drafts.h"
#include "tests/support/row_samples.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

constexpr auto kProtocol = Status::Code::kProtocol;

Result<TableMap> MapOf(const std::string& body) {
  const std::string event = Render({EventType::kTableMap, body}, {});
  return ParseTableMap(Must(Event::Parse(event, false)), false);
}

Result<int> CountRows(const std::string& body, EventType type = EventType::kWriteRows) {
  const TableMap table = Must(MapOf(SampleTableMap(true)));
  const std::string event = Render({type, body}, {});
  RowsReader reader;
  TRY(reader.Open(Must(Event::Parse(event, false)), table));
  for (int count = 0;; ++count) {
    TRY_ASSIGN(const bool has_row, reader.Next());
    if (!has_row) return count;
  }
}

std::string WithByte(std::string bytes, std::size_t at, int value) {
  bytes.at(at) = static_cast<char>(value);
  return bytes;
}

TEST(TableMapTest, RefusesEveryTruncationAndImpossibleLayouts) {
  const TableMap table = Must(MapOf(SampleTableMap(true)));
  EXPECT_EQ(table.columns.at(0).is_unsigned, true);
  EXPECT_EQ(table.columns.at(1).collation, 8);

  const std::string body = SampleTableMap(false);
  for (std::size_t size = 0; size < body.size(); ++size) {
    EXPECT_TRUE(Fails(MapOf(body.substr(0, size)), kProtocol)) << size;
  }
  EXPECT_TRUE(Fails(MapOf(WithByte(body, 15, 99)), kProtocol, "unknown type 99"));
  // A DECIMAL's scale, a TIME's, the size of an ENUM, and that of a document's length.
  for (const std::size_t at : {25U, 26U, 28U, 29U}) {
    EXPECT_TRUE(Fails(MapOf(WithByte(body, at, 9)), kProtocol, "malformed")) << at;
  }
  EXPECT_TRUE(Fails(MapOf(body + Hex("0203080108")), kProtocol));  // Of a second string column.
}

TEST(RowsReaderTest, RefusesRowsThatDoNotMatchTheirTable) {
  constexpr std::size_t kWidthAt = 10, kRowAt = 12;
  const std::string body = SampleInsert();
  EXPECT_EQ(Must(CountRows(body + body.substr(kRowAt))), 2);
  for (std::size_t size = 0; size < body.size(); ++size) {
    if (size == kRowAt) continue;
    EXPECT_TRUE(Fails(CountRows(body.substr(0, size)), kProtocol, "s.t")) << size;
  }
  EXPECT_TRUE(Fails(CountRows(WithByte(body, kWidthAt, 5)), kProtocol));
  // Rows of no columns would never reach the end.
  EXPECT_TRUE(Fails(CountRows(WithByte(body, kWidthAt + 1, 0), EventType::kDeleteRows), kProtocol));
}

TEST(InflateTest, BelievesNoLengthThatTheBytesCannotHave) {
  EXPECT_EQ(Must(Inflate(Hex("89014b0400"))), "a");
  for (const char* packed : {"89024b0400", "8cffffffff4b0400", "99014b0400", "89014b", "8c"}) {
    EXPECT_TRUE(Fails(Inflate(Hex(packed)), kProtocol)) << packed;
  }
}

TEST(JsonTest, RefusesTruncationsCyclesAndUnknownTags) {
  const std::string document = SampleJson();
  std::string text;
  AppendJsonText(Must(ParseJson(document)), text);
  EXPECT_EQ(text, R"({"a":[1,"xy",true]})");
  for (std::size_t size = 1; size < document.size(); ++size) {
    EXPECT_TRUE(Fails(ParseJson(document.substr(0, size)), kProtocol)) << size;
  }
  // An array that holds itself, one of four billion members, a fourth literal, and a tag of 13.
  for (const char* bytes : {"0201000700020000", "03ffffffff08000000", "0403", "0d00"}) {
    EXPECT_TRUE(Fails(ParseJson(Hex(bytes)), kProtocol)) << bytes;
  }
  EXPECT_EQ(Must(ParseJsonEdits(Hex("020124"))).size(), 1U);
  for (const char* bytes : {"030124020400", "0001", "000124050400"}) {
    EXPECT_TRUE(Fails(ParseJsonEdits(Hex(bytes)), kProtocol)) << bytes;
  }
}

Statement Parsed(const char* sql) {
  return Must(Statement::Parse({.sql = sql, .database = "d"}, Flavor::kMariaDb));
}

TEST(JsonTextTest, EveryByteIsEscapedAsItMustBeWhereverItStands) {
  for (int code = 0; code < 256; ++code) {
    const std::string byte(1, static_cast<char>(code));
    const std::string escaped = code < 0x20                    ? fmt::format("\\u{:04x}", code)
                                : byte == "\"" || byte == "\\" ? "\\" + byte
                                                               : byte;
    for (std::size_t at = 0; at < 20; ++at) {
      const std::string before(at, 'a'), after(19 - at, '\xe9');
      const std::string text = before + byte + after;
      std::string json;
      AppendJsonText({.kind = JsonValue::Kind::kString, .bytes = text}, json);
      ASSERT_EQ(json, '"' + before + escaped + after + '"');
    }
  }
}

TEST(StatementTest, GivesTheKindAndTheObjects) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"/* DROP */ create schema if not exists `a``b`", "create database: a`b"},
      {"ALTER DATABASE CHARACTER SET latin1", "alter database: d"},
      {"CREATE OR REPLACE TABLE x.t (`select` INT COMMENT 'SELECT')", "create table: x.t"},
      {"CREATE TABLE t AS SELECT 1", "rows: d.t"},
      {"ALTER IGNORE TABLE t RENAME INDEX a TO b, RENAME TO x.u", "alter table: d.t x.u"},
      {"ALTER TABLE t EXCHANGE PARTITION p WITH TABLE u", "alter table: d.t d.u"},
      {"DROP TABLE IF EXISTS a, x . b /* generated by server */", "drop table: d.a x.b"},
      {"DROP /*!40005 TEMPORARY */ TABLE t", "administration:"},
      {"RENAME TABLE a WAIT 1 TO b, x.c TO a", "rename table: d.a d.b x.c d.a"},
      {"SET STATEMENT lock_wait_timeout = 1 FOR TRUNCATE t", "truncate table: d.t"},
      {"CREATE UNIQUE INDEX `on` USING BTREE ON t (a)", "create index: d.t"},
      {"CREATE ALGORITHM=MERGE DEFINER=`a`@`%` SQL SECURITY INVOKER VIEW v AS SELECT 1",
       "create view: d.v"},
      {"CREATE DEFINER=CURRENT_USER() TRIGGER g BEFORE INSERT ON t FOR EACH ROW DO 1", "trigger:"},
      {"RENAME USER a TO b", "account:"},
      {"DELETE FROM mysql.user WHERE 0", "rows: mysql.user"},
      {"UPDATE mysql.user, t SET n = 1", "rows:"},
      {"CREATE TABLE", "unknown:"},
      {"", "unknown:"}};
  for (const auto& [sql, expected] : cases) {
    const Statement statement = Parsed(sql);
    std::string found = std::string(NameOf(statement.kind)) + ":";
    for (const NamedObject& object : statement.objects) found += " " + object.name.ToString();
    EXPECT_EQ(found, expected) << sql;
  }
}

TEST(StatementTest, EditsOnlyWhatIsAnEngineOrADefiner) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"CREATE TABLE t (a INT) ENGINE='MyISAM' ROW_FORMAT=FIXED",
       "CREATE TABLE t (a INT) ENGINE=InnoDB ROW_FORMAT=DEFAULT"},
      {"ALTER TABLE t CHANGE engine memory INT, ENGINE CSV",
       "ALTER TABLE t CHANGE engine memory INT, ENGINE InnoDB"},
      {"CREATE /*!50013 DEFINER=a@b */ VIEW v AS SELECT definer = 1",
       "CREATE /*!50013  */ VIEW v AS SELECT definer = 1"}};
  for (const auto& [sql, expected] : cases) {
    EXPECT_EQ(Must(PlanAsWritten(Parsed(sql), {})).steps.at(0).sql, expected);
  }
}

}  // namespace
}  // namespace binrelay::test
