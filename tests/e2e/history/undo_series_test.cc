// Undo gives the tables as they were, on each kind of server with its default row metadata.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "apply/schema/interpret.h"
#include "base/text.h"
#include "tests/e2e/history/undo_site.h"
#include "tests/harness/fixture.h"
#include "tests/support/ddl/ddl_generator.h"
#include "tests/support/ddl/random_rows.h"

namespace binrelay::test {
namespace {

using harness::Arguments;
using harness::Outcome;
using harness::SameContents;
using harness::Series;
using testing::HasSubstr;

constexpr std::array kWays = {UndoWay::kScript, UndoWay::kTarget};

std::uint64_t NumberFromEnvironment(const char* name, std::uint64_t otherwise) {
  const char* const text = std::getenv(name);
  return text == nullptr ? otherwise : ParseUnsigned(text).value();
}

void FindAndUndoTwoMistakes(UndoSite& site) {
  site.Begin("shop");
  site.Run(
      {"CREATE TABLE orders (id INT UNSIGNED PRIMARY KEY, state ENUM('new', 'paid'), "
       "total DECIMAL(8,2))",
       "INSERT INTO orders VALUES (1, 'new', 5), (2, 'paid', 7.5), (3000000000, 'paid', 9)"});
  const harness::Contents before = site.Contents();
  site.Run({"UPDATE orders SET total = 0", "DELETE FROM orders WHERE id > 1"});

  const std::string found = CheckedOutput(site.Binrelay(
      "find", {"--include", "shop.orders", "--op", "update", "--op", "delete", "--json"}));
  std::vector<std::string> gtids;
  for (const std::string_view line : Split(Trim(found), '\n')) {
    gtids.push_back(nlohmann::json::parse(line).at("gtid"));
  }
  ASSERT_EQ(gtids.size(), 2U) << found;
  const std::string absent = gtids.back() + "000";
  const Outcome refused = site.Undo(UndoWay::kTarget, {"--gtid", gtids.back() + "," + absent});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("--gtid: " + absent + " is not stored"));
  EXPECT_EQ(CheckedOutput(site.Undo(UndoWay::kTarget, {"--gtid", Join(gtids, ",")})),
            "undid 5 of 5 row changes; 0 were undone already\n");
  EXPECT_TRUE(SameContents(before, site.Contents()));
}

void UndoBesideMariaDbsOwnTables(UndoSite& site) {
  site.Begin("own");
  site.Run({"CREATE SEQUENCE s", "CREATE TABLE t (id INT PRIMARY KEY DEFAULT NEXTVAL(s))",
            "CREATE TABLE versioned (id INT PRIMARY KEY) WITH SYSTEM VERSIONING"});
  const Outcome undone = site.Undo(UndoWay::kTarget, site.RangeOf({"INSERT t VALUES ()"}));
  EXPECT_THAT(undone.err, HasSubstr("the sequence own.s is not set back"));
  EXPECT_EQ(site.Rows("SELECT * FROM t"), "");
  EXPECT_THAT(site.Undo(UndoWay::kTarget, site.RangeOf({"INSERT versioned VALUES (1)"})).err,
              HasSubstr("could not be read from the target either. Tables with system versioning"));
}

void RefuseARangeThatIsPartlyPurged(UndoSite& site) {
  site.Begin("purged");
  site.Run({"CREATE TABLE t (id INT PRIMARY KEY)", "INSERT t VALUES (1)", "FLUSH BINARY LOGS",
            "INSERT t VALUES (2)"});
  const std::string file = site.relay().WaitUntilCaughtUp(site.source()).stored.file;
  harness::Client({.port = site.relay().port(), .user = "dba"})
      .Execute("PURGE BINARY LOGS TO '" + file + "'");
  const Outcome refused = site.Undo(UndoWay::kTarget, {"--since", "2001-01-01 00:00:00"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("have been purged"));
  EXPECT_EQ(site.Rows("SELECT * FROM t ORDER BY id"), "1;2");
}

struct Sample {
  std::string type;
  std::string value;
};

std::vector<Sample> HardValues(Series series) {
  std::vector<Sample> samples = {
      {"BIGINT UNSIGNED", "18446744073709551615"},
      {"MEDIUMINT", "-8388608"},
      {"FLOAT", "1.17549435e-38"},
      {"FLOAT", "16777217.3"},
      {"FLOAT(7,3)", "1234.567"},
      {"DOUBLE", "0.1e0 + 0.2e0"},
      {"DOUBLE", "-0e0"},
      {"DECIMAL(65,30)", "-12345678901234567890123456789012345.000000000000000000000000000001"},
      {"BIT(64)", "0x8000000000000001"},
      {"YEAR", "0"},
      {"DATE", "'2023-02-31'"},
      {"DATETIME(6)", "'0000-00-00'"},
      {"TIME(3)", "'-00:00:00.001'"},
      {"TIMESTAMP(6) NULL", "'2024-10-27 02:30:00.000001'"},
      {"TIMESTAMP NULL", "0"},
      {"ENUM('2', '1', '')", "'no such member'"},
      {"ENUM('2', '1', '')", "'1'"},
      {"SET('a', '1', 'b')", "'1,b'"},
      {"BINARY(8)", "X'610020'"},
      {"VARBINARY(20)", "X'00275c0d0a1aff'"},
      {"MEDIUMBLOB", "REPEAT(X'ff00', 40000)"},
      {"TEXT CHARACTER SET utf16", "REPEAT('é😀', 2000)"},
      {"VARCHAR(60)", R"('a''; DROP TABLE t; -- \\ \r\n\0\Z\ndelimiter x\n\\! 😀 ')"},
      {"CHAR(5) CHARACTER SET latin1", "X'e98180'"},
      {"VARCHAR(5) CHARACTER SET sjis", "X'955c'"},
      {"VARCHAR(5) CHARACTER SET gbk", "X'bf5c27'"},
      {"CHAR(5) CHARACTER SET ucs2", "'ж '"},
      {"VARCHAR(5) CHARACTER SET utf8", "'ж '"},
      {"GEOMETRY", "ST_GeomFromText('LINESTRING(0.1 0, 1 1)', 3857)"},
      {"JSON", "JSON_OBJECT('d', 1.50, 'f', 1e0, 't', CAST('2024-01-01' AS DATE), 's', 'a\\r\\n')"},
      {"JSON", "'null'"}};
  if (series == Series::kMariaDb) {
    samples.push_back({"UUID", "'123e4567-e89b-12d3-a456-426614170000'"});
    samples.push_back({"INET6", "'2001:db8::'"});
    samples.push_back({"TEXT COMPRESSED", "REPEAT('z', 500)"});
  }
  if (series != Series::kMySql57) samples.push_back({"INT INVISIBLE", "7"});
  return samples;
}

// Each row is there twice, and is both a value to write and a value to find.
void UndoHardValues(UndoSite& site) {
  site.Begin("hard `values");
  std::string columns, values, nulls;
  int number = 0;
  for (const Sample& sample : HardValues(site.source().series())) {
    const std::string name = fmt::format("`c'; ``{}`", ++number);
    columns += fmt::format(", {} {}", name, sample.type);
    values += fmt::format(", {} = {}", name, sample.value);
    nulls += fmt::format(", {} = NULL", name);
  }
  std::vector<std::string> mistakes;
  for (const std::string table : {"`with -- key`", "`without key`"}) {
    const bool has_key = table == "`with -- key`";
    const auto insert = [&](int id) {
      return fmt::format("INSERT INTO {} SET id = {}, at = '2001-02-03'{}", table, id, values);
    };
    site.Run({fmt::format("CREATE TABLE {} (id INT {}, n INT DEFAULT 5, twice INT AS (n * 2) "
                          "STORED, half INT AS "
                          "(n DIV 2), at TIMESTAMP(6) NULL ON UPDATE CURRENT_TIMESTAMP(6), day "
                          "DATE AS (DATE(at)) STORED{})",
                          table, has_key ? "AUTO_INCREMENT PRIMARY KEY" : "", columns),
              insert(0), insert(1), insert(has_key ? 2 : 1), insert(has_key ? 3 : 1)});
    mistakes.insert(mistakes.end(),
                    {"DELETE FROM " + table + " ORDER BY id LIMIT 2", insert(has_key ? 4 : 1),
                     "UPDATE " + table + " SET id = id + 10, at = at LIMIT 1",
                     "UPDATE " + table + " SET n = 8" + nulls});
  }
  const harness::Contents before = site.Contents();
  for (const UndoWay way : kWays) {
    const Arguments range = site.RangeOf(mistakes);
    ASSERT_NE(before, site.Contents());
    for (int run = 0; run < 2; ++run) {
      const Outcome undone = site.Undo(way, range);
      EXPECT_EQ(undone.status, 0) << undone.out << undone.err;
      ASSERT_TRUE(SameContents(before, site.Contents())) << "run " << run;
    }
  }
}

class RandomWorkload {
 public:
  RandomWorkload(UndoSite& site, std::uint64_t seed) : site_(site), random_(seed) {
    const std::string database = fmt::format("random_{}", seed);
    site.Begin(database);
    MakeTables(seed, database);
  }

  bool has_tables() const { return !tables_.empty(); }

  void ChangeRows(int transactions) {
    for (int i = 0; i < transactions; ++i) {
      site_.Run({"BEGIN"});
      for (auto left = random_.Between(1, 6); left > 0; --left) {
        Try(RandomRowChange(random_, *random_.Pick(tables_)));
      }
      site_.Run({random_.OneIn(10) ? "ROLLBACK" : "COMMIT"});
    }
  }

 private:
  bool Try(const std::string& sql) {
    return harness::ErrorOf([&] { site_.Run({sql}); }).number() == 0;
  }

  // Without foreign keys, whose cascades these servers do not log.
  void MakeTables(std::uint64_t seed, const std::string& database) {
    const schema::ServerRules rules{
        schema::ServerVersion::Parse(site_.session().Value("SELECT @@version"))};
    DdlGenerator generator(seed, {.server = rules.version,
                                  .databases = {database},
                                  .other_engines = false,
                                  .foreign_keys = false,
                                  .views = false,
                                  .changes_session = false,
                                  .drops_databases = false});
    schema::Catalogue catalogue;
    catalogue.Apply({.database = schema::DatabaseChange{database, "utf8mb4_general_ci"}});
    for (int i = 0; i < 30; ++i) {
      const std::string sql = generator.Next(catalogue);
      const Result<Statement> statement = Statement::Parse(
          {.sql = sql, .database = database, .client_charset = kUtf8mb4}, rules.version.flavor);
      if (!statement.ok() || !Try(sql)) continue;
      catalogue.Apply(schema::Interpret(*statement, catalogue, rules));
    }
    for (const auto& [name, table] : catalogue.tables()) {
      if (table->has_definition()) tables_.push_back(table);
    }
  }

  static constexpr std::uint16_t kUtf8mb4 = 45;

  UndoSite& site_;
  Random random_;
  std::vector<schema::TablePointer> tables_;
};

// Returns how many workloads changed a table.
int UndoRandomWorkloads(UndoSite& site, std::uint64_t seed) {
  SCOPED_TRACE(fmt::format("BINRELAY_SEED={}", seed));
  RandomWorkload workload(site, seed);
  if (!workload.has_tables()) return 0;
  workload.ChangeRows(20);
  int changed = 0;
  for (const UndoWay way : kWays) {
    const harness::Contents before = site.Contents();
    const std::string since = site.Now();
    workload.ChangeRows(30);
    if (before == site.Contents()) continue;
    ++changed;
    const Outcome undone = site.Undo(way, {"--since", since});
    EXPECT_EQ(undone.status, 0) << undone.out << undone.err;
    EXPECT_TRUE(SameContents(before, site.Contents())) << undone.err;
  }
  return changed;
}

class UndoOnEachServer : public harness::SeriesTest {};

// One test, since starting the server takes longer than all the rest.
TEST_P(UndoOnEachServer, GivesTheTablesAsTheyWere) {
  UndoSite site(GetParam());
  FindAndUndoTwoMistakes(site);
  UndoHardValues(site);
  if (GetParam() == Series::kMariaDb) UndoBesideMariaDbsOwnTables(site);
  const std::uint64_t first = NumberFromEnvironment("BINRELAY_SEED", 1);
  const std::uint64_t seeds = NumberFromEnvironment("BINRELAY_SEEDS", 3);
  int changed = 0;
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    changed += UndoRandomWorkloads(site, seed);
  }
  EXPECT_GT(changed, 0);
  RefuseARangeThatIsPartlyPurged(site);
}

INSTANTIATE_TEST_SUITE_P(, UndoOnEachServer,
                         testing::Values(Series::kMySql57, Series::kMySql84, Series::kMariaDb),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace binrelay::test
