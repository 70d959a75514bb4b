#include "tests/e2e/schema/rare_cases.h"

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>

#include "apply/schema/reasons.h"
#include "base/text.h"

namespace binrelay::test {
namespace {

struct RareCase {
  std::string_view servers;  // 5 for MySQL 5.7, 8 for later ones, and M for MariaDB.
  // They run in the database d, which has the table p (id). One that starts with ! must fail.
  std::string_view statements;
  std::string_view undecided = "";  // The servers on which the last must leave a table unknown.
};

// clang-format off
constexpr auto kRareCases = std::to_array<RareCase>({
    {"M", "CREATE TABLE t (a_name_that_is_so_long_that_it_has_just_room_for_a_number_more INT UNIQUE, "
          "KEY (a_name_that_is_so_long_that_it_has_just_room_for_a_number_more DESC) USING HASH)"},
    {"58M", "CREATE TABLE t (a INT AUTO_INCREMENT NULL UNIQUE)"},
    {"58", "CREATE TABLE t (ä_name_that_is_too_long_to_be_kept_whole_when_it_gets_a_number_x INT UNIQUE, "
            "KEY (ä_name_that_is_too_long_to_be_kept_whole_when_it_gets_a_number_x))"},
    {"58M", "CREATE TABLE t (a INT UNIQUE, b INT NOT NULL UNIQUE); ALTER TABLE t MODIFY a INT NOT NULL"},
    {"58M", "CREATE TABLE t (a INT, b DECIMAL(12, 3), c DATETIME(3), KEY (a), KEY (b), KEY (c));"
            "ALTER TABLE t DROP a, ADD a CHAR(9), DROP b, ADD b CHAR(9), DROP c, ADD c CHAR(9)"},
    {"58M", "CREATE TABLE t (a INT, FOREIGN KEY (a) REFERENCES p (id) MATCH SIMPLE ON DELETE CASCADE);"
            "CREATE TABLE u LIKE t; ALTER TABLE u ADD KEY k (a); ALTER TABLE t ADD KEY k (a DESC)"},
    {"58M", "CREATE TABLE t (a INT, KEY (a) USING HASH); ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES p (id)"},
    {"58M", "CREATE TABLE t (a INT, b INT); SET foreign_key_checks = 0;"
            "ALTER TABLE t ADD FOREIGN KEY k (a) REFERENCES p (id) MATCH SIMPLE ON DELETE CASCADE;"
            "ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY l (b) REFERENCES p (id)"},
    {"58M", "SET sql_mode = ''; CREATE TABLE t (a TINYTEXT, b TEXT(0), c POINT NOT NULL, KEY (a(1000)), KEY (c)) ENGINE = Nonesuch"},
    {"58M", "CREATE TABLE t (a SET('a', b'1100010', 0x63), b CHAR) COLLATE latin1_bin CHARSET latin1"},
    {"58M", "CREATE TABLE t (a ENUM(0x9, 0x941, X'42', 0b1000011))"},
    {"58M", "CREATE TABLE t (a JSON, b JSON); ALTER TABLE t CONVERT TO CHARSET latin2, ADD c JSON, MODIFY b JSON"},
    {"58M", "CREATE TABLE t (a JSON); ALTER TABLE t ADD b JSON, CONVERT TO CHARSET binary"},
    {"58M", "CREATE DATABASE e COLLATE latin1_bin; CREATE TABLE e.t (a CHAR) CHARSET ascii;"
            "ALTER TABLE e.t CONVERT TO CHARSET DEFAULT"},
    {"58M", "CREATE TABLE t (a TIMESTAMP NOT NULL DEFAULT NOW() ON UPDATE NOW(), b DATETIME NOT NULL ON UPDATE NOW(), "
            "c DATETIME ON UPDATE NOW(), PRIMARY KEY (c));"
            "ALTER TABLE t ALTER a SET DEFAULT '2020-01-02', ALTER b SET DEFAULT '2020-01-02'"},
    {"58", "SET explicit_defaults_for_timestamp = 1; CREATE TABLE t (a TIMESTAMP NOT NULL);"
            "SET explicit_defaults_for_timestamp = 0; ALTER TABLE t ADD b TIMESTAMP NULL"},
    {"58M", "CREATE TABLE t (a INT) PARTITION BY RANGE (a) SUBPARTITION BY HASH (a) (PARTITION x VALUES LESS THAN (1) "
            "(SUBPARTITION y, SUBPARTITION z)); ALTER TABLE t ADD PARTITION (PARTITION w VALUES LESS THAN (2))"},
    {"58M", "CREATE TABLE t (a INT) PARTITION BY HASH (a) PARTITIONS 2; CREATE TABLE u (a INT);"
            "ALTER TABLE t EXCHANGE PARTITION p1 WITH TABLE u"},
    {"8M", "CREATE TABLE t (a INT DEFAULT (4), b INT, c INT, CHECK (1 < 2), CHECK (b > 0));"
           "ALTER TABLE t ALTER b SET DEFAULT (4), ALTER a SET DEFAULT (-4), DROP c"},
    {"8", "CREATE TABLE t (a INT, KEY (a, (a + 1)), KEY functional_index_2 (a), KEY ((a + 2)), CHECK (1 < 2));"
          "ALTER TABLE t DROP KEY functional_index"},
    {"M", "CREATE TABLE t (a INT, b BLOB COMPRESSED NOT NULL, UNIQUE k (a) USING HASH); CREATE TABLE u LIKE t;"
          "ALTER TABLE t DROP IF EXISTS z; ALTER TABLE t ADD IF NOT EXISTS a INT UNIQUE;"
          "ALTER TABLE t DROP KEY k, ADD KEY IF NOT EXISTS k (a)"},
    {"M", "CREATE TABLE t (a TEXT UNIQUE, b TEXT UNIQUE); ALTER TABLE t DROP CONSTRAINT IF EXISTS a, ADD c INT"},
    {"58M", "CREATE TABLE t (a DECIMAL(19.5), b INT REFERENCES p (id)); ALTER TABLE u REPAIR PARTITION ALL"},
    {"8M", "CREATE TABLE t (a INT, FOREIGN KEY (a) REFERENCES p (id) ON DELETE SET DEFAULT)"},
    {"58M", "CREATE TABLE t (a INT) STORAGE DISK ENGINE = MyISAM"},
    {"58M", "CREATE TABLE `t t` (a INT, FOREIGN KEY (a) REFERENCES p (id));"
            "ALTER TABLE `t t` DROP FOREIGN KEY `t t_ibfk_1`, ADD FOREIGN KEY (a) REFERENCES p (id)"},
    {"5", "CREATE TABLE t (a CHAR); ALTER TABLE t CHARSET latin1, CONVERT TO CHARSET gbk"},
    {"8", "CREATE TABLE t (a INT, KEY k ((a + 1))); ALTER TABLE t ADD b INT; ALTER TABLE t RENAME KEY k TO l;"
          "ALTER TABLE t ADD c INT; ALTER TABLE t RENAME KEY l TO m, ADD d INT", "8"},
    {"M", "CREATE SEQUENCE s; CREATE TABLE t (a INT DEFAULT NEXT VALUE FOR d.s NOT NULL, b INT DEFAULT NEXTVAL(d.s))"},
    {"M", "CREATE TABLE t (a INT) PARTITION BY KEY (a); ALTER TABLE t CHANGE a b INT; !CREATE OR REPLACE TABLE t "
          "(a INT, FOREIGN KEY (a) REFERENCES p (nothing))"},
    {"58M", "CREATE TABLE t (a ENUM('é')) CHARSET latin1; ALTER TABLE t CONVERT TO CHARSET utf8mb4", "58M"},
    {"58M", "CREATE TABLE t (a INT, b INT, FOREIGN KEY (a) REFERENCES p (id)); ALTER TABLE t RENAME u, MODIFY b BIGINT", "5M"},
    {"8M", "CREATE TABLE t (a INT, b INT, CONSTRAINT f FOREIGN KEY (a) REFERENCES p (id));"
           "ALTER TABLE t DROP CONSTRAINT f, MODIFY b BIGINT", "M"},
    {"58M", "CREATE TABLE t (a INT, FOREIGN KEY (a) REFERENCES p (id)); CREATE TABLE u (a INT); !DROP TABLE u, p", "5"},
});
// clang-format on

void ExpectFollowed(FollowedServer& server, const RareCase& rare, char letter) {
  server.Reset();
  const std::string script = "CREATE DATABASE d; USE d; CREATE TABLE p (id INT PRIMARY KEY);" +
                             std::string(rare.statements);
  for (const std::string_view piece : Split(script, ';')) {
    const std::string sql(Trim(piece));
    SCOPED_TRACE(sql);
    const harness::SqlError error = server.Run(sql.substr(sql.starts_with('!') ? 1 : 0));
    ASSERT_EQ(error.number() != 0, sql.starts_with('!')) << error.what();
    if (server.change().doubt.Is(schema::kDdlOutcomeUnknown)) break;
    ASSERT_EQ(server.CompareWithInformationSchema({"d", "e"}), "");
    for (const schema::TableChange& change : server.change().tables) {
      if (!change.after || !change.after->has_definition() || change.after->name.table == "p")
        continue;
      EXPECT_EQ(server.CompareWithPrintedCopy(*change.after), "");
    }
  }
  const bool is_undecided = rare.undecided.find(letter) != std::string_view::npos;
  EXPECT_EQ(server.change().doubt.Is(schema::kDdlOutcomeUnknown), is_undecided) << script;
  for (const schema::TableChange& change : server.change().tables) {
    EXPECT_EQ(change.is_known(), !is_undecided) << script;
  }
}

}  // namespace

void ExpectRareCasesFollowed(FollowedServer& server) {
  const schema::ServerVersion version = server.rules().version;
  const char letter = version.is_mariadb() ? 'M' : version.IsMySql(80000) ? '8' : '5';
  for (const RareCase& rare : kRareCases) {
    if (rare.servers.find(letter) != std::string_view::npos) ExpectFollowed(server, rare, letter);
  }
}

}  // namespace binrelay::test
