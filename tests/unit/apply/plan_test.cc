// The dialects' plans, as text. The end-to-end tests show that servers accept such statements.

#include <gmock/gmock.h>

#include <map>
#include <regex>

#include "apply/dialect/mysql_dialect.h"
#include "apply/dialect/tidb/tidb_dialect.h"
#include "apply/schema/collations.h"
#include "apply/schema/interpret.h"
#include "tests/support/sql_cases.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

using testing::HasSubstr;

std::unique_ptr<Dialect> DialectOf(const std::string& version) {
  ServerFacts facts{.variables = {{"version", version}}};
  const std::optional<TiDbRelease> tidb = TiDbRelease::Parse(version);
  if (!tidb) {
    const std::uint16_t end = version.starts_with("5.") ? 251 : 324;
    for (std::uint16_t id = 1; id < end; ++id) facts.collations[id] = schema::CollationWithId(id);
    return std::make_unique<MySqlDialect>(facts, "test");
  }
  facts.collations = {{33, "utf8_general_ci"}, {45, "utf8mb4_general_ci"},
                      {46, "utf8mb4_bin"},     {47, "latin1_bin"},
                      {63, "binary"},          {65, "ascii_bin"},
                      {83, "utf8_bin"},        {224, "utf8mb4_unicode_ci"}};
  if (tidb->IsAtLeast(7, 4))
    facts.collations.insert({{255, "utf8mb4_0900_ai_ci"}, {309, "utf8mb4_0900_bin"}});
  return std::make_unique<TiDbDialect>(facts, *tidb);
}

constexpr const char* kTiDb = "8.0.11-TiDB-v8.5.0";
constexpr const char* kMariaDb = "10.11.6-MariaDB";

// A source with the database d, whose statements are planned for a target.
class Pair {
 public:
  Pair(const std::string& source, const std::string& target, const std::string& setup = "",
       std::string database = "d")
      : source_{schema::ServerVersion::Parse(source)},
        target_(DialectOf(target)),
        database_(std::move(database)) {
    std::ignore = PlanFor("CREATE DATABASE d CHARSET ascii COLLATE ascii_bin");
    if (!setup.empty()) std::ignore = PlanFor(setup);
  }

  Result<DdlPlan> PlanFor(const std::string& sql, std::uint16_t client = 45) {
    const bool is_mysql_8 = source_.version.IsMySql(80000);
    const StatementEvent event{
        .sql = sql,
        .database = database_,
        .client_charset = client,
        .connection_collation = client,
        .server_collation = static_cast<std::uint16_t>(is_mysql_8 ? 255 : 8),
        .utf8mb4_default_collation = is_mysql_8 ? std::optional<std::uint16_t>(255) : std::nullopt,
        .explicit_defaults_for_timestamp = source_.version.number >= 80000};
    const Statement statement = Must(Statement::Parse(event, source_.version.flavor));
    const schema::SchemaChange change = schema::Interpret(statement, catalogue_, source_);
    catalogue_.Apply(change);
    return target_->PlanFor({statement, change, source_.version});
  }

  // Between the steps "; ". ALTER TABLE `d`.`t` is written as ~, and the database's defaults not at
  // all.
  std::string Steps(const std::string& sql, std::uint16_t client = 45) {
    const DdlPlan plan = Must(PlanFor(sql, client));
    notes_ = Join(plan.notes, "; ");
    std::string text;
    for (const DdlStep& step : plan.steps) text += (text.empty() ? "" : "; ") + step.sql;
    text = std::regex_replace(text, std::regex("binrelay_spare_[0-9a-f]{16}"), "binrelay_spare");
    for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{
             {"ALTER TABLE `d`.`t`", "~"},
             {" ENGINE = InnoDB", ""},
             {" CHARACTER SET ascii COLLATE ascii_bin", ""},
             {"`", ""}}) {
      for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at))
        text.replace(at, from.size(), to);
    }
    return text;
  }
  const std::string& notes() const { return notes_; }

 private:
  schema::ServerRules source_;
  std::unique_ptr<Dialect> target_;
  std::string database_;
  schema::Catalogue catalogue_;
  std::string notes_;
};

