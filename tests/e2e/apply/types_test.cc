// Every column type and character set, bit for bit, from each series.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/e2e/apply/rig.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;
using Columns = std::vector<std::pair<std::string, Words>>;  // Each type, and values for it.

struct Route {
  Series from;
  Series to;
};

std::ostream& operator<<(std::ostream& out, const Route& route) {
  return out << route.from << "_" << route.to;
}

Columns CommonColumns() {
  const std::string nines(35, '9');
  const Words moments = {"'1970-01-02 0:0:1'", "'2038-01-18 3:14:07.123456'", "'0000-00-00'"};
  const Words times = {"'-838:59:59'", "'-0:0:0.010001'", "'-1:2:3.987654'", "'838:59:59'"};
  const Words bytes = {"''", "X'00'", "X'5C27001A22FF20'", "X'610000'"};
  std::string members = "'m0'";
  for (int i = 1; i < 64; ++i) members += fmt::format(",'m{}'", i);
  return {{"YEAR", {"0", "1901", "2155"}},
          {"TINYINT", {"-128", "127"}},
          {"BIT(1)", {"0", "1"}},
          {"SMALLINT UNSIGNED", {"0", "65535"}},
          {"MEDIUMINT", {"-8388608", "8388607"}},
          {"INT UNSIGNED ZEROFILL", {"1", "4294967295"}},
          {"BIGINT", {"-9223372036854775808", "9223372036854775807"}},
          {"BIGINT UNSIGNED", {"18446744073709551615", "9223372036854775808"}},
          {"DECIMAL(65,30)", {"-" + nines + ".000000001", "1e-30", nines}},
          {"FLOAT", {"3.402823466e38", "1e-45", "0.1", "-16777217"}},
          {"FLOAT(5,2)", {"999.99", "0.1"}},
          {"DOUBLE", {"1.7976931348623157e308", "5e-324", "-0e0", "0.30000000000000004e0"}},
          {"DOUBLE(10,3)", {"1234567.891", "0.001"}},
          {"BIT(64)", {"0", "18446744073709551615", "18446744073709551614"}},
          {"DATE", {"'0000-00-00'", "'2021-02-31'", "'9999-12-31'", "'2020-00-01'"}},
          {"TIME", times},
          {"TIME(2)", times},
          {"TIME(3)", times},
          {"TIME(6)", times},
          {"DATETIME", {"'9999-12-31 23:59:59'", "'0001-02-30'"}},
          {"DATETIME(5)", moments},
          {"TIMESTAMP NULL", moments},
          {"TIMESTAMP(6) NULL", moments},
          {"GEOMETRY", {"POINT(1, 2)", "ST_GeomFromText('LINESTRING(0 0,1e-9 3)')"}},
          {"CHAR(255) CHARSET utf8mb4", {"REPEAT('😀', 255)", "' a '", "'\\'\\\\'"}},
          {"VARCHAR(300) CHARSET latin1", {"X'80FF81'", "'a '", "'a'", "'A'"}},
          {"BINARY(9)", bytes},
          {"VARBINARY(9)", bytes},
          {"TINYBLOB", bytes},
          {"MEDIUMTEXT CHARSET utf8", {"REPEAT('é', 40000)", "''"}},
          {"LONGBLOB", bytes},
          {"ENUM('2','1','')", {"'1'", "'2'", "3", "'invalid'"}},
          {"SET(" + members + ")", {"''", "'m63'", "'m0,m63'", "'m62,m0'"}}};
}

