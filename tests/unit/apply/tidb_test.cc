// The TiDB dialect, without a server: versions, error classes, settings and translations.

#include "apply/dialect/tidb/tidb_dialect.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

constexpr std::uint16_t kLatin1 = 8, kSjis = 13, kGeneralCi = 45, kCp1251 = 51, k0900 = 255;

TiDbDialect TiDb(const std::string& version) {
  const TiDbRelease release = TiDbRelease::Parse("8.0.11-TiDB-" + version).value();
  ServerFacts facts;
  facts.collations = {{33, "utf8_general_ci"}, {45, "utf8mb4_general_ci"},
                      {46, "utf8mb4_bin"},     {47, "latin1_bin"},
                      {63, "binary"},          {65, "ascii_bin"},
                      {83, "utf8_bin"},        {224, "utf8mb4_unicode_ci"}};
  if (release.IsAtLeast(7, 4)) {
    facts.collations.insert({{255, "utf8mb4_0900_ai_ci"}, {309, "utf8mb4_0900_bin"}});
  }
  return {facts, release};
}

struct Origins {
  std::string tidb = "v8.5.0";
  std::string source = "8.4";  // Or "5.7", or "MariaDB".
  std::uint16_t client = k0900;
  std::uint16_t server = k0900;
  std::uint64_t sql_mode = 0;
};

Statement StatementOf(const std::string& sql, const Origins& from = {}) {
  StatementEvent event{.sql = sql,
                       .database = "d",
                       .sql_mode = from.sql_mode,
                       .client_charset = from.client,
                       .server_collation = from.server,
                       .explicit_defaults_for_timestamp = from.source != "5.7"};
  if (from.source == "8.4") event.utf8mb4_default_collation = k0900;
  return Must(
      Statement::Parse(event, from.source == "MariaDB" ? Flavor::kMariaDb : Flavor::kMySql));
}

struct Case {
  std::string sql;
  std::string steps;  // Between them "; ". ALTER TABLE `d`.`t` is written as ~.
  std::string note;   // Part of one. If empty, there must be none.
  Origins from;
};

void Check(const std::vector<Case>& cases) {
  for (const Case& each : cases) {
    SCOPED_TRACE(each.sql);
    Translation translation =
        Must(TiDb(each.from.tidb).Translate(StatementOf(each.sql, each.from)));
    const std::string head = "ALTER TABLE `d`.`t`";
    for (std::string& step : translation.steps) {
      if (step.starts_with(head)) step.replace(0, head.size(), "~");
    }
    EXPECT_EQ(Join(translation.steps, "; "), each.steps);
    const std::string notes = Join(translation.notes, "; ");
    EXPECT_TRUE(each.note.empty() ? notes.empty() : Contains(notes, each.note)) << notes;
  }
}

TEST(TiDbDialect, ReadsItsVersion) {
  using Number = std::array<unsigned, 3>;
  for (const auto& [text, number] : std::vector<std::pair<std::string, Number>>{
           {"5.7.25-TiDB-v5.3.4", {5, 3, 4}},
           {"8.0.11-TiDB-v7.5.2-serverless", {7, 5, 2}},
           {"8.0.11-TiDB-v8.10.0-alpha-12-gabc", {8, 10, 0}},
           {"Release Version: v6.5.12\nEdition: Community", {6, 5, 12}},
           {"5.7.25-TiDB-None", {}}}) {
    EXPECT_EQ(TiDbRelease::Parse(text).value().number, number) << text;
  }
  EXPECT_FALSE(TiDbRelease::Parse("8.4.2"));
  EXPECT_EQ(TiDb("v8.5.0").Name(), "TiDB v8.5.0");
  EXPECT_FALSE(TiDb("v6.2.0").value_traits().has_json_bytes);
  EXPECT_TRUE(TiDb("v6.3.0").value_traits().has_json_bytes);
}

TEST(TiDbDialect, ClassifiesErrors) {
  const TiDbDialect tidb = TiDb("v8.5.0");
  const auto expect = [&](ErrorClass error_class, const std::vector<std::uint16_t>& numbers,
                          const std::vector<std::string>& unnumbered) {
    for (const std::uint16_t number : numbers) {
      EXPECT_EQ(tidb.Classify(Status::Server(number, "")), error_class) << number;
    }
    for (const std::string& text : unnumbered) {
      EXPECT_EQ(tidb.Classify(Status::Server(1105, text).In("at COMMIT")), error_class) << text;
    }
  };
  expect(ErrorClass::kRetryable,
         {1205, 1213, 8002, 8005, 8022, 8027, 8028, 8176, 8229, 8245, 8252, 9001, 9002, 9003, 9004,
          9005, 9006, 9007, 9008},
         {"Information schema is changed. [try again later]", "context deadline exceeded"});
  expect(ErrorClass::kTooLarge, {8001, 8004, 8175}, {"Out Of Memory Quota![conn_id=5]"});
  expect(ErrorClass::kPermanent, {1054, 1062, 1064, 1146, 1273, 1366, 1406, 8025, 8141, 8200, 8214},
         {"unsupported add column"});
}