// TiDbEdgesTest has seen a real TiDB accept these steps, and end with the source's rows.
TEST(PlanTest, TiDbGetsTheStepsThatARealOneHasAccepted) {
  std::map<std::string, std::vector<std::string>> accepted;
  for (SqlCase& each : ReadSqlCases("tests/cases/tidb/accepted.sql"))
    accepted[each.name] = std::move(each.statements);
  const std::regex about_tables("(create|alter|drop|rename|truncate) (?!view).*");
  for (const SqlCase& each : ReadSqlCases("tests/cases/tidb/edges.sql")) {
    if (!each.stop.empty()) continue;
    Pair pair("8.4.2", "8.0.11-TiDB-v8.5.3", "CREATE DATABASE brt", "brt");
    std::vector<std::string> steps;
    for (const std::string& sql : each.statements) {
      if (!std::regex_match(sql, about_tables)) continue;
      for (const DdlStep& step : Must(pair.PlanFor(sql)).steps) steps.push_back(step.sql);
    }
    EXPECT_EQ(steps, accepted[each.name]) << each.name;
  }
  EXPECT_GT(accepted.size(), 60U);
}

// clang-format off
TEST(PlanTest, LikeServersKeepTheTextUnlessTheTableIsChanged) {
  Pair like("8.4.2", "8.4.0");
  EXPECT_EQ(like.Steps("CREATE TABLE t (a INT /* x */) START TRANSACTION"), "CREATE TABLE t (a INT /* x */)  ");
  EXPECT_EQ(like.Steps("ALTER TABLE t ADD b INT, LOCK = NONE"), "ALTER TABLE t ADD b INT, LOCK = NONE");
  EXPECT_EQ(like.Steps("ALTER TABLE t ENGINE = MyISAM"), "");
  EXPECT_EQ(like.Steps("ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES p (a)"), "~ ADD KEY a (a)");
  EXPECT_EQ(Pair("8.0.11", "8.0.33").Steps("CREATE TABLE t (a INT CHECK (a > 0))"), "CREATE TABLE d.t (a int NULL)");
}

TEST(PlanTest, AnUnknownClauseRunsAsWrittenUnlessThatCouldAddACascade) {
  Pair pair("5.7.20", "8.4.2", "CREATE TABLE t (a INT) ENGINE = MyISAM");
  EXPECT_EQ(pair.Steps("ALTER TABLE t DO SOMETHING NEW"), "ALTER TABLE t DO SOMETHING NEW");
  EXPECT_THAT(pair.notes(), HasSubstr("does not know the clause DO SOMETHING NEW"));
  EXPECT_TRUE(pair.PlanFor("ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES p (a) ON DELETE CASCADE").status().Is(kUnfaithfulDdl));
}

TEST(PlanTest, ACollationThatTheTargetLacksKeepsKeysDistinct) {
  struct Case { const char* source; const char* target; std::string collation; std::string stand_in; };
  for (const Case& each : std::vector<Case>{
      {"8.4.2", "5.7.20", "utf8mb4_0900_ai_ci", "utf8mb4_unicode_520_ci"},
      {"8.4.2", "5.7.20", "utf8mb4_0900_as_ci", "utf8mb4_bin"},
      {"8.4.2", "5.7.20", "utf8mb4_sv_0900_ai_ci", "utf8mb4_swedish_ci"},
      {"8.4.2", "5.7.20", "utf8mb4_cs_0900_ai_ci", "utf8mb4_czech_ci"},
      {"8.4.2", "5.7.20", "utf8mb4_ru_0900_ai_ci", "utf8mb4_bin"},
      {kMariaDb, "8.4.2", "utf8mb4_uca1400_ai_ci", "utf8mb4_unicode_520_ci"},
      {kMariaDb, "8.4.2", "utf8mb4_uca1400_nopad_ai_ci", "utf8mb4_0900_ai_ci"},
      {kMariaDb, "8.4.2", "utf8mb4_uca1400_as_cs", "utf8mb4_0900_as_cs"},
      {kMariaDb, "8.4.2", "utf8mb4_nopad_bin", "utf8mb4_0900_bin"},
      {"8.4.2", kTiDb, "utf8mb4_0900_as_cs", "utf8mb4_0900_bin"},
      {"8.4.2", kTiDb, "utf8mb3_general_ci", "utf8_general_ci"},
      {"8.4.2", kTiDb, "latin1_swedish_ci", "latin1_bin"},
      {"8.4.2", kTiDb, "utf16_general_ci", "utf8mb4_bin"},
      {"8.4.2", "8.0.11-TiDB-v7.1.0", "utf8mb4_0900_ai_ci", "utf8mb4_bin"}}) {
    EXPECT_THAT(Pair(each.source, each.target).Steps("CREATE DATABASE x COLLATE " + each.collation), testing::EndsWith("COLLATE " + each.stand_in)) << each.collation;
  }
}