Columns ColumnsOf(const Route& route) {
  Columns columns = CommonColumns();
  if (route.from != Series::kMariaDb) {
    columns.push_back({"JSON",
                       {R"('{"a": [1, 1e300, 0.1, 18446744073709551615, "\\u0000é\\\\"]}')",
                        "'null'", "JSON_ARRAY(1.50, DATE'2020-1-1', TIME'-1:2:3.4', X'00FF')",
                        "JSON_OBJECT('b', _binary'b', 'k', CAST(7 AS UNSIGNED), '', "
                        "TIMESTAMP'2020-1-1 1:1:1')"}});
  }
  // MySQL 5.7 prints these without their fractions.
  if (HasNewWording(route.from)) columns.push_back({"JSON", {"'[-0.0, 2.0]'", "'[0.0, 2]'"}});
  if (route.from == Series::kMySql96) {
    columns.insert(columns.begin(), {"VECTOR(2)", {"TO_VECTOR('[1.5,-2]')", "TO_VECTOR('[0,0]')"}});
  }
  if (route.to != Series::kMariaDb) return columns;
  const Words texts = {"''", "'a'", "REPEAT('é', 200)"};
  columns.insert(
      columns.begin(),
      {{"UUID",
        {"'123e4567-e89b-12d3-a456-426614174000'", "'00000001-0002-4003-8004-000000000000'"}},
       {"INET6", {"'::'", "'2001:db8::ff00'", "'::ffff:1.2.3.4'"}},
       {"INET4", {"'10.0.0.0'", "'255.255.255.32'"}},
       {"JSON", {R"('{"a":  1.50}')", "'[]'"}},
       {"VARCHAR(255) COMPRESSED CHARSET latin1", texts},
       {"TEXT COMPRESSED", texts}});
  return columns;
}

// In each character set, whichever letters of several scripts it has.
Columns CharsetColumns(Client& source) {
  Columns columns;
  for (const Client::Row& row : source.Query("SHOW CHARACTER SET")) {
    const std::string& name = row.at("Charset");
    const auto in_it = [&](const char* text) {
      return fmt::format("CONVERT('{}' USING {})", text, name);
    };
    columns.push_back({"VARCHAR(40) CHARSET " + name,
                       {in_it("aéåЖαאก表ソ한€😀\\\\''"), in_it("a "), in_it("A")}});
    columns.push_back({"CHAR(3) CHARSET " + name, {in_it("表 "), in_it("")}});
  }
  return columns;
}

class ApplyTypesTest : public testing::TestWithParam<Route> {
 public:
  static void TearDownTestSuite() { Slot().reset(); }

 protected:
  void SetUp() override {
    REQUIRE_SERIES(GetParam().from);
    REQUIRE_SERIES(GetParam().to);
    SKIP_ON_TIDB("it lacks many of these types and character sets");
    if (Slot() && NameOfRoute() != Slot()->route) Slot().reset();
    if (!Slot()) Slot() = std::make_unique<World>();
    servers().Reset();
  }

  static Servers& servers() { return Slot()->servers; }
  static Client& source() { return servers().source.sql(); }
  static void OnSource(const Words& statements) { RunAll(source(), statements); }
  static bool IsFrom(Series series) { return GetParam().from == series; }

  static void ExpectReproduced(const MigrationOptions& options = {}) {
    Migration migration(servers(), options);
    EXPECT_TRUE(migration.Converges());
    EXPECT_TRUE(migration.NeverFellBack());
  }

