// Rows and DDL that an undisturbed applier must reproduce, without falling back to row by row.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>

#include "tests/e2e/apply/pairs.h"
#include "tests/harness/programs.h"
#include "tests/unit/checks.h"

namespace binrelay::harness {
namespace {

using Words = std::vector<std::string>;

// Few values, so that changes collide, and among them some that a collation calls equal.
struct Type {
  std::string declared;
  Words values;
  bool is_text = false;
};

std::vector<Type> MakeTypes() {
  const Words numbers = {"0", "1", "2", "3", "4", "5", "6", "7"};
  const Words texts = {"''",  "'a'", "'A'", "'a '", "'á'", "'ab'", "'abc'",  "'ABD'",  "'ss'",
                       "'ß'", "'i'", "'j'", "'y'",  "'u'", "'v'",  "'a\\0'", "'\\\\'", "''''"};
  std::vector<Type> types = {
      {"INT", numbers},
      {"INT", numbers},
      {"BIGINT UNSIGNED", {"0", "1", "2", "18446744073709551615", "18446744073709551614"}},
      {"DECIMAL(12,3)", {"0", "-0.001", "1.5", "999999999.999", "2"}},
      {"DOUBLE", {"0", TargetIsTidb() ? "-1" : "-0e0", "0.1", "1e300", "2"}},
      {"FLOAT", {"0", "0.1", "1.1", "16777217"}},
      {"DATETIME(3)", {"'2020-01-01'", "'2020-01-01 0:0:0.001'", "'1000-01-01'", "'9999-12-31'"}},
      {"TIME(1)", {"'0:0:0'", "'-0:0:0.1'", "'838:59:59'", "'1:1:1'"}},
      {"ENUM('2','1','x','y')", {"'1'", "'2'", "'x'", "'y'"}},
      {"BIT(9)", {"0", "1", "256", "511"}},
      {"BINARY(4)", texts, true},
      {"VARBINARY(8)", texts, true},
      {"CHAR(4) COLLATE latin1_german2_ci", texts, true}};
  for (const std::string collation :
       {"utf8mb4_0900_ai_ci", "utf8mb4_la_0900_ai_ci", "utf8mb4_lt_0900_ai_ci", "utf8mb4_bin",
        "utf8mb4_general_ci", "utf8mb4_unicode_ci", "latin1_swedish_ci", "utf16_general_ci"}) {
    const bool is_everywhere = collation.starts_with("utf8mb4") && !Contains(collation, "0900");
    if (TargetIsTidb() && !is_everywhere) continue;
    types.push_back({"VARCHAR(8) COLLATE " + collation, texts, true});
  }
  return types;
}

// Makes up tables and changes to them. It does not track their rows: the source refuses what is
// not possible.
class RandomWorkload {
 public:
  RandomWorkload(Client& source, std::uint64_t seed) : source_(source), random_(seed) {
    for (std::size_t i = 0; i < tables_.size(); ++i) Create(i);
  }

  // Returns how many statements the source has taken so far.
  int Run(int transactions) {
    for (int i = 0; i < transactions; ++i) {
      if (random_.OneIn(60)) ChangeDefinition(random_.Below(tables_.size()));
      if (random_.OneIn(40))
        Try("SET binlog_row_image = " + Pick({"FULL", "FULL", "MINIMAL", "NOBLOB"}));
      Try("BEGIN");
      for (auto left = random_.Between(1, 3); left > 0; --left) {
        taken_ += Try(RowChange(random_.Pick(tables_))) ? 1 : 0;
      }
      Try(random_.OneIn(30) ? "ROLLBACK" : "COMMIT");
    }
    return taken_;
  }

 private:
  static constexpr std::array kColumns = {"k", "a", "b", "r"};
  static constexpr std::size_t kReference = 3;

  struct Table {
    std::string name;
    std::array<const Type*, kColumns.size()> types{};
  };

  std::string Pick(const Words& words) { return random_.Pick(words); }

  bool Try(const std::string& sql) {
    constexpr unsigned kSyntax = 1064;
    const SqlError error = ErrorOf([&] { source_.Execute(sql); });
    EXPECT_NE(error.number(), kSyntax) << error.what();
    return error.number() == 0;
  }