TEST(PlanTest, TheSourcesDefaultCollationIsSpelledOut) {
  EXPECT_EQ(Pair("8.4.2", kTiDb).Steps("CREATE DATABASE x"), "CREATE DATABASE x CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci");
  EXPECT_EQ(Pair("5.7.20", "8.4.2").Steps("CREATE DATABASE x"), "CREATE DATABASE x CHARACTER SET latin1 COLLATE latin1_swedish_ci");
  EXPECT_EQ(Pair("5.7.20", "8.4.2").Steps("ALTER DATABASE CHARSET utf8mb4"), "ALTER DATABASE d CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci");
}

TEST(PlanTest, TextForTiDbIsInUtf8) {
  Pair old("5.7.20", kTiDb);
  EXPECT_EQ(old.Steps("CREATE TABLE t (a TEXT COLLATE koi8r_bin COMMENT 'it''s')"),
            "CREATE TABLE d.t (a mediumtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NULL COMMENT 'it''s binrelay:charset=koi8r')");
  EXPECT_EQ(old.Steps("ALTER TABLE t ADD `a\xf1o` CHAR(1) CHARSET latin1 DEFAULT '\x80'", 8),
            "~ ADD COLUMN año char(1) CHARACTER SET latin1 COLLATE latin1_bin NULL DEFAULT _utf8mb4'€'");
  EXPECT_EQ(old.Steps("ALTER TABLE t COMMENT '\x95\x5c'", 13), "~ COMMENT = '表'");
  EXPECT_EQ(old.Steps("CREATE VIEW v AS SELECT _cp1251'a', _utf8mb3'é', _id /*!50000 , 1 */ FROM t"),
            "CREATE VIEW d.v AS SELECT _utf8mb4'a', _utf8 'é', _id , 1 FROM d.t");
  EXPECT_EQ(old.Steps("CREATE VIEW w AS SELECT _cp1251 0xe9, _cp1251 X'e9', _cp1251 b'11101001', _cp1251 0x9e9"),
            "CREATE VIEW d.w AS SELECT _utf8mb4'й', _utf8mb4'й', _utf8mb4'й', _utf8mb4'\tй'");
}

