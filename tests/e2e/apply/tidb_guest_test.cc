// Rows that TiDB would get wrong if they were written as for MySQL, and the lease. The tests run on
// the real TiDB if there is one. Otherwise the fake shows that their SQL is right on MySQL.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "apply/server/session.h"
#include "base/checksum.h"
#include "tests/e2e/apply/fake_tidb.h"
#include "tests/e2e/apply/rig.h"
#include "tests/harness/os/wait.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long statements span several literals.
namespace binrelay::harness {
namespace {

class TiDbGuestTest : public ApplyTest {
 protected:
  MigrationOptions Options(const Arguments& flags = {}) {
    if (!TargetIsTidb() && !fake_) fake_.emplace(target().root(), FakeTiDb::Options());
    return {.flags = flags, .target_url = fake_ ? fake_->Url() : ""};
  }

  static void ExpectSame(Migration& migration, const std::vector<std::string>& selects) {
    migration.WaitUntilApplied();
    for (const std::string& select : selects) {
      const auto wanted = source().sql().Query(select);
      EXPECT_FALSE(wanted.empty()) << select;
      EXPECT_EQ(target().sql().Query(select), wanted) << select;
    }
    EXPECT_TRUE(migration.NeverFellBack());
  }

  static void AwaitError(Migration& migration, const std::string& text) {
    migration.WaitForStatus("says " + text, [&](const RelayStatus& status) {
      return status.applier.error.find(text) != std::string::npos;
    });
  }

  static std::string NamedLock() {
    return fmt::format("'binrelay:{:016x}'", Xxh3(target().checkpoint()));
  }