  std::string Key(const Table& table) {
    const std::string prefix = table.types[0]->is_text ? "k(2)" : "k";
    return Pick({"k {} PRIMARY KEY", "k {} PRIMARY KEY", "k {} PRIMARY KEY", "k {} NOT NULL UNIQUE",
                 "k {} UNIQUE", "k {}", "k {}, KEY (k)", "k {}, PRIMARY KEY (k, a)",
                 "k {}, PRIMARY KEY (" + prefix + ")"});
  }

  std::string Extra(const Table& table) {
    const std::string prefix = table.types[1]->is_text ? "a(1)" : "a";
    return Pick({"UNIQUE x (a)", "UNIQUE x (a, b)", "UNIQUE x (" + prefix + ")", "KEY x (b)",
                 "UNIQUE x ((CRC32(b) % 7))", "x BIGINT AS (CRC32(a) % 9) STORED UNIQUE",
                 "x BIGINT AS (CRC32(a) % 9) VIRTUAL UNIQUE", "x INT DEFAULT 7 INVISIBLE",
                 "x TIMESTAMP(6) DEFAULT NOW(6) ON UPDATE NOW(6)"});
  }

  // The parent may be the table itself.
  void Create(std::size_t number) {
    Table table{fmt::format("t{}", number)};
    for (const Type*& type : table.types) type = &random_.Pick(types_);
    const std::size_t parent = random_.Below(number + 1);
    table.types[kReference] = (parent == number ? table : tables_[parent]).types[0];
    std::string columns = fmt::format(fmt::runtime(Key(table)), table.types[0]->declared);
    for (std::size_t i = 1; i < kColumns.size(); ++i) {
      columns += fmt::format(", {} {}", kColumns[i], table.types[i]->declared);
    }
    if (random_.OneIn(2)) columns += ", " + Extra(table);
    source_.Execute(fmt::format("CREATE TABLE {} ({}, note TEXT)", table.name, columns));
    tables_[number] = table;
    if (random_.OneIn(2) || TargetIsTidb()) return;
    const Words actions = {"CASCADE", "CASCADE", "SET NULL", "RESTRICT"};
    const std::string on_delete = Pick(actions);
    Try(fmt::format(
        "ALTER TABLE {} ADD FOREIGN KEY (r) REFERENCES t{} (k) ON DELETE {} ON UPDATE {}",
        table.name, parent, on_delete, Pick(actions)));
  }

  void ChangeDefinition(std::size_t number) {
    const Table& table = tables_[number];
    if (random_.OneIn(5) && Try("DROP TABLE " + table.name)) return Create(number);
    const std::string extra = Extra(table);
    const std::string ddl =
        Pick({"ALTER TABLE {0} ADD " + extra, "ALTER TABLE {0} ADD " + extra,
              "ALTER TABLE {0} DROP COLUMN x", "DROP INDEX x ON {0}", "TRUNCATE {0}",
              "ALTER TABLE {0} DROP PRIMARY KEY", "ALTER TABLE {0} MODIFY note TEXT FIRST",
              "RENAME TABLE {0} TO away, away TO {0}"});
    Try(fmt::format(fmt::runtime(ddl), table.name));
  }

  std::string Value(const Table& table, std::size_t column) {
    const bool is_null = random_.OneIn(column == kReference ? 2 : 10);
    return is_null ? "NULL" : Pick(table.types[column]->values);
  }

  std::string Assignment(const Table& table) {
    if (random_.OneIn(2)) return fmt::format("note = {}", random_.Below(3));
    const std::size_t column = random_.Below(kColumns.size());
    return fmt::format("{} = {}", kColumns[column], Value(table, column));
  }

  std::string RowChange(const Table& table) {
    std::string row = table.name + " SET note = 0";
    for (std::size_t i = 0; i < kColumns.size(); ++i) {
      row += fmt::format(", {} = {}", kColumns[i], Value(table, i));
    }
    const std::string some = fmt::format(" WHERE k <=> {}", Value(table, 0));
    const std::string where = Pick({some, some, " ORDER BY a LIMIT 1", " ORDER BY b DESC LIMIT 2"});
    const std::string set = Assignment(table);
    const std::string update = fmt::format("UPDATE {} SET {}{}", table.name, set, where);
    return Pick({"INSERT INTO " + row, "INSERT INTO " + row, "REPLACE INTO " + row,
                 "INSERT INTO " + row + " ON DUPLICATE KEY UPDATE " + set, update, update, update,
                 "DELETE FROM " + table.name + where});
  }

  Client& source_;
  test::Random random_;
  const std::vector<Type> types_ = MakeTypes();
  std::array<Table, 4> tables_;
  int taken_ = 0;
};

class ApplyRowsTest : public ModeTest {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(Series::kMySql84);
    ModeTest::SetUp();
  }