TEST(TiDbDialect, LeavesOutSettingsThatTiDbRefuses) {
  SessionSettings settings = {{"character_set_client", "cp1251"},
                              {"collation_connection", "latin1_bin"},
                              {"default_collation_for_utf8mb4", "utf8mb4_unicode_ci"},
                              {"explicit_defaults_for_timestamp", "OFF"},
                              {"foreign_key_checks", "ON"},
                              {"sql_mode", "ANSI_QUOTES,TIME_TRUNCATE_FRACTIONAL"},
                              {"time_zone", "+02:00"}};
  TiDb("v8.5.0").Adapt(StatementOf("DROP TABLE parent, child"), settings);
  EXPECT_EQ(settings, (SessionSettings{{"foreign_key_checks", "OFF"},
                                       {"sql_mode", "ANSI_QUOTES"},
                                       {"time_zone", "+02:00"}}));
}

// clang-format off
TEST(TiDbDialect, TranslatesCollations) {
  Check({
      {"CREATE DATABASE x", "CREATE DATABASE x CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci", "source's default"},
      {"CREATE DATABASE x", "CREATE DATABASE x CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "utf8mb4_0900_ai_ci, which TiDB lacks", {"v7.1.0"}},
      {"CREATE DATABASE x", "CREATE DATABASE x CHARACTER SET latin1 COLLATE latin1_bin", "latin1_swedish_ci", {.source = "5.7", .server = kLatin1}},
      {"CREATE DATABASE `charset` COLLATE utf8mb4_bin", "CREATE DATABASE `charset` COLLATE utf8mb4_bin", ""},
      {"ALTER DATABASE CHARSET utf8mb3", "ALTER DATABASE CHARSET utf8 COLLATE utf8_general_ci", "spelled out"},
      {"CREATE TABLE t (a TEXT) CHARSET=utf8mb4", "CREATE TABLE t (a TEXT) CHARSET=utf8mb4 COLLATE utf8mb4_general_ci", "spelled out", {.source = "5.7", .server = kGeneralCi}},
      {"CREATE TABLE t (a TEXT COLLATE utf8mb4_0900_as_cs)", "CREATE TABLE t (a TEXT COLLATE utf8mb4_0900_bin)", "lacks"},
      {"CREATE TABLE t (a TEXT COLLATE'utf8mb4_unicode_520_ci')", "CREATE TABLE t (a TEXT COLLATE utf8mb4_bin)", "lacks"},
      {"CREATE TABLE t (a TEXT COLLATE uca1400_ai_ci)", "CREATE TABLE t (a TEXT COLLATE utf8mb4_bin)", "lacks", {.source = "MariaDB"}},
      {"CREATE TABLE t (a TEXT CHARSET utf8 BINARY, b TEXT CHARSET binary)", "CREATE TABLE t (a TEXT CHARSET utf8 BINARY, b TEXT CHARSET binary)", ""},
      {"CREATE TABLE t (charset INT COMMENT 'COLLATE x', KEY (charset))", "CREATE TABLE t (charset INT COMMENT 'COLLATE x', KEY (charset))", ""},
  });
}

TEST(TiDbDialect, TranslatesCharacterSets) {
  const Origins unlogged{.source = "5.7"};
  Check({
      {"CREATE TABLE t (a TEXT CHARSET latin1)", "CREATE TABLE t (a TEXT CHARSET latin1 COLLATE latin1_bin)", "lacks", unlogged},
      {"CREATE TABLE t (a TEXT CHARSET utf16)", "CREATE TABLE t (a TEXT CHARSET utf8mb4 COLLATE utf8mb4_bin)", "utf16"},
      {"CREATE TABLE t (a TEXT COLLATE koi8r_bin COMMENT 'it''s')", "CREATE TABLE t (a TEXT COLLATE utf8mb4_bin COMMENT 'it''s binrelay:charset=koi8r')", "comment records", unlogged},
      {"CREATE TABLE t (n INT, a CHAR(2) NULL, b TEXT CHARSET binary) CHARSET cp1251",
       "CREATE TABLE t (n INT, a CHAR(2) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NULL COMMENT 'binrelay:charset=cp1251', b TEXT CHARSET binary) CHARSET ascii COLLATE ascii_bin", "comment records", unlogged},
      {"CREATE DATABASE x", "CREATE DATABASE x CHARACTER SET ascii COLLATE ascii_bin", "cp1251", {.source = "5.7", .server = kCp1251}},
      {"ALTER TABLE t CONVERT TO CHARACTER SET cp1251", "~ CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "cp1251"},
      {"CREATE TABLE t (`a\xf1o` ENUM('\x80'))", "CREATE TABLE t (`año` ENUM('€'))", "latin1 to UTF-8", {.client = kLatin1}},
      {"ALTER TABLE t ADD a INT COMMENT '\x95\x5c', DROP b", "~ DROP b; ~ ADD COLUMN `a` INT COMMENT '表'", "sjis", {.client = kSjis}},
      {"CREATE VIEW v AS SELECT _cp1251'a', _utf8mb3'é', _id FROM t", "CREATE VIEW v AS SELECT _utf8mb4'a', _utf8'é', _id FROM t", "cp1251"},
  });
}

TEST(TiDbDialect, TranslatesTablesAndViews) {
  Check({
      {"CREATE TABLE t (invisible INT /*!80023 INVISIBLE */, KEY (invisible) INVISIBLE)", "CREATE TABLE t (invisible INT, KEY (invisible) INVISIBLE)", "INVISIBLE"},
      {"CREATE TABLE t (a DECIMAL(3,1) DEFAULT -1.5) ENGINE=MyISAM START TRANSACTION", "CREATE TABLE t (a DECIMAL(3,1) DEFAULT -1.5) ENGINE=InnoDB", "InnoDB"},
      {"/* x */ CREATE TABLE t (a INT /*M! , b INT */) /*T! SHARD_ROW_ID_BITS=4 */ -- y", "CREATE TABLE t (a INT) /*T! SHARD_ROW_ID_BITS=4 */", ""},
      {"CREATE TABLE t (LIKE u)", "CREATE TABLE t (LIKE u)", ""},
      {"CREATE OR REPLACE TABLE t (j JSON)", "DROP TABLE IF EXISTS `d`.`t`; CREATE TABLE t (j LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin)", "LONGTEXT", {.source = "MariaDB"}},
      {"CREATE TABLE t (a TIMESTAMP(3), b TIMESTAMP DEFAULT 0, c TIMESTAMP NULL)",
       "CREATE TABLE t (a TIMESTAMP(3) DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3) NOT NULL, b TIMESTAMP DEFAULT 0 NOT NULL, c TIMESTAMP NULL)", "TIMESTAMP", {.source = "5.7"}},
      {"CREATE TABLE t (a TEXT, FULLTEXT (a))", "CREATE TABLE t (a TEXT)", "FULLTEXT (a) is left out"},
      {"CREATE TABLE t (a INT, FOREIGN KEY (a) REFERENCES p (a))", "CREATE TABLE t (a INT, CONSTRAINT `t_ibfk_1` FOREIGN KEY (a) REFERENCES p (a))", "t_ibfk_1"},
      {"CREATE FULLTEXT INDEX i ON t (a)", "", "left out"},
      {"ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES p (a) ON DELETE CASCADE", "~ ADD FOREIGN KEY (a) REFERENCES p (a) ON DELETE CASCADE", "", {"v6.6.0"}},
      {"ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES p (a)", "~ ADD FOREIGN KEY (a) REFERENCES p (a)", "without enforcing", {"v6.5.0"}},
      {"ALTER ALGORITHM=UNDEFINED DEFINER=`a`@`%` SQL SECURITY DEFINER VIEW v AS SELECT j->>'$.a' FROM t WITH CHECK OPTION",
       "CREATE OR REPLACE ALGORITHM=UNDEFINED SQL SECURITY DEFINER VIEW v AS SELECT j->>'$.a' FROM t WITH CASCADED CHECK OPTION", "DEFINER"},
      {"DROP TABLE IF EXISTS a, e.b /* generated by server */", "DROP TABLE IF EXISTS `d`.`a`; DROP TABLE IF EXISTS `e`.`b`", "2 statements"},
      {"RENAME TABLE a TO b, c TO a", "RENAME TABLE `d`.`a` TO `d`.`b`; RENAME TABLE `d`.`c` TO `d`.`a`", "2 statements"},
      {"CREATE TABLESPACE s", "", "left out"},
  });
}

TEST(TiDbDialect, SplitsAlterTable) {
  Check({
      {"ALTER TABLE t ADD KEY (a, b), ADD a INT, ADD b INT AFTER a, DROP a, DROP KEY k, DROP FOREIGN KEY f",
       "~ DROP FOREIGN KEY f; ~ DROP KEY k; ~ DROP a; ~ ADD COLUMN `a` INT; ~ ADD COLUMN `b` INT AFTER a; ~ ADD KEY (a, b)", "6 statements"},
      {"ALTER TABLE t CHANGE a b INT, CHANGE b a TEXT",
       "~ RENAME COLUMN `a` TO `binrelay_spare_0`; ~ RENAME COLUMN `b` TO `binrelay_spare_2`; ~ CHANGE COLUMN `binrelay_spare_0` `b` INT; ~ CHANGE COLUMN `binrelay_spare_2` `a` TEXT", "4 statements"},
      {"ALTER TABLE t ADD d INT AFTER n, CHANGE o n INT FIRST", "~ CHANGE COLUMN `o` `n` INT; ~ ADD COLUMN `d` INT AFTER n; ~ MODIFY COLUMN `n` INT FIRST", "3 statements"},
      {"ALTER TABLE t RENAME e.u, ADD (a INT UNIQUE, first SET('x,y'))", "~ ADD COLUMN `a` INT; ~ ADD COLUMN `first` SET('x,y'); ~ ADD UNIQUE (`a`); ~ RENAME TO `e`.`u`", "4 statements"},
      {"ALTER TABLE t ADD a TEXT, COLLATE utf8_bin COMMENT 'c', DEFAULT CHARSET = utf8", "~ COMMENT 'c'; ~ CHARSET = utf8 COLLATE utf8_bin; ~ ADD COLUMN `a` TEXT", "3 statements"},
      {"ALTER TABLE t ALGORITHM = INPLACE, DROP PARTITION p0, p1", "~ DROP PARTITION p0, p1", "ALGORITHM = INPLACE is left out"},
      {"ALTER TABLE t DROP a PARTITION BY HASH (b) PARTITIONS 2", "~ DROP a; ~ PARTITION BY HASH (b) PARTITIONS 2", "2 statements"},
      {"ALTER TABLE t FORCE, ENGINE = InnoDB, ALTER COLUMN a SET INVISIBLE, ORDER BY a, b", "", "left out"},
      {"ALTER TABLE t ADD g INT AS (a + 1) STORED", "~ ADD COLUMN `g` INT AS (a + 1)", "virtual"},
      {"ALTER TABLE t ADD c DATETIME(3) DEFAULT NOW(3) FIRST", "~ ADD COLUMN `c` DATETIME(3) DEFAULT 'binrelay:clock:3' FIRST; ~ MODIFY COLUMN `c` DATETIME(3) DEFAULT NOW(3)", "source's time"},
      {"ALTER TABLE \"t\" ADD \"a,b\" TEXT COMMENT '\\', DROP c", "~ DROP c; ~ ADD COLUMN `a,b` TEXT COMMENT '\\'", "2 statements", {.sql_mode = sql_mode::kAnsiQuotes | sql_mode::kNoBackslashEscapes}},
  });
}

TEST(TiDbDialect, StopsWhereMeaningWouldBeLost) {
  struct Refusal {
    std::string sql;
    std::string cause;
    Origins from;
  };
  for (const Refusal& each : std::vector<Refusal>{
      {"CREATE TABLE t (p point)", "POINT"},
      {"ALTER TABLE t MODIFY g GEOMETRY", "GEOMETRY"},
      {"CREATE SPATIAL INDEX i ON t (g)", "spatial"},
      {"CREATE TABLE t (a INT, CONSTRAINT c FOREIGN KEY (a) REFERENCES p (a) ON UPDATE SET NULL)", "v6.6", {"v6.5.9"}},
      {"CREATE TABLE t (a INT REFERENCES p (a) ON DELETE CASCADE)", "FOREIGN KEY"},
      {"ALTER TABLE t ADD n INT AUTO_INCREMENT UNIQUE", "AUTO_INCREMENT"},
      {"ALTER TABLE t ADD a TIMESTAMP", "explicit_defaults_for_timestamp", {.source = "5.7"}},
      {"ALTER TABLE t CONVERT TO CHARSET cp1251", "binrelay:charset=cp1251", {.source = "5.7"}},
      {"CREATE DATABASE x CHARSET utf16", "binrelay:charset=utf16", {.source = "MariaDB"}},
      {"CREATE TABLE t (a TEXT DEFAULT (_latin1 X'E9'))", "misread"},
      {"CREATE TABLE t (a BINARY(1) DEFAULT _binary'\xe9')", "misread", {.client = kLatin1}},
      {"CREATE SEQUENCE s", "sequences", {.source = "MariaDB"}}}) {
    EXPECT_TRUE(Fails(TiDb(each.from.tidb).Translate(StatementOf(each.sql, each.from)),
                      Status::Code::kDiverged, each.cause)) << each.sql;
  }
}
// clang-format on

}  // namespace
}  // namespace binrelay::test