  // With a key and without, so that each value is written, and is also used to find a row.
  static void Exercise(const std::string& name, const Columns& columns) {
    std::string definition = "n INT";
    std::array<std::string, 5> rows;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto& [type, values] = columns[i];
      definition += fmt::format(", c{} {}", i, type);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        rows[row] += ", " + (row + 1 == rows.size() ? "NULL" : values[row % values.size()]);
      }
    }
    OnSource({"SET sql_mode = 'ALLOW_INVALID_DATES'",
              fmt::format("CREATE TABLE {} (id INT PRIMARY KEY, {})", name, definition),
              fmt::format("CREATE TABLE {}_bare (id INT, {})", name, definition)});
    for (const std::string& table : {name, name + "_bare"}) {
      for (std::size_t id = 0; id < 2 * rows.size(); ++id) {
        OnSource({fmt::format("INSERT INTO {} VALUES ({}, 0{})", table, id, rows[id / 2])});
      }
      for (const std::string image : {"FULL", "NOBLOB", "MINIMAL"}) {
        OnSource({"SET binlog_row_image = " + image, "UPDATE " + table + " SET n = n + 1"});
      }
      OnSource({"SET binlog_row_image = FULL", "DELETE FROM " + table + " WHERE id % 2"});
    }
  }

 private:
  static std::string NameOfRoute() { return testing::PrintToString(GetParam()); }

  // The two are in different time zones, and neither is in UTC.
  struct World {
    std::string route = NameOfRoute();
    Servers servers{Server(GetParam().from, {"--default-time-zone=+05:30"}),
                    TargetServer(GetParam().to, {"--default-time-zone=-08:00"})};
  };

  static std::unique_ptr<World>& Slot() {
    static std::unique_ptr<World> world;
    return world;
  }
};

INSTANTIATE_TEST_SUITE_P(, ApplyTypesTest,
                         testing::Values(Route{Series::kMySql57, Series::kMySql57},
                                         Route{Series::kMySql80, Series::kMySql80},
                                         Route{Series::kMySql84, Series::kMySql84},
                                         Route{Series::kMySql96, Series::kMySql96},
                                         Route{Series::kMariaDb, Series::kMariaDb},
                                         Route{Series::kMySql57, Series::kMySql84},
                                         Route{Series::kMariaDb, Series::kMySql84}),
                         testing::PrintToStringParamName());

TEST_P(ApplyTypesTest, EveryTypeAndCharacterSetKeepsItsBits) {
  Exercise("types", ColumnsOf(GetParam()));
  Exercise("texts", CharsetColumns(source()));
  if (!IsFrom(Series::kMySql57)) {
    OnSource({"SET GLOBAL binlog_row_metadata = FULL"});
    Exercise("named_types", ColumnsOf(GetParam()));
    Exercise("named_texts", CharsetColumns(source()));
    OnSource({"SET GLOBAL binlog_row_metadata = DEFAULT"});
  }
  ExpectReproduced();
}

TEST_P(ApplyTypesTest, EveryTypeThatCanBeAKeyFindsItsRow) {
  OnSource({"SET sql_mode = 'ALLOW_INVALID_DATES', explicit_defaults_for_timestamp = ON"});
  int number = 0;
  for (const auto& [type, values] : ColumnsOf(GetParam())) {
    const std::string table = fmt::format("t{}", ++number);
    const std::string create = fmt::format("CREATE TABLE {} (k {} PRIMARY KEY, n INT)", table,
                                           type.substr(0, type.find(" NULL")));
    if (ErrorOf([&] { OnSource({create}); }).number() != 0) continue;
    for (const std::string& value : values) {
      OnSource({fmt::format("INSERT IGNORE INTO {} VALUES ({}, 0)", table, value)});
    }
    OnSource({"SET binlog_row_image = MINIMAL", "UPDATE " + table + " SET n = 1",
              "SET binlog_row_image = FULL", "UPDATE " + table + " SET n = 2",
              "DELETE FROM " + table + " ORDER BY k DESC LIMIT 2"});
  }
  EXPECT_GT(source().Query("SHOW TABLES").size(), 25U);
  ExpectReproduced();
}

TEST_P(ApplyTypesTest, AVeryWideTableIsNoDifferent) {
  // Servers are slow to define such tables, so only one has nearly all that InnoDB allows.
  const std::size_t width = IsFrom(Series::kMySql84) ? 1000 : 260;
  Exercise("wide", Columns(width, {"TINYINT", {"-1", "NULL", "2"}}));
  OnSource({"UPDATE wide SET c259 = 7", "UPDATE wide SET c70 = 7"});
  ExpectReproduced();
}