TEST(PlanTest, TiDbGetsWhatItCanHold) {
  Pair pair("8.4.2", kTiDb);
  EXPECT_EQ(pair.Steps("CREATE TABLE t (a INT /*!80023 INVISIBLE */ PRIMARY KEY /*T![clustered_index] NONCLUSTERED */, b TEXT, c INT DEFAULT (0), "
                       "FULLTEXT (b), CHECK (a > 0), FOREIGN KEY (c) REFERENCES p (a)) ENGINE = InnoDB /*T! SHARD_ROW_ID_BITS=4 */"),
            "CREATE TABLE d.t (a int NOT NULL, b text NULL, c int NULL DEFAULT 0, PRIMARY KEY (a) /*T![clustered_index] NONCLUSTERED */, KEY c (c), "
            "CONSTRAINT t_ibfk_1 FOREIGN KEY (c) REFERENCES d.p (a)) /*T! SHARD_ROW_ID_BITS=4 */");
  for (const char* note : {"INVISIBLE column a", "FULLTEXT index b is left out", "CHECK (`a` > 0) is left out"}) EXPECT_THAT(pair.notes(), HasSubstr(note));
  EXPECT_EQ(pair.Steps("ALTER TABLE t DROP KEY b, DROP CHECK t_chk_1, FORCE, ALTER a SET VISIBLE"), "");
  EXPECT_EQ(pair.Steps("RENAME TABLE t TO u, u TO U"),
            "RENAME TABLE d.t TO d.u; RENAME TABLE d.u TO d.binrelay_spare; RENAME TABLE d.binrelay_spare TO d.U; ALTER TABLE d.U DROP FOREIGN KEY t_ibfk_1; "
            "ALTER TABLE d.U ADD CONSTRAINT U_ibfk_1 FOREIGN KEY (c) REFERENCES d.p (a)");
  EXPECT_EQ(pair.Steps("ALTER TABLE U DROP CONSTRAINT U_ibfk_1"), "ALTER TABLE d.U DROP FOREIGN KEY U_ibfk_1");
  EXPECT_EQ(pair.Steps("DROP TABLE IF EXISTS a, e.b /* generated by server */"), "DROP TABLE IF EXISTS d.a; DROP TABLE IF EXISTS e.b");
  EXPECT_EQ(pair.Steps("ALTER DEFINER=`a`@`%` VIEW v AS SELECT 1 FROM U WITH CHECK OPTION"), "CREATE OR REPLACE  VIEW d.v AS SELECT 1 FROM d.U WITH CASCADED CHECK OPTION");
  EXPECT_EQ(pair.Steps("CREATE TABLESPACE s"), "");
  EXPECT_EQ(Pair(kMariaDb, kTiDb).Steps("CREATE OR REPLACE TABLE t (j JSON)"),
            "DROP TABLE IF EXISTS d.t; CREATE TABLE d.t (j longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NULL)");
  EXPECT_EQ(Pair("5.7.20", kTiDb).Steps("CREATE TABLE t (a TIMESTAMP(3), c TIMESTAMP NULL)"),
            "CREATE TABLE d.t (a timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3), c timestamp NULL)");
}

TEST(PlanTest, TiDbGetsOneChangeInEachStatement) {
  for (const auto& [alter, steps] : std::vector<std::pair<std::string, std::string>>{
      {"ADD n INT AFTER a, DROP b", "~ DROP INDEX k; ~ DROP COLUMN b; ~ ADD COLUMN n int NULL; ~ ADD KEY k (a)"},
      {"CHANGE a b INT, CHANGE b a BIGINT", "~ RENAME COLUMN a TO binrelay_spare_1; ~ RENAME COLUMN b TO binrelay_spare_2; ~ RENAME COLUMN binrelay_spare_1 TO b; ~ CHANGE COLUMN binrelay_spare_2 a bigint NULL"},
      {"DROP KEY k, ADD KEY other (a)", "~ ADD KEY other (a); ~ DROP INDEX k"},
      {"RENAME e.u, ADD n INT UNIQUE", "RENAME TABLE d.t TO e.u; ALTER TABLE e.u ADD COLUMN n int NULL; ALTER TABLE e.u ADD UNIQUE KEY n (n)"},
      {"ADD g INT AS (a + 1) STORED", "~ ADD COLUMN g int AS (a + 1) VIRTUAL NULL"},
      {"ADD c DATETIME(3) DEFAULT NOW(3) FIRST", "~ ADD COLUMN c datetime(3) NULL DEFAULT 'binrelay:clock:3' FIRST; ~ MODIFY COLUMN c datetime(3) NULL DEFAULT CURRENT_TIMESTAMP(3)"},
      {"ADD n INT DEFAULT (a + 1)", "~ ADD COLUMN n int NULL; UPDATE d.t SET n = a + 1; ~ MODIFY COLUMN n int NULL"},
      {"ALGORITHM = COPY PARTITION BY HASH (a) PARTITIONS 2", "~ PARTITION BY HASH (a) PARTITIONS 2"}}) {
    EXPECT_EQ(Pair("8.4.2", kTiDb, "CREATE TABLE t (a INT, b INT, KEY k (a, b))").Steps("ALTER TABLE t " + alter), steps) << alter;
  }
}