 private:
  std::optional<FakeTiDb> fake_;
};

TEST_F(TiDbGuestTest, WideBitsKeepTheirBytes) {
  OnSource({"CREATE TABLE t (id INT PRIMARY KEY, a BIT(64), b BIT(57), c BIT(56))",
            "CREATE TABLE k (id BIT(64) PRIMARY KEY, u INT UNIQUE, v INT)",
            "INSERT INTO t VALUES (1, 0, 0, 0), (2, 0, 0, 0), (3, 0, 0, 0)",
            "INSERT INTO k VALUES (1, 1, 1)"});
  Migration migration(world(), Options());
  migration.WaitUntilApplied();
  OnSource({"BEGIN", "UPDATE t SET a = 1 WHERE id = 1", "UPDATE t SET b = 1, c = 1 WHERE id = 2",
            "DELETE FROM t WHERE id = 3", "INSERT INTO t VALUES (3, 1, 1, 1)", "UPDATE k SET v = 2",
            "COMMIT"});
  ExpectSame(migration, {"SELECT id, HEX(a), HEX(b), HEX(c) FROM brt.t ORDER BY id",
                         "SELECT HEX(id), v FROM brt.k"});
}

TEST_F(TiDbGuestTest, CascadesLeaveTimestampsAlone) {
  const std::string at = "at DATETIME DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP";
  Migration migration(world(), Options());
  for (const std::string image : {"FULL", "MINIMAL"}) {
    SCOPED_TRACE(image);
    OnSource(
        {"SET binlog_row_image = " + image,
         "CREATE TABLE p (id INT PRIMARY KEY, u INT UNIQUE, v INT)",
         "CREATE TABLE mid (p INT, n INT, PRIMARY KEY (p, n), FOREIGN KEY (p) REFERENCES p (id) ON "
         "DELETE CASCADE ON UPDATE CASCADE)",
         "CREATE TABLE leaf (id INT PRIMARY KEY, p INT, n INT, " + at +
             ", FOREIGN KEY (p, n) REFERENCES mid (p, n) ON DELETE SET NULL ON UPDATE CASCADE)",
         "CREATE TABLE plain (id INT PRIMARY KEY, p INT, n INT, FOREIGN KEY (p, n) REFERENCES mid "
         "(p, n) ON DELETE CASCADE ON UPDATE CASCADE)",
         "CREATE TABLE side (id INT PRIMARY KEY, u INT, " + at +
             ", FOREIGN KEY (u) REFERENCES p (u) ON DELETE SET NULL ON UPDATE SET NULL)",
         "INSERT INTO p VALUES (1, 1, 0), (2, 2, 0), (3, 3, 0), (4, 4, 0)",
         "INSERT INTO mid SELECT id, 7 FROM p",
         "INSERT INTO leaf (id, p, n) SELECT id, id, 7 FROM p",
         "INSERT INTO plain SELECT id, id, 7 FROM p",
         "INSERT INTO side (id, u) SELECT id, u FROM p", "UPDATE p SET id = 9 WHERE id = 1",
         "DELETE FROM p WHERE id = 2", "UPDATE p SET u = 8 WHERE id = 3",
         "UPDATE p SET u = 4, v = 1 WHERE id = 4", "UPDATE mid SET n = 6 WHERE p = 4",
         "SET foreign_key_checks = 0", "UPDATE p SET id = 5 WHERE id = 4",
         "SET foreign_key_checks = 1"});
    ExpectSame(migration,
               {"SELECT * FROM brt.mid ORDER BY p", "SELECT * FROM brt.leaf ORDER BY id",
                "SELECT * FROM brt.plain ORDER BY id", "SELECT * FROM brt.side ORDER BY id"});
    OnSource({"DROP TABLE side", "DROP TABLE plain", "DROP TABLE leaf", "DROP TABLE mid",
              "DROP TABLE p"});
  }
}

TEST_F(TiDbGuestTest, AKeyThatStaysTheSameSetsNoChildToNull) {
  OnSource({"CREATE TABLE top (a INT, b INT, PRIMARY KEY (a, b))",
            "CREATE TABLE p (id INT PRIMARY KEY, a INT, b INT UNIQUE, v INT, FOREIGN KEY (a, b) "
            "REFERENCES top (a, b) ON UPDATE CASCADE)",
            "CREATE TABLE c (id INT PRIMARY KEY, p INT, b INT, FOREIGN KEY (p) REFERENCES p (id) "
            "ON UPDATE SET NULL, FOREIGN KEY (b) REFERENCES p (b) ON UPDATE SET NULL)",
            "INSERT INTO top VALUES (1, 1), (2, 2)",
            "INSERT INTO p VALUES (1, 1, 1, 0), (2, 2, 2, 0)",
            "INSERT INTO c VALUES (1, 1, 1), (2, 2, 2)"});
  Migration migration(world(), Options());
  migration.WaitUntilApplied();
  OnSource({"UPDATE p SET v = 1", "UPDATE top SET a = 5 WHERE a = 1",
            "UPDATE top SET b = 6 WHERE a = 2"});
  ExpectSame(migration, {"SELECT * FROM brt.p ORDER BY id", "SELECT * FROM brt.c ORDER BY id"});
}

TEST_F(TiDbGuestTest, CascadesThroughATreeLeaveTimestampsAlone) {
  OnSource(
      {"CREATE TABLE tree (id INT PRIMARY KEY, up INT, root INT, friend INT, at DATETIME DEFAULT "
       "'2001-01-01' ON UPDATE CURRENT_TIMESTAMP, FOREIGN KEY (up) REFERENCES tree (id) ON DELETE "
       "CASCADE, FOREIGN KEY (root) REFERENCES tree (id) ON DELETE CASCADE, FOREIGN KEY (friend) "
       "REFERENCES tree (id) ON DELETE SET NULL)",
       "INSERT INTO tree (id, up, root, friend) VALUES (1, NULL, NULL, NULL), (2, 1, NULL, NULL), "
       "(3, NULL, 2, NULL), (4, 3, NULL, NULL), (5, NULL, NULL, 4), (6, NULL, NULL, 1), (7, NULL, "
       "NULL, 5)",
       "DELETE FROM tree WHERE id = 1"});
  Migration migration(world(), Options());
  ExpectSame(migration, {"SELECT * FROM brt.tree ORDER BY id"});
}

TEST_F(TiDbGuestTest, AKeylessRowIsFoundByTheTypesInItsJson) {
  OnSource(
      {"CREATE TABLE t (j JSON)",
       R"(INSERT INTO t VALUES ('1'), ('1.0'), ('{"a b": [2.0]}'), ('{"a b": [2]}'), ('{"a b": [3]}'))",
       "INSERT INTO t VALUES ('[\"2020-01-01\"]'), (JSON_ARRAY(DATE '2020-01-01'))",
       "DELETE FROM t WHERE JSON_TYPE(j->'$[0]') IN ('DOUBLE', 'DATE')",
       R"(DELETE FROM t WHERE JSON_TYPE(j->'$."a b"[0]') = 'INTEGER' AND j->'$."a b"[0]' = 2)",
       R"(UPDATE t SET j = '{"a b": [3.0]}' WHERE j->'$."a b"[0]' = 3)"});
  Migration migration(world(), Options());
  ExpectSame(
      migration,
      {R"(SELECT CONCAT_WS(' ', JSON_TYPE(j->'$[0]'), JSON_TYPE(j->'$."a b"[0]')) AS types FROM brt.t ORDER BY CAST(types AS BINARY))"});
}

TEST_F(TiDbGuestTest, AnUpdateThatChangesOnlyAJsonTypeTakesEffect) {
  OnSource(
      {"CREATE TABLE t (id INT PRIMARY KEY, j JSON, at DATETIME DEFAULT '2001-01-01' ON UPDATE "
       "CURRENT_TIMESTAMP)",
       "INSERT INTO t (id, j) VALUES (1, '[1]'), (2, '[1]'), (3, '[1]'), (4, '[1]'), (5, '[100000, "
       "\"some more text, so that edits are shorter\"]')"});
  Migration migration(world(), Options());
  migration.WaitUntilApplied();
  OnSource({"BEGIN", "UPDATE t SET j = '[1.0]', at = at WHERE id = 1",
            "UPDATE t SET j = '[2]', at = at WHERE id = 2",
            "UPDATE t SET j = '[1.0]', at = at WHERE id = 2", "DELETE FROM t WHERE id = 3",
            "INSERT INTO t (id, j) VALUES (3, '[1.0]')", "COMMIT", "SET binlog_row_image = MINIMAL",
            "UPDATE t SET j = '[1.0]', at = at WHERE id = 4",
            "UPDATE t SET j = JSON_REPLACE(j, '$[0]', 1e5), at = at WHERE id = 5",
            "SET binlog_row_value_options = PARTIAL_JSON",
            "UPDATE t SET j = JSON_REPLACE(j, '$[0]', 100000), at = at WHERE id = 5"});
  ExpectSame(migration,
             {"SELECT id, JSON_TYPE(j->'$[0]'), JSON_LENGTH(j), at FROM brt.t ORDER BY id"});
}

TEST_F(TiDbGuestTest, AKeylessRowIsFoundByAWideSet) {
  std::string members = "'It''s','a\\nb'";
  for (int i = 2; i < 64; ++i) members += fmt::format(",'M{}'", i);
  OnSource({"CREATE TABLE t (s SET(" + members + "), v INT)",
            "INSERT INTO t VALUES ('M53', 0), ('It''s,M53', 0), (18446744073709551615, 0), ('', 0)",
            "UPDATE t SET v = LENGTH(s) + 1 ORDER BY LENGTH(s) DESC", "DELETE FROM t WHERE v = 4"});
  Migration migration(world(), Options());
  ExpectSame(migration, {"SELECT s, v FROM brt.t ORDER BY v"});
}

TEST_F(TiDbGuestTest, DeletesKeysOfSeveralColumns) {
  // The MySQL behind the fake does not find all of these in a list of rows.
  const std::string odd = TargetIsTidb() ? "e ENUM('y', 'x'), f BIT(64)" : "e INT, f BIGINT";
  OnSource({"CREATE TABLE t (a BIGINT UNSIGNED, b VARCHAR(9), c DATETIME(3), d BINARY(3), " + odd +
                ", g DECIMAL(30,2), PRIMARY KEY (a, b, c, d, e, f, g))",
            "INSERT INTO t SELECT 18446744073709551615 - n % 2, CONCAT('b', n % 3), '2020-01-01 "
            "00:00:00.5', 'd', 1 + n % 2, 9007199254740993 + n, 1234567890123456789012345.25 + n "
            "FROM (" +
                SelectNumbers(2) + ") n"});
  Migration migration(world(), Options());
  migration.WaitUntilApplied();
  OnSource({"DELETE FROM t WHERE b <> 'b1'"});
  ExpectSame(migration, {"SELECT a, b, g FROM brt.t ORDER BY g"});
}

TEST_F(TiDbGuestTest, MovesStagedRowsPartByPart) {
  OnSource({"CREATE TABLE t_1 (e ENUM('z', 'a'), s VARCHAR(9), n INT, PRIMARY KEY (e, s, n))",
            "CREATE TABLE t_2 LIKE t_1", "INSERT INTO t_2 VALUES ('a', 'other', 0)",
            "INSERT INTO t_1 SELECT 1 + n % 2, CONCAT('é', n % 7), n FROM (" + SelectNumbers(5) +
                ") n WHERE n < 21000"});
  MigrationOptions options = Options({"--snapshot"});
  options.source_url = source().root().Url();
  options.source_toml = "[[route]]\nfrom = 'brt.t_*'\nto = 'brt.t'\n";
  Migration migration(world(), options);
  migration.WaitUntilApplied();
  EXPECT_EQ(target().sql().Value("SELECT CONCAT(COUNT(*), ' ', SUM(n)) FROM brt.t"),
            "21001 220489500");
}

TEST_F(TiDbGuestTest, WaitsForAnApplierThatHoldsTheNamedLockAndLeavesThatFree) {
  OnSource({"CREATE TABLE log (n INT)", "INSERT INTO log VALUES (1)"});
  Client earlier(target().root());
  ASSERT_EQ(earlier.Value("SELECT GET_LOCK(" + NamedLock() + ", 1)"), "1");
  Migration migration(world(), Options());
  AwaitError(migration, "another session holds");
  earlier.Execute("DO RELEASE_ALL_LOCKS()");
  ExpectSame(migration, {"SELECT * FROM brt.log"});
  EXPECT_EQ(earlier.Value("SELECT GET_LOCK(" + NamedLock() + ", 1)"), "1");
}

TEST_F(TiDbGuestTest, ARestartNamesTheJobThatItWaitsFor) {
  if (!TargetIsTidb()) GTEST_SKIP() << "it needs a real TiDB's DDL jobs";
  OnSource({"CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)"});
  Migration migration(world());
  migration.WaitUntilApplied();
  Client blocker(target().root());
  RunAll(blocker, {"BEGIN", "SELECT * FROM brt.t"});
  OnSource({"ALTER TABLE t ADD n INT", "INSERT INTO t VALUES (2, 2)"});
  std::string job;
  WaitUntil("the job runs", [&] {
    job = target().sql().Value(
        "SELECT MAX(job_id) FROM information_schema.ddl_jobs WHERE state = 'running'");
    return job != "NULL";
  });
  migration.Kill();
  migration.Start();
  AwaitError(migration, "DDL job " + job);
  blocker.Execute("COMMIT");
  ExpectSame(migration, {"SELECT * FROM brt.t ORDER BY id"});
}

TEST_F(TiDbGuestTest, SaysThatALoginNeedsTls) {
  if (TargetIsTidb()) {
    OnTarget({"CREATE USER IF NOT EXISTS brt_tls IDENTIFIED WITH caching_sha2_password BY 'x'"});
  } else {
    OnTarget({"CREATE USER brt_tls IDENTIFIED BY 'x'", "SET GLOBAL require_secure_transport = ON"});
  }
  Waiter waiter;
  const Address address{target().root().host, static_cast<std::uint16_t>(target().root().port)};
  const Status error = ServerSession::Open(waiter, {address, "brt_tls", "x"}).status();
  OnTarget({"DROP USER brt_tls"});
  if (!TargetIsTidb()) OnTarget({"SET GLOBAL require_secure_transport = OFF"});
  EXPECT_EQ(error.reason(), "login_needs_tls");
  EXPECT_THAT(error.ToString(), testing::HasSubstr("ssl-mode=REQUIRED"));
}

}  // namespace
}  // namespace binrelay::harness
// NOLINTEND(bugprone-suspicious-missing-comma)