TEST_P(ApplyTypesTest, CascadesHappenOnceAndXaAtItsCommit) {
  const std::string cascade = "ON DELETE CASCADE ON UPDATE CASCADE";
  OnSource(
      {"CREATE TABLE parent (id INT PRIMARY KEY)", "CREATE TABLE child (id INT PRIMARY KEY, p INT)",
       "ALTER TABLE child ADD FOREIGN KEY (p) REFERENCES parent (id) " + cascade,
       "CREATE TABLE orphan (c INT, FOREIGN KEY (c) REFERENCES child (id) ON DELETE SET NULL)"});
  OnSource({"INSERT INTO parent VALUES (1), (2), (3)",
            "INSERT INTO child VALUES (1, 1), (2, 2), (3, 3)", "INSERT INTO orphan VALUES (1), (2)",
            "DELETE FROM parent WHERE id = 1"});
  OnSource({"XA START 'x'", "UPDATE parent SET id = 4 WHERE id = 2", "XA END 'x'", "XA PREPARE 'x'",
            "XA COMMIT 'x'"});
  OnSource(
      {"XA START 'y'", "DELETE FROM parent", "XA END 'y'", "XA PREPARE 'y'", "XA ROLLBACK 'y'"});
  OnSource({"CREATE TABLE plain (n INT) ENGINE = MyISAM", "INSERT INTO plain VALUES (1)",
            "SET foreign_key_checks = 0", "DELETE FROM parent WHERE id = 3"});
  ExpectReproduced({.mode = "causal"});
}

// The second byte of the one character is a backslash, and of the other a backtick.
TEST_P(ApplyTypesTest, DdlRunsInItsOwnCharacterSetTimeZoneAndDatabase) {
  for (const std::string charset : {"gbk", "sjis"}) {
    // MariaDB drops the byte after that backtick from the name, and MySQL does not.
    const bool is_read_alike = IsFrom(Series::kMariaDb) == (GetParam().to == Series::kMariaDb);
    const std::string name =
        fmt::format("`\x95\x5c{}{}`", is_read_alike ? "\x95\x60" : "", charset);
    const char* const column = "VARCHAR(9) CHARSET utf8mb4 DEFAULT '\x95\x5c'";
    OnSource({"SET NAMES " + charset,
              fmt::format("CREATE TABLE {} (t {}) ENGINE = MyISAM", name, column),
              "INSERT INTO " + name + " VALUES ('a')",
              fmt::format("ALTER TABLE {} ADD u {}", name, column),
              fmt::format("RENAME TABLE {0} TO away, away TO {0}", name),
              "INSERT INTO " + name + " VALUES ('b', 'c')"});
  }
  OnSource({"SET NAMES utf8mb4", "ALTER DATABASE CHARACTER SET latin2",
            "CREATE TABLE t (engine INT, text TEXT)", "INSERT INTO t VALUES (1, 'ł')",
            "ALTER TABLE t CHANGE engine archive INT",
            "ALTER TABLE t ADD a TIMESTAMP NULL DEFAULT '2020-01-01'",
            "ALTER TABLE t ADD b DATETIME(6) DEFAULT NOW(6)",
            "CREATE VIEW v AS SELECT text, 'é' AS e FROM t"});
  ExpectReproduced();
}