  static void ExpectReproduced(Migration& migration) {
    EXPECT_TRUE(TargetIsTidb() ? ConvergesByValue(migration) : migration.Converges());
    EXPECT_TRUE(migration.NeverFellBack());
  }

  // TiDB keeps latin1 in other bytes.
  static testing::AssertionResult ConvergesByValue(Migration& migration) {
    migration.WaitUntilApplied();
    for (const Client::Row& row : source().sql().Query("SHOW DATABASES")) {
      const std::string& database = row.at("Database");
      if (database != "brt" && !database.starts_with("c_")) continue;
      if (auto same = SameTables(source().root(), target().root(), database); !same) return same;
    }
    return testing::AssertionSuccess();
  }
};
INSTANTIATE_FOR_BOTH_MODES(ApplyRowsTest);

TEST_P(ApplyRowsTest, RandomSchemasAndChangesGiveEqualContents) {
  test::ForEachSeed(3, [](std::uint64_t seed) {
    world().Reset();
    RandomWorkload workload(source().sql(), GetParam() == std::string("causal") ? ~seed : seed);
    workload.Run(500);  // A backlog makes large rounds, and a live load small ones.
    Migration migration(world(), {.mode = GetParam(), .flags = {"--clustered-keys", "false"}});
    EXPECT_GT(workload.Run(100), 200);
    EXPECT_NO_THROW(ExpectReproduced(migration));
  });
}

// Latin takes I for J, and Lithuanian for Y. Each insert needs the delete before it.
TEST_P(ApplyRowsTest, LettersThatALanguageCallsEqualKeepTheirOrder) {
  SKIP_ON_TIDB("it lacks these collations");
  for (const auto& [language, letter] : {std::pair("la", 'j'), std::pair("lt", 'y')}) {
    OnSource({fmt::format("CREATE TABLE {0} (k CHAR COLLATE utf8mb4_{0}_0900_ai_ci PRIMARY KEY)",
                          language),
              fmt::format("INSERT INTO {} VALUES ('i')", language),
              fmt::format("DELETE FROM {}", language),
              fmt::format("INSERT INTO {} VALUES ('{}')", language, letter)});
  }
  Migration migration(world(), {.mode = GetParam()});
  ExpectReproduced(migration);
}

TEST_P(ApplyRowsTest, WithoutAKeyZeroIsToldFromMinusZero) {
  SKIP_ON_TIDB("it stores -0 as 0");
  OnSource({"CREATE TABLE t (d DOUBLE, n INT)",
            "INSERT INTO t VALUES (0, 1), (-0e0, 1), (-0e0, 2), (0, 2)",
            "DELETE FROM t WHERE ATAN2(d, -1) < 0 XOR n = 2"});
  Migration migration(world(), {.mode = GetParam()});
  ExpectReproduced(migration);
}

// With the privileges that docs/applier.md lists, and no others.
TEST_P(ApplyRowsTest, EveryCaseEndsWithThePrimarysRows) {
  Endpoint account = target().root();
  if (!TargetIsTidb()) {
    account = {.port = account.port, .user = "applier", .password = "secret"};
    OnTarget({"CREATE USER applier IDENTIFIED BY 'secret'",
              "GRANT SESSION_VARIABLES_ADMIN ON *.* TO applier"});
    for (const std::string databases : {"binrelay", "`brt`", "`c\\_%`"}) {
      OnTarget(
          {"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, REFERENCES, "
           "CREATE VIEW, SHOW VIEW, TRIGGER ON " +
           databases + ".* TO applier"});
    }
  }
  // FakeTiDbTest shows these refused or recoded, and TiDbEdgesTest has generated_columns.
  const std::set<std::string> not_for_tidb = {"auto_increment_zero",     "json_opaque_scalars",
                                              "spatial_srid_values",     "single_byte_charsets",
                                              "wide_charsets_and_emoji", "generated_columns"};
  EXPECT_GE(RunCases(source(), {}, TargetIsTidb() ? not_for_tidb : std::set<std::string>()), 30);
  Migration migration(
      world(),
      {.mode = GetParam(), .flags = {"--clustered-keys", "false"}, .target_url = account.Url()});
  ExpectReproduced(migration);
  if (!TargetIsTidb()) OnTarget({"DROP USER applier"});
}

}  // namespace
}  // namespace binrelay::harness
