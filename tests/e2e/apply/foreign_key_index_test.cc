// What the applier knows of a target's foreign keys while DDL changes them.

#include "apply/sync/rows/foreign_key_index.h"

#include <fmt/core.h>

#include "tests/e2e/apply/pairs.h"
#include "tests/unit/checks.h"

namespace binrelay {
namespace {

using harness::Series;

std::set<std::string> KeysOfTable(const std::vector<ForeignKey>& keys, const TableName& table) {
  std::set<std::string> texts;
  for (const ForeignKey& key : keys) {
    if (key.child != table && key.parent != table) continue;
    texts.insert(fmt::format("{} ({}) to {} ({})", key.child.ToString(),
                             Join(key.child_columns, ","), key.parent.ToString(),
                             Join(key.parent_columns, ",")));
  }
  return texts;
}

struct DrawnDdl {
  std::string sql;
  std::vector<TableName> objects;
};

// The server refuses much of it.
DrawnDdl DrawDdl(test::Random& random) {
  const std::vector<std::string> names = {"a", "A", "b", "B", "c", "d"};
  const TableName one{"brt", random.Pick(names)}, other{"brt", random.Pick(names)};
  const std::string form = random.Pick(std::vector<std::string>{
      "CREATE TABLE {0} (id INT PRIMARY KEY, p INT)",
      "CREATE TABLE {0} (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES {1} (id))",
      "ALTER TABLE {0} ADD FOREIGN KEY (p) REFERENCES {1} (id)",
      "ALTER TABLE {0} DROP FOREIGN KEY {2}_ibfk_1", "ALTER TABLE {0} CHANGE id k INT NOT NULL",
      "ALTER TABLE {0} CHANGE k id INT NOT NULL", "RENAME TABLE {0} TO {1}",
      "RENAME TABLE {0} TO {1}", "DROP TABLE {0}"});
  DrawnDdl ddl{fmt::format(fmt::runtime(form), one.ToString(), other.ToString(), one.table), {one}};
  if (form.starts_with("RENAME")) ddl.objects.push_back(other);
  return ddl;
}

void ExpectKnowsAllKeys(ForeignKeyIndex& index, ServerSession& session) {
  test::Must(index.Refresh(session, true));
  const std::vector<ForeignKey> all = test::Must(ReadForeignKeys(session));
  for (const char* name : {"a", "b", "c", "d"}) {
    const TableName table{"brt", name};
    EXPECT_EQ(KeysOfTable(index.RelationsOf(table).keys, table), KeysOfTable(all, table));
  }
  for (const ForeignKey& key : all)
    EXPECT_EQ(index.RelationsOf(key.child).family, index.RelationsOf(key.parent).family);
}

using ForeignKeyIndexTest = harness::PairTest;

TEST_F(ForeignKeyIndexTest, ReadingSomeTablesAgainGivesWhatReadingAllDoes) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  harness::Server& server = source();
  test::ForEachSeed(1, [&server](std::uint64_t seed) {
    harness::ResetSource(server);
    Waiter waiter;
    const Address address{"127.0.0.1", static_cast<std::uint16_t>(server.port())};
    const auto session = test::Must(ServerSession::Open(waiter, {address, "root"}));
    test::Random random(seed);
    ForeignKeyIndex index;
    for (int i = 0; i < 300 && !HasFailure(); ++i) {
      const DrawnDdl ddl = DrawDdl(random);
      SCOPED_TRACE(ddl.sql);
      index.Forget(ddl.objects, Contains(ddl.sql, "REFERENCES"));
      server.Execute(fmt::format("SET foreign_key_checks = {}", random.Below(2)));
      harness::ErrorOf([&] { server.Execute(ddl.sql); });
      if (random.OneIn(2)) ExpectKnowsAllKeys(index, *session);
    }
  });
}

TEST_F(ForeignKeyIndexTest, ANewTableHasOnlyItsOwnKeysRead) {
  USE_PAIR(Series::kMySql84, Series::kMySql84);
  OnSource({"CREATE TABLE t0 (id INT PRIMARY KEY)", "INSERT INTO t0 VALUES (1), (2)"});
  migration().WaitUntilApplied();
  target().Execute("SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON");
  for (int i = 1; i <= 20; ++i) {
    OnSource({fmt::format("CREATE TABLE t{} (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t{} "
                          "(id) ON DELETE CASCADE)",
                          i, (i - 1) / 2),
              fmt::format("INSERT INTO t{} VALUES (1), (2)", i)});
  }
  OnSource({"DELETE FROM t0 WHERE id = 1"});
  migration().WaitUntilApplied();
  target().Execute("SET GLOBAL general_log = OFF");
  const std::string reads =
      "SELECT COUNT(*) FROM mysql.general_log WHERE argument LIKE '%key_column_usage WHERE ";
  EXPECT_EQ(OnTarget(reads + "referenced%'"), "0");
  EXPECT_EQ(OnTarget(reads + "table_schema%'"), "20");
  EXPECT_TRUE(migration().Converges());
  EXPECT_TRUE(migration().NeverFellBack());
}

}  // namespace
}  // namespace binrelay
