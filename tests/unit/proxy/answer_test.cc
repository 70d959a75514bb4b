// What the relay answers to statements, and to connections and settings, without a socket.

#include "proxy/sql/answer.h"

#include "proxy/server/connection_limiter.h"
#include "proxy/sql/expression.h"
#include "proxy/upstream/acceptance.h"
#include "tests/unit/store/rig.h"

namespace binrelay::test {
namespace {

using namespace std::chrono_literals;
using Route = Answer::Route;
using Cases = std::vector<std::pair<Bytes, std::string>>;

SourceProfile ProfileOf(Flavor flavor) {
  const std::string version = flavor == Flavor::kMySql ? "8.4.2" : "10.11.6-MariaDB-log";
  return {version,
          {{"autocommit", "ON"},
           {"binlog_checksum", "CRC32"},
           {"binlog_format", "ROW"},
           {"gtid_mode", "ON"},
           {"log_bin", "ON"},
           {"long_query_time", "2.500000"},
           {"rpl_semi_sync_source_enabled", "ON"},
           {"server_id", "1"},
           {"sql_mode", ""},
           {"transaction_isolation", "REPEATABLE-READ"},
           {"version", version},
           {"wait_timeout", "28800"}}};
}

// Adds a line for each row, with bars between its cells. False if there are none.
bool AddLines(const std::vector<Row>& rows, std::vector<std::string>& lines) {
  for (const Row& row : rows) {
    std::vector<std::string> cells;
    for (const Cell& cell : row) cells.push_back(cell.value_or("NULL"));
    lines.push_back(Join(cells, "|"));
  }
  return !rows.empty();
}

// One client of a relay that holds two files, with one transaction in each.
class Client {
 public:
  explicit Client(Flavor flavor = Flavor::kMySql)
      : rig(1, {.flavor = flavor}),
        profile_(std::make_shared<const SourceProfile>(ProfileOf(flavor))) {
    rig.source.Add(Shape::kDdl);
    rig.source.Rotate();
    rig.source.Add(Shape::kEmpty);
    rig.Mirror();
    Must(rig.Open());
    info.identity = {77, UuidOfServer(77)};
    mirror.reader = std::make_shared<StoreReader>(rig.folder, 0);
    mirror.link.Set(std::make_shared<const Link>(Link{.error = Status::Server(1045, "denied")}));
  }

  Answer Ask(Bytes sql) {
    Answer answer = AnswerStatement(
        sql, {info, mirror, clients, rig.store->view(), profile_, WallTime(1234s), session_});
    session_ = answer.session.value_or(session_);
    return answer;
  }

  // The reply in short, with semicolons between rows.
  std::string Reply(Bytes sql) {
    const Answer answer = Ask(sql);
    if (answer.route == Route::kSource) return "to the source";
    if (!answer.reply.ok()) return "error " + std::to_string(answer.reply.status().server_errno());
    if (answer.reply->columns.empty()) return "OK";
    std::vector<std::string> lines;
    AddLines(answer.reply->rows, lines);
    while (answer.more_rows && AddLines(Must(answer.more_rows()), lines)) {
    }
    return Join(lines, ";");
  }

  void Expect(const Cases& cases) {
    for (const auto& [sql, expected] : cases) EXPECT_EQ(Reply(sql), expected) << sql;
  }

  StoreRig rig;
  RelayInfo info;
  Mirror mirror;
  Clients clients;