TEST(PlanTest, RefusesWhatTheTargetCannotHold) {
  struct Case { const char* source; const char* target; const char* sql; const char* cause; };
  for (const Case& each : std::vector<Case>{
      {"8.4.2", kTiDb, "CREATE TABLE u (p point)", "POINT"},
      {"8.4.2", kTiDb, "ALTER TABLE t MODIFY a GEOMETRY", "GEOMETRY"},
      {"8.4.2", "5.7.25-TiDB-v6.5.9", "ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES p (a) ON UPDATE SET NULL", "v6.6"},
      {"8.4.2", kTiDb, "ALTER TABLE t ADD n INT AUTO_INCREMENT UNIQUE", "AUTO_INCREMENT"},
      {"9.1.0", "8.4.2", "ALTER TABLE t ADD v VECTOR(3)", "VECTOR"},
      {kMariaDb, "8.4.2", "ALTER TABLE t ADD age INT AS (YEAR(NOW()) - a)", "NOW()"},
      {kMariaDb, kTiDb, "CREATE SEQUENCE s", "sequences"}}) {
    const Result<DdlPlan> plan = Pair(each.source, each.target, "CREATE TABLE t (a INT)").PlanFor(each.sql);
    EXPECT_TRUE(plan.status().Is(kUnsupportedDefinition)) << each.sql;
    EXPECT_THAT(plan.status().ToString(), HasSubstr(each.cause));
  }
}

TEST(PlanTest, GuardsWhatTheTargetWouldWorkOutOtherwise) {
  struct Case { const char* source; const char* target; const char* table; const char* alter; const char* rows; };
  for (const Case& each : std::vector<Case>{
      {"8.4.2", "8.4.2", "(a INT)", "ADD n INT AUTO_INCREMENT KEY", "WHERE TRUE LIMIT 1 OFFSET 1"},
      {"8.4.2", "8.4.2", "(a INT PRIMARY KEY)", "ADD n INT AUTO_INCREMENT UNIQUE", ""},
      {"8.4.2", "8.4.2", "(a INT PRIMARY KEY) ENGINE = MyISAM", "ADD n INT AUTO_INCREMENT UNIQUE", "TRUE"},
      {"8.4.2", "5.7.20", "(a CHAR(1) CHARSET utf8mb4 PRIMARY KEY)", "ADD n INT AUTO_INCREMENT UNIQUE", "TRUE"},
      {kMariaDb, kMariaDb, "(a INT)", "ADD n DOUBLE DEFAULT rand()", "WHERE TRUE LIMIT 1 OFFSET 0"},
      {"5.7.20", "8.4.2", "(a JSON)", "MODIFY a TEXT", "`a` IS NOT NULL"},
      {"8.4.2", "8.4.2", "(a JSON)", "MODIFY a TEXT", ""},
      {kMariaDb, "8.4.2", "(a CHAR(36))", "MODIFY a UUID", "LOWER(`a`)"},
      {"8.4.2", kTiDb, "(a INT) PARTITION BY KEY (a) PARTITIONS 2", "TRUNCATE PARTITION p0", "TRUE"},
      {"8.4.2", kTiDb, "(a INT) PARTITION BY HASH (a) PARTITIONS 2", "TRUNCATE PARTITION p0", ""}}) {
    const DdlPlan plan = Must(Pair(each.source, each.target, std::string("CREATE TABLE t ") + each.table).PlanFor(std::string("ALTER TABLE t ") + each.alter));
    const std::vector<RowGuard>& guards = plan.steps.at(0).guards;
    ASSERT_EQ(guards.size(), *each.rows == '\0' ? 0U : 1U) << each.table << each.alter;
    for (const RowGuard& guard : guards) EXPECT_THAT(guard.query, HasSubstr(each.rows));
  }
}
// clang-format on

}  // namespace
}  // namespace binrelay::test
