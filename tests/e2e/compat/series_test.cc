// Each server series replicates through the relay to replicas of its own series.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <optional>
#include <set>

#include "tests/e2e/compat/support.h"
#include "tests/harness/cutting_proxy.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using testing::IsSupersetOf;

enum EventType {
  kIntvar = 5,
  kRand = 13,
  kUserVariable = 14,
  kExecuteLoad = 18,
  kAnonymousGtid = 34,
  kXaPrepare = 38,
  kPayload = 40,
  kTaggedGtid = 42,
  kMariaDbCompressedQuery = 165,
  kMariaDbCompressedRows = 166,
};

void RunScript(Server& primary, const std::string& script) {
  CheckedOutput(RunMysql(primary.series(), primary.root(), script));
}

// Shows that a test has made the events that it is about, and that the relay serves them.
std::set<int> ServedTypes(const Relay& relay, const BinlogStatus& start) {
  std::set<int> types;
  for (const Event& event : Dump(relay.endpoint(), DumpRequest::At(start)).ReadToEnd()) {
    types.insert(event.type());
  }
  return types;
}

struct Topology {
  Server primary;
  Relay relay{primary.endpoint()};
  Replica by_gtid{primary.series()};
  Replica by_position{primary.series()};

  explicit Topology(Series series) : primary(series) {
    primary.Execute("CREATE DATABASE test");
    relay.WaitUntilCaughtUp(primary);
    by_gtid.FollowByGtid(relay.endpoint());
    by_position.FollowByPosition(relay.endpoint());
  }

  void ExpectAllEqual() {
    relay.WaitUntilCaughtUp(primary);  // This also compares the GTID sets.
    for (Replica* replica : {&by_gtid, &by_position}) {
      SCOPED_TRACE(replica == &by_gtid ? "by GTID" : "by position");
      replica->WaitUntilCaughtUp(primary);
      EXPECT_TRUE(SameContents(primary, *replica));
      EXPECT_EQ(replica->LastIoError().message, "");
    }
  }

  // Runs `first` under attached replicas. Then runs `second` while they and the relay are away, so
  // that all three have to find their place after such transactions. Returns ServedTypes().
  std::set<int> Replicate(const std::function<void()>& first, const std::function<void()>& second) {
    const BinlogStatus start = primary.Status();
    first();
    ExpectAllEqual();
    for (Replica* replica : {&by_gtid, &by_position}) replica->StopReplication();
    relay.Stop();
    second();
    relay.Start();
    for (Replica* replica : {&by_gtid, &by_position}) replica->StartReplication();
    ExpectAllEqual();
    return ServedTypes(relay, start);
  }

  std::set<int> Replicate(const std::string& script) {
    const auto run = [&] { RunScript(primary, script); };
    return Replicate(run, run);
  }

  void Repoint(const Endpoint& source, const std::string& options = "") {
    ExpectAllEqual();
    by_gtid.FollowByGtid(source, options);
    by_position.FollowByPosition(source, primary.Status(), options);
  }
};

class EverySeriesTest : public SharedSeriesTest<Topology> {
 protected:
  static Server& primary() { return world().primary; }

  // Creates a table, and returns a statement that adds a row to it.
  static std::string NewInsert(const std::string& name) {
    return "INSERT INTO " + CreateTable(primary(), name) + " VALUES (REPEAT(UUID(), 100));";
  }

  static void ExpectTaggedGtidsPass() {
    const std::string insert = NewInsert("tagged");
    const std::string script = fmt::format(
        "SET gtid_next = 'AUTOMATIC:blue'; {0} FLUSH BINARY LOGS; "
        "SET gtid_next = 'AUTOMATIC'; {0} SET gtid_next = 'AUTOMATIC:green'; {0}",
        insert);
    EXPECT_THAT(world().Replicate(script), IsSupersetOf({kTaggedGtid}));
    EXPECT_THAT(world().relay.Status().stored.gtid_set, HasSubstr(":blue:1-2:green:1-2"));
  }