TEST_P(ApplyTypesTest, WhatOnlyThisSeriesHasIsReproduced) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, j JSON)"});
  if (IsFrom(Series::kMariaDb)) {
    OnSource({"SET GLOBAL log_bin_compress = ON, log_bin_compress_min_len = 10"});
    Exercise("compressed", {{"TEXT", {"REPEAT('x', 500)"}}});
    OnSource({"SET GLOBAL log_bin_compress = OFF"});
  } else if (!IsFrom(Series::kMySql57)) {
    OnSource({"CREATE TABLE o (b BIT(9), l BLOB, m LONGBLOB, s TIMESTAMP(3), f BINARY(2))",
              "INSERT INTO o VALUES (257, X'00FF', 'm', '2020-01-01 1:1:1.5', 'f')",
              "INSERT INTO t SELECT 1, JSON_ARRAY(b, l, m, s, f, REPEAT('x', 200)) FROM o",
              "SET binlog_row_value_options = PARTIAL_JSON, binlog_transaction_compression = ON",
              "UPDATE t SET j = JSON_REMOVE(JSON_SET(j, '$[2]', 1.5), '$[1]')",
              "INSERT INTO t SELECT 2, JSON_OBJECT('l', l) FROM o"});
  }
  if (GetParam().to == Series::kMariaDb) {
    OnSource({"CREATE TABLE h (k TEXT NOT NULL UNIQUE, l BLOB UNIQUE, n INT)",
              "INSERT INTO h VALUES ('a', 'a', 1), ('b', NULL, 1), ('c', 'c', 1)",
              "UPDATE h SET n = 2", "DELETE FROM h WHERE k = 'a'", "UPDATE h SET l = 'a' LIMIT 1",
              "CREATE SEQUENCE s CACHE 2", "INSERT INTO t (id) VALUES (NEXTVAL(s)), (NEXTVAL(s))",
              "INSERT INTO t (id) VALUES (NEXTVAL(s))", "ALTER SEQUENCE s RESTART 50",
              "DO NEXTVAL(s)", "CREATE OR REPLACE TABLE c SELECT id FROM t",
              "CREATE OR REPLACE TABLE c SELECT id + 1 AS id FROM t"});
  }
  ExpectReproduced();
  if (GetParam().to != Series::kMariaDb) return;
  OnSource({"CREATE TABLE v (n INT) WITH SYSTEM VERSIONING", "INSERT INTO v VALUES (1)"});
  EXPECT_THAT(Migration(servers()).WaitUntilStopped(), HasSubstr("SYSTEM VERSIONED"));
}

class ApplyLimitsTest : public ServerTest {};

TEST_F(ApplyLimitsTest, MariaDbGetsADocumentAsTextAndMySql57CannotBeGivenABlobInOne) {
  SKIP_ON_TIDB("it is about other targets");
  REQUIRE_SERIES(Series::kMySql57);
  REQUIRE_SERIES(Series::kMariaDb);
  Server source(Series::kMySql57);
  RunAll(source.sql(), {"CREATE DATABASE brt", "USE brt", "CREATE TABLE t (b BLOB, j JSON)",
                        "INSERT INTO t VALUES ('x', '[1.5]')", "UPDATE t SET j = JSON_ARRAY(b)"});
  TargetServer mariadb(Series::kMariaDb);
  Migration(source, mariadb).WaitUntilApplied();
  EXPECT_EQ(mariadb.sql().Value("SELECT j FROM brt.t"), R"(["base64:type252:eA=="])");
  TargetServer mysql(Series::kMySql57);
  EXPECT_THAT(Migration(source, mysql).WaitUntilStopped(), HasSubstr("a JSON document holds"));
}

TEST_F(ApplyLimitsTest, DdlInTheSystemZoneOfAnotherMachineNeedsToBeToldThatZone) {
  setenv("TZ", "XYZ-9", 1);
  Server source;
  unsetenv("TZ");
  TargetServer target;
  RunAll(source.sql(),
         {"CREATE DATABASE brt", "CREATE TABLE brt.t (n INT)", "INSERT INTO brt.t VALUES (1)",
          "ALTER TABLE brt.t ADD a TIMESTAMP NULL DEFAULT '2020-01-01'"});
  Migration migration(source, target);
  EXPECT_THAT(migration.WaitUntilStopped(), HasSubstr("time_zone under [[source]]"));
  migration.Stop();
  migration.options().source_toml = "time_zone = '+09:00'";
  migration.Start();
  EXPECT_TRUE(migration.Converges());
}

}  // namespace
}  // namespace binrelay::harness