 private:
  std::shared_ptr<const SourceProfile> profile_;
  SqlSession session_{.connection_id = 1, .user = "repl", .host = "db2"};
};

TEST(AnswerTest, WhatAMySqlReplicaAsks) {
  Client().Expect({
      {"SELECT UNIX_TIMESTAMP()", "1234"},
      {"SELECT @@GLOBAL.SERVER_ID", "77"},
      {"SET @master_heartbeat_period = 30000001024, @source_heartbeat_period = 30000001024", "OK"},
      {"SET @master_binlog_checksum= @@global.binlog_checksum", "OK"},
      {"SELECT @Master_Binlog_Checksum, @source_heartbeat_period, @no", "CRC32|30000001024|NULL"},
      {"SELECT @@GLOBAL.GTID_MODE, @@log_bin, VERSION()", "ON|1|8.4.2"},
      {"SELECT @@GLOBAL.SERVER_UUID", UuidOfServer(77).ToString()},
      {"SELECT @@global.gtid_executed, @@gtid_purged", UuidOfServer(1).ToString() + ":1-2|"},
      {"SELECT @@global.rpl_semi_sync_source_enabled", "error 1193"},
      {"select DATABASE(), USER() limit 1;", "NULL|repl@db2"},
      {"select $$", "error 1064"},
      {"", "error 1065"},
      {"/* ping */", "OK"},
      {"SELECT binlog_gtid_pos('binlog.000001',4)", "to the source"},
  });
}

TEST(AnswerTest, WhatAMariaDbReplicaAsks) {
  Client client(Flavor::kMariaDb);
  client.Expect({{"SHOW VARIABLES LIKE 'SERVER_ID'", "server_id|77"},
                 {"SHOW VARIABLES LIKE 'rpl_semi_sync%'", ""},
                 {"SELECT @@gtid_binlog_pos, @@gtid_current_pos", "0-1-2|0-1-2"},
                 {"SELECT binlog_gtid_pos('binlog.000001',4)", ""},
                 {"SELECT binlog_gtid_pos('binlog.000003',4)", "NULL"}});
  const GeneratedTransaction& last = client.rig.source.transactions().back();
  const auto at = [&client](std::uint64_t offset) {
    return client.Reply("SELECT binlog_gtid_pos('binlog.000002'," + std::to_string(offset) + ")");
  };
  EXPECT_EQ(at(last.start.value), "0-1-1");
  EXPECT_EQ(at(last.start.value + 1), "NULL");
  EXPECT_EQ(at(Event(last.bytes, false).log_pos()), "0-1-2");
  EXPECT_EQ(at(last.end().value), "0-1-2");
}

TEST(AnswerTest, Expressions) {
  const std::string uuid = UuidOfServer(1).ToString();
  const std::string subtract = "SELECT GTID_SUBTRACT(@@gtid_executed, '" + uuid + ":1')";
  Client().Expect({
      {"SELECT 1 + 2 * 3, (1 + 2) * 3, 5 - 2 - 1, -2 * 3 FROM DUAL", "7|9|2|-6"},
      {"SELECT 1 < 2, 2 <= 2, 2 <> 2, 1 != 2, 10 > '9', '10' > '9', 'a' = 'A'", "1|1|0|1|1|0|1"},
      {"SELECT @@long_query_time > 2, '2.5' = 2, '3 apples' = 3, 'info' = 0", "1|0|1|1"},
      {"SELECT NULL = NULL, NULL IS NULL, NULL OR 1, NULL AND 0, NULL AND 1", "NULL|1|1|0|NULL"},
      {"SELECT 1 OR 0 AND 0, NOT 1 = 2, NOT NULL, TRUE, NOT '0.5'", "1|1|NULL|1|0"},
      {"SELECT 2 IN (1, 2), 3 IN (1, NULL), 3 NOT IN (1), 'ab' NOT LIKE 'A_'", "1|NULL|1|0"},
      {"SELECT CONCAT('a', 1, @@binlog_format), CONCAT('a', NULL)", "a1ROW|NULL"},
      {"SELECT 1 LIMIT 0", ""},
      {subtract, uuid + ":2"},
      {"SELECT GTID_SUBSET('', @@gtid_executed), GTID_SUBSET(@@gtid_executed, '')", "1|0"},
      {"SELECT GTID_SUBTRACT('nonsense', '')", "error 1772"},
  });
}

TEST(AnswerTest, WhatItCannotEvaluateExactlyGoesToTheSource) {
  const std::string deep = "SELECT " + std::string(1000, '(') + "1" + std::string(1000, ')');
  Client client;
  for (const Bytes sql : {"SELECT * FROM t",
                          "SELECT 1 FROM t",
                          "SELECT 1.5",
                          "SELECT 7 DIV 2",
                          "SELECT 0x41",
                          "SELECT 9223372036854775807 + 1",
                          "SELECT 99999999999999999999",
                          "SELECT 'a' 'b'",
                          "SELECT 1 UNION SELECT 2",
                          "SELECT 1; SELECT 2",
                          "SELECT NOW()",
                          "SELECT (1",
                          "SELECT",
                          "SELECT 'open",
                          "SELECT 1 LIMIT 1, 1",
                          "SHOW TABLES",
                          "SHOW VARIABLES LIKE",
                          "SET",
                          "SET @a = (SELECT 1)",
                          "COMMIT AND CHAIN"}) {
    EXPECT_EQ(client.Reply(sql), "to the source") << sql;
  }
  EXPECT_EQ(client.Reply(deep), "to the source");
}

TEST(AnswerTest, ColumnsAreNamedAndTypedAsAServerDoes) {
  const ResultSet result = Must(
      Client().Ask("select @@GLOBAL.server_id, 'text', 1 +  1, VERSION() AS v, 2 `b c`").reply);
  std::string columns;
  for (const Column& column : result.columns) {
    columns += column.name + (column.is_integer ? "#," : ",");
  }
  EXPECT_EQ(columns, "@@GLOBAL.server_id#,text,1 +  1#,v,b c#,");
}

TEST(AnswerTest, SetChangesTheSessionWhollyOrNotAtAll) {
  Client().Expect({
      {"SET wait_timeout=9, SESSION autocommit=0, @@session.sql_mode=no_backslash_escapes", "OK"},
      {"SELECT @@wait_timeout, @@global.wait_timeout, @@autocommit, '\\'", "9|28800|0|\\"},
      {"SET wait_timeout=DEFAULT, autocommit=on", "OK"},
      {"SELECT @@wait_timeout, @@autocommit", "28800|1"},
      {"set names 'Binary'", "OK"},
      {"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "OK"},
      {"USE `shop`", "OK"},
      {"SELECT @@character_set_client, @@transaction_isolation, DATABASE()",
       "binary|READ-COMMITTED|shop"},
      {"SET @a := 1, no_such = 2", "error 1193"},
      {"SET @a = 1 nonsense", "to the source"},
      {"SET @a = 1, GLOBAL wait_timeout = 1", "error 1235"},
      {"SELECT @a", "NULL"},
  });
}

TEST(AnswerTest, VariablesCannotGrowWithoutLimit) {
  Client client;
  EXPECT_EQ(client.Reply("SET @a = '" + std::string(1 << 20, 'x') + "', @b = @a, @c = @a"), "OK");
  EXPECT_EQ(client.Reply("SET @d = @a"), "error 1226");
}

TEST(AnswerTest, AShortStatementCannotTakeMuchMemoryOrTime) {
  Client client;
  ASSERT_EQ(client.Reply("SET @a = '" + std::string(1 << 20, 'x') + "'"), "OK");
  const std::string many = Join(std::vector<std::string>(20, "@a"), ", ");
  for (const std::string& list : {many, "1 IN (" + many + ")", std::string("@a LIKE @a")}) {
    EXPECT_EQ(client.Ask("SELECT " + list).route, Route::kSource) << list;
  }
  EXPECT_EQ(client.Reply("SELECT @a IN (@a, @a), @a LIKE 'x%'"), "1|1");
}

TEST(AnswerTest, ShowFiltersByLikeAndWhere) {
  Client().Expect({
      {"SHOW GLOBAL VARIABLES LIKE 'BINLOG\\_%'", "binlog_checksum|CRC32;binlog_format|ROW"},
      {"SHOW VARIABLES WHERE Variable_name IN ('log_bin', 'SERVER_ID')", "log_bin|ON;server_id|77"},
      {"SHOW VARIABLES WHERE `Value` = 'row' OR variable_name LIKE 'wait%'",
       "binlog_format|ROW;wait_timeout|28800"},
      {"SHOW VARIABLES WHERE no_such = 1", "to the source"},
      {"SHOW SESSION STATUS LIKE 'Ssl_version'", "Ssl_version|"},
      {"SHOW WARNINGS", ""},
  });
}

bool NaiveLike(Bytes text, Bytes pattern) {
  if (pattern.empty()) return text.empty();
  if (pattern[0] == '%') {
    return NaiveLike(text, pattern.substr(1)) ||
           (!text.empty() && NaiveLike(text.substr(1), pattern));
  }
  const std::size_t escape = pattern.size() > 1 && pattern[0] == '\\' ? 1 : 0;
  return !text.empty() && (pattern[0] == '_' || pattern[escape] == text[0]) &&
         NaiveLike(text.substr(1), pattern.substr(escape + 1));
}

TEST(AnswerTest, LikeMatchesANaiveModel) {
  ForEachSeed(20'000, [](std::uint64_t seed) {
    constexpr Bytes kCharacters = "aaab_%%\\";
    Random random(seed);
    std::string text(random.Below(7), ' ');
    std::string pattern(random.Below(6), ' ');
    for (char& c : text) c = random.Pick(kCharacters);
    for (char& c : pattern) c = random.Pick(kCharacters);
    EXPECT_EQ(MatchesLike(text, pattern), NaiveLike(text, pattern)) << text << " " << pattern;
  });
}

TEST(AnswerTest, ShowDescribesTheStoredBinlogs) {
  Client client;
  const auto size = [&](std::size_t file) {
    return std::to_string(client.rig.source.files()[file].bytes.size());
  };
  const std::string status =
      "binlog.000002|" + size(1) + "|||" + UuidOfServer(1).ToString() + ":1-2";
  const std::string second = "binlog.000001|127|Previous_gtids|1|158|";
  client.Expect({
      {"SHOW MASTER STATUS", status},
      {"show binary log status", status},
      {"SHOW BINARY LOGS", "binlog.000001|" + size(0) + "|No;binlog.000002|" + size(1) + "|No"},
      {"SHOW BINLOG EVENTS LIMIT 1, 1", second},
      {"SHOW BINLOG EVENTS LIMIT 1 OFFSET 1", second},
      {"SHOW BINLOG EVENTS IN 'binlog.000001' FROM 127 LIMIT 1", second},
      {"SHOW BINLOG EVENTS FROM 128", "error 1220"},
      {"SHOW BINLOG EVENTS IN 'binlog.000003'", "error 1220"},
  });
  EXPECT_TRUE(client.Reply("SHOW BINLOG EVENTS IN 'binlog.000002'").ends_with("COMMIT"));
  EXPECT_EQ(client.Ask("SHOW MASTER STATUS").forward_as, "SHOW BINARY LOG STATUS");
  EXPECT_EQ(Must(client.Ask("SHOW SLAVE STATUS").reply).Text(0, "Read_Master_Log_Pos"), size(1));
  EXPECT_EQ(Must(client.Ask("SHOW REPLICA STATUS").reply).Text(0, "Last_IO_Errno"), "1045");
}

TEST(AnswerTest, TheRelaysOwnIdentityIsNeverAskedOfTheSource) {
  const std::vector<std::pair<Bytes, Route>> cases = {
      {"SELECT @@server_id, @@version", Route::kRelay},
      {"SELECT CONNECTION_ID()", Route::kRelay},
      {"SHOW VARIABLES LIKE 'server_uuid'", Route::kRelay},
      {"SHOW BINARY LOGS", Route::kRelay},
      {"/**/ PURGE BINARY LOGS TO 'binlog.000002'", Route::kRelay},
      {"SELECT @@version", Route::kRelayAtFirst},
      {"SHOW MASTER STATUS", Route::kRelayAtFirst},
      {"SELECT @@session.last_insert_id", Route::kSourceFirst},
      {"SHOW STATUS LIKE 'Innodb%'", Route::kSourceFirst}};
  Client client;
  for (const auto& [sql, route] : cases) EXPECT_EQ(client.Ask(sql).route, route) << sql;
}

TEST(AnswerTest, KillEndsOnlyTheAccountsOwnConnections) {
  Client client;
  std::string ended;
  Clients::Entry own(client.clients, {}, [&](const Status&) { ended += "own"; });
  Clients::Entry other(client.clients, {}, [&](const Status&) { ended += "other"; });
  own.Update([](ClientInfo& info) {
    info.user = "repl";
    info.activity = ClientInfo::Activity::kIdle;
  });
  client.Expect({{"KILL 2", "error 1095"},
                 {"KILL 3", "error 1094"},
                 {"KILL USER repl", "error 1064"},
                 {"KILL QUERY 1", "OK"}});
  EXPECT_EQ(ended, "");
  EXPECT_EQ(client.Reply("KILL CONNECTION CONNECTION_ID()"), "OK");
  EXPECT_EQ(ended, "own");
}

TEST(GateTest, CountsConnectionsInAllAndByAddress) {
  ConnectionLimiter limiter({.max_connections = 3, .max_connections_per_address = 2});
  const Instant now(1h);
  auto first = Must(limiter.Admit("a", now));
  const auto second = Must(limiter.Admit("a", now));
  EXPECT_EQ(limiter.Admit("a", now).status().ToString(),
            "Too many connections from a (error 1040)");
  const auto third = Must(limiter.Admit("b", now + 1h));
  EXPECT_EQ(limiter.Admit("c", now + 2h).status().ToString(), "Too many connections (error 1040)");
  first = nullptr;
  Must(limiter.Admit("a", now + 2h));
}

TEST(GateTest, BlocksAnAddressForAWhileAfterFailedLoginsInARow) {
  ConnectionLimiter limiter({.max_failed_logins = 2, .block_time = 60s});
  const Instant now(1h);
  auto early = Must(limiter.Admit("a", now));
  for (const bool succeeded : {false, true, false, false}) {
    Must(limiter.Admit("a", now))->RecordLogin(succeeded, now);
  }
  EXPECT_EQ(early->CheckNotBlocked(now).server_errno(), 1129);
  early = nullptr;
  EXPECT_TRUE(Fails(limiter.Admit("a", now + 50s), Status::Code::kServer, "again in 10 seconds"));
  Must(limiter.Admit("b", now + 50s));
  Must(limiter.Admit("a", now + 60s))->RecordLogin(false, now + 60s);
  Must(limiter.Admit("a", now + 60s));
}

TEST(SettingTest, Addresses) {
  for (const Bytes text : {"db1:3306", "127.0.0.1:0", "[::1]:65535"}) {
    EXPECT_EQ(Must(Address::Parse(text)).ToString(), text);
  }
  EXPECT_EQ(Must(Address::Parse("db1", 3306)), (Address{"db1", 3306}));
  EXPECT_EQ(Must(Address::Parse("[::1]", 3306)), (Address{"::1", 3306}));
  EXPECT_FALSE(Address::Parse("db1").ok());
  for (const Bytes text :
       {"", ":1", "db1:", "db1:x", "db1:65536", "::1", "a::1", "[]:1", "[::1]1"}) {
    EXPECT_TRUE(Fails(Address::Parse(text, 3306), Status::Code::kInvalid, "not an address"))
        << text;
  }
}

TEST(SettingTest, StartPointsAreReadAndSaved) {
  using Kind = StartPoint::Kind;
  const std::string gtids = UuidOfServer(1).ToString() + ":5";
  const std::vector<std::pair<Bytes, Kind>> cases = {
      {"earliest", Kind::kEarliest}, {" LATEST ", Kind::kLatest}, {"b.000007:120", Kind::kPosition},
      {gtids, Kind::kGtids},         {"0-1-5", Kind::kGtids},     {"", Kind::kGtids}};
  MemoryFileSystem disk(1);
  const StoreFolder folder(disk, "source");
  Must(disk.MakeFolder(folder.path()));
  for (const auto& [text, kind] : cases) {
    const Place end{SegmentId{3}, FilePos{5'000'000'000}};
    Must(Acceptance{end, Must(StartPoint::Parse(text))}.Save(folder));
    const Acceptance loaded = Must(Acceptance::Load(folder)).value();
    EXPECT_TRUE(loaded.stored_end == end && loaded.start.kind == kind) << text;
    EXPECT_EQ(loaded.start.ToString(), ToLower(Trim(text)));
  }
  Must(Acceptance::Remove(folder));
  EXPECT_FALSE(Must(Acceptance::Load(folder)));
  for (const Bytes text : {"first", "b.000007", "b.000007:x"}) {
    EXPECT_TRUE(Fails(StartPoint::Parse(text), Status::Code::kInvalid, "FILE:POS")) << text;
  }
}

}  // namespace
}  // namespace binrelay::test