  static void ExpectDomainsPass() {
    const std::string insert = NewInsert("domains");
    world().Replicate(fmt::format(
        "SET gtid_domain_id = 7; {0} FLUSH BINARY LOGS; SET gtid_domain_id = 0; {0} "
        "SET gtid_domain_id = 4000000000, server_id = 99; {0} SET gtid_domain_id = 7; {0}",
        insert));
    EXPECT_THAT(world().relay.Status().stored.gtid_set, HasSubstr("4000000000-99-2,7-99-4"));
  }
};

TEST_P(EverySeriesTest, TheShopWorkloadReplicates) {
  RunShop(primary(), 300);
  world().ExpectAllEqual();
  primary().Execute("DROP DATABASE shop");  // Spares the other tests from comparing it.
}

TEST_P(EverySeriesTest, StatementAndMixedFormatsReplicate) {
  primary().Execute("CREATE TABLE test.logged (id INT AUTO_INCREMENT PRIMARY KEY, v TEXT)");
  const std::string file = primary().PathOf("../rows.txt");
  WriteFile(file, "first\nsecond\n");
  const std::string writes =
      "USE test; SET @v = 'given'; INSERT INTO logged (v) VALUES (@v), (RAND());"
      "BEGIN; UPDATE logged SET v = CONCAT(v, '+'); SAVEPOINT s; DELETE FROM logged;"
      "ROLLBACK TO s; COMMIT; LOAD DATA INFILE '" +
      file + "' INTO TABLE logged (v);";
  const std::string script = "SET binlog_format = STATEMENT;" + writes +
                             "SET binlog_format = MIXED;" + writes +
                             "INSERT INTO logged (v) VALUES (UUID());";
  EXPECT_THAT(world().Replicate(script),
              IsSupersetOf({kIntvar, kRand, kUserVariable, kExecuteLoad}));
}

TEST_P(EverySeriesTest, ChecksumsMayBeSwitchedOffAndOn) {
  const std::string insert = NewInsert("checksums");
  for (const std::string algorithm : {"NONE", "CRC32"}) {
    primary().Execute("SET GLOBAL binlog_checksum = " + algorithm);
    world().Replicate(insert);
    EXPECT_EQ(Client(world().relay.endpoint()).Value("SELECT @@binlog_checksum"), algorithm);
  }
}

TEST_P(EverySeriesTest, XaTransactionsAreDecidedInALaterFile) {
  const std::string insert = NewInsert("xa");
  const auto prepare = [&](const std::string& xid) {
    Client client(primary().root());
    client.Execute("XA START " + xid);
    client.Execute(insert);
    client.Execute("XA END " + xid);
    client.Execute("XA PREPARE " + xid);
    return client;
  };
  std::optional<Client> kept;
  std::optional<Client> dropped;
  const auto begin = [&] {
    kept = prepare("'kept'");
    dropped = prepare("'dropped'");
    RunScript(primary(), "XA START 'one';" + insert + "XA END 'one'; XA COMMIT 'one' ONE PHASE;");
  };
  const auto decide = [&] {
    primary().Execute("FLUSH BINARY LOGS");
    dropped->Execute("XA ROLLBACK 'dropped'");
    kept->Execute("XA COMMIT 'kept'");
  };
  EXPECT_THAT(world().Replicate(begin, decide), IsSupersetOf({kXaPrepare}));
  EXPECT_EQ(world().by_gtid.sql().Value("SELECT COUNT(*) FROM test.xa"), "2");
}

TEST_P(EverySeriesTest, WhatOnlySomeSeriesLogReplicates) {
  const std::string insert = NewInsert("packed");
  if (IsMariaDb()) {
    primary().Execute("SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10");
    EXPECT_THAT(world().Replicate(insert + "ALTER TABLE test.packed COMMENT 'compressed';"),
                IsSupersetOf({kMariaDbCompressedQuery, kMariaDbCompressedRows}));
    primary().Execute("SET GLOBAL log_bin_compress = OFF");
    ExpectDomainsPass();
  } else if (series() == Series::kMySql57) {
    world().Replicate("SET binlog_rows_query_log_events = ON;" + insert);
  } else {
    EXPECT_THAT(world().Replicate("SET binlog_transaction_compression = ON;" + insert),
                IsSupersetOf({kPayload}));
    if (series() != Series::kMySql80) ExpectTaggedGtidsPass();
  }
}

TEST_P(EverySeriesTest, ReplicasMoveToASecondRelayBehindTheFirst) {
  const std::string insert = NewInsert("chained");
  Relay second(world().relay.endpoint());
  world().Repoint(second.endpoint());
  const auto write = [&] {
    primary().Execute(insert);
    primary().Rotate();
    primary().Execute(insert);
  };
  world().Replicate(write, write);
  EXPECT_EQ(second.WaitUntilCaughtUp(primary()).replicas.size(), 2U);
  EXPECT_EQ(DumpTransactions(second.endpoint(), {}), DumpTransactions(primary().endpoint(), {}));
  EXPECT_EQ(Client(second.endpoint()).Value("SELECT COUNT(*) FROM test.chained"), "4");
  world().Repoint(world().relay.endpoint());
}

TEST_P(EverySeriesTest, ReplicasUseTlsAndCompression) {
  constexpr std::uint64_t kRowBytes = 1 << 20;
  const std::string table = CreateTable(primary(), "wrapped");
  const std::string word = HasNewWording(series()) ? "replica" : "slave";
  const std::string compress = "SET GLOBAL " + word + "_compressed_protocol = ";
  const CuttingProxy link(world().relay.port());
  for (Replica* replica : {&world().by_gtid, &world().by_position})
    replica->Execute(compress + "ON");
  world().Repoint(link.endpoint(), "SOURCE_SSL = 1");
  world().Replicate(fmt::format("INSERT INTO {} VALUES (REPEAT('x', {}))", table, kRowBytes));
  EXPECT_EQ(world().by_gtid.ReplicaStatus().at("Source_SSL_Allowed"), "Yes");
  EXPECT_LT(link.forwarded(Direction::kToClient), kRowBytes);
  for (Replica* replica : {&world().by_gtid, &world().by_position})
    replica->Execute(compress + "OFF");
  world().Repoint(world().relay.endpoint());
}

// The scripts are written for MySQL 8.4. Another series skips the statements that it lacks.
TEST_P(EverySeriesTest, TheCasesReplicate) {
  const Arguments options = series() == Series::kMySql84 ? Arguments() : Arguments{"--force"};
  ASSERT_GT(RunCases(primary(), options), 0);
  world().ExpectAllEqual();
  EXPECT_GT(std::stoi(world().by_gtid.sql().Value(
                "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema LIKE 'c\\_%'")),
            50);
}

INSTANTIATE_FOR_ALL_SERIES(EverySeriesTest);

// The settings of an installation that has been upgraded for many years.
class OldSettingsTest : public SeriesTest {};

TEST_P(OldSettingsTest, AReplicaFollowsWithoutGtidsOrChecksums) {
  const bool is_mysql = GetParam() != Series::kMariaDb;
  Arguments options = {"--binlog-checksum=NONE", "--binlog-format=MIXED"};
  if (is_mysql) options = Concat(options, {"--gtid-mode=OFF", "--enforce-gtid-consistency=OFF"});
  Server primary(GetParam(), options);
  Replica replica(GetParam(), options);
  Relay relay(primary.endpoint());
  const BinlogStatus start = relay.WaitUntilCaughtUp(primary).stored;
  replica.FollowByPosition(relay.endpoint());
  RunShop(primary, 100);
  replica.WaitUntilCaughtUp(primary);

  relay.Stop();
  RunScript(primary,
            "USE shop; CREATE TABLE copy SELECT sku, UUID() AS u FROM stock; FLUSH BINARY LOGS;"
            "CREATE TEMPORARY TABLE few SELECT sku FROM stock WHERE sku < 10;"
            "DELETE FROM stock WHERE sku IN (SELECT sku FROM few); DROP TABLE few;");
  relay.Start();
  relay.WaitUntilCaughtUp(primary);
  replica.WaitUntilCaughtUp(primary);
  EXPECT_TRUE(SameContents(primary, replica));
  EXPECT_EQ(ServedTypes(relay, start).contains(kAnonymousGtid), is_mysql);
}

INSTANTIATE_FOR_ALL_SERIES(OldSettingsTest);

}  // namespace
}  // namespace binrelay::harness
